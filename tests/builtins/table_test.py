"""Each builtin declares what the manual and the tests of derivatives need."""

import re
from functools import partial

from harness import samples

# Results that hold no float, and parameters that take none or only its whole part.
NO_FLOAT = r"((Res|Opt|List)\[)*(Bool|Str|Bytes|Unit|I64|Never)\]*"
ONLY_WHOLE = {"Bool", "Str", "Bytes", "Text", "Count", "Flag"}

# Their numbers are sizes, seeds, handles or the codes of missing cells, and their results are
# random or read from a file, so no sample can show that they are flat. A time is never a float.
UNSAMPLED = r"time_.*|rand.*|rng.*|permutation|read_.*"

VARIABLE = rf"\b({'|'.join(samples.SHAPES)})\b"


def parameters(builtin):
    """The type of each parameter, by its name."""
    found = re.findall(r"(?:^|[,;] )\[?(\w+)(?:\.\.\.)?(?:: ([\w|]+))?", builtin.params)
    return {name: kind or "Any" for name, kind in found}


def arguments(sample, builtin):
    """The text of each argument in the sample's call of the builtin, by its parameter's name."""
    texts, depth = [""], 0
    for char in sample[sample.index(builtin.name + "(") + len(builtin.name) + 1 :]:
        depth += (char in "([{") - (char in ")]}")
        if depth < 0:
            break
        if char == "," and depth == 0:
            texts.append("")
        else:
            texts[-1] += char
    named = [re.fullmatch(r" ?(\w+) = (.*)", text) for text in texts]
    by_position = [text for text, match in zip(texts, named, strict=True) if not match]
    return dict(zip(parameters(builtin), by_position, strict=False)) | {
        match[1]: match[2] for match in named if match
    }


def silent_cuts(builtin):
    """Where a derivative could be dropped without the tests of the samples seeing it."""
    if (builtin.derivative == "cuts") != (builtin.name in {"stop_grad", "item"}):
        yield f"{builtin.name}: only stop_grad and item cut a derivative"
    kinds = parameters(builtin)
    takes_float = not set(kinds.values()) <= ONLY_WHOLE
    if (
        not takes_float
        or re.fullmatch(NO_FLOAT, builtin.result)
        or re.fullmatch(UNSAMPLED, builtin.name)
    ):
        return
    if not builtin.samples:
        yield f"{builtin.name} has no samples to show what it does to a derivative"
    calls = [arguments(sample, builtin) for sample in builtin.samples]
    for name, kind in kinds.items():
        is_varied = any(re.search(VARIABLE, call.get(name, "")) for call in calls)
        if {"Number", "Tensor"} & set(kind.split("|")) and name != "axis" and not is_varied:
            yield f"no sample of {builtin.name} varies {name}"


def omissions(builtin):
    if not (builtin.result and builtin.doc):
        yield f"{builtin.name} lacks a result type or a line of documentation"
    if not builtin.derivative:
        yield f"{builtin.name} does not say whether it has a derivative"
    if builtin.derivative == "rules" and not builtin.samples:
        yield f"{builtin.name} has no samples to check its rules on"


def check_table(faults_of, list_builtins):
    table = list(samples.table(list_builtins))
    if not table:
        return "the table is empty"
    return "\n  ".join(fault for builtin in table for fault in faults_of(builtin)) or None


def tests(build):
    yield "every field is filled", partial(check_table, omissions, build.list_builtins)
    yield (
        "no builtin cuts a derivative unseen",
        partial(check_table, silent_cuts, build.list_builtins),
    )
