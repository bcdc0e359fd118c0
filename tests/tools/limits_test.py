"""Each limit in docs/limits.md: the largest input allowed works, and the next is refused."""

import json
import os
import struct
import tempfile
from functools import partial
from pathlib import Path

from harness import suites

NESTING = 50000
AXIS = 2**31 - 1

# What opens a level, what closes it, and how many can stand in `let x = ...`.
NESTS = {
    "brackets": ("(", ")", NESTING - 2),
    "lists": ("list(", ")", NESTING - 2),
    "prefix operators": ("not ", "", NESTING - 2),
    "records": ("{a: ", "}", NESTING - 2),
    "functions": ("fn() = ", "", NESTING - 2),
    "blocks": ("if true { ", " }", NESTING // 2 - 1),
}

# A program of n, the greatest n, and words of the refusal.
SIZES = {
    "axes": (lambda n: f"zeros(ones({n}))", 64, "64"),
    "a sorted axis": (lambda n: f"argsort(zeros(0, {n}))", AXIS, "too long"),
    "an axis indexed by ids": (lambda n: f"zeros({n}, 0)[[0]]", AXIS, "too long"),
    "einsum's operands": (lambda n: f'einsum("{",".join("i" * n)}->i"{", [1]" * n})', 256, "256"),
    "einsum's dots": (lambda n: f'einsum("...->...", zeros(ones({n})))', 38, "38"),
    "groups": (lambda n: f"conv1d(zeros(0, 1), zeros(0, 0, 1), groups = {n})", AXIS, str(AXIS)),
    "a dilation": (lambda n: f"conv1d([[1]], [[[1]]], dilation = {n})", AXIS, str(AXIS)),
    "a padding": (lambda n: f"conv1d(zeros(0, 1, 1), [[[1]]], pad = {n})", AXIS, str(AXIS)),
    "a resized side": (lambda n: f"resize(zeros(0, 1, 1), 1, {n})", AXIS, str(AXIS)),
    "a name in an npz file": (
        lambda n: f'save(with_field({{}}, "{"a" * n}", 1), "a.npz"); load("a.npz")',
        65531,
        "65531",
    ),
    "a field's width": (lambda n: f'format("{{:{n}}}", 1)', 10**6, "1000000"),
    "saved axes": (lambda n: f'save(zeros(ones({n})), "a"); load("a")', 16, "16"),
    "a saved length": (lambda n: f'save(zeros({n}, 0), "a"); load("a")', AXIS, str(AXIS)),
}


def names(prefix, n, between):
    return between.join(f"{prefix}{i}" for i in range(n))


FAULT = "zeros(2) + zeros(3)"

# A faulty program of n, and the greatest n at which the checker still judges it.
JUDGED = {
    "scopes": (lambda n: "if true { " * n + FAULT + " }" * n, 2000),
    "type parameters": (lambda n: f"fn f[{names('T', n, ', ')}]() = {FAULT}", 256),
    "units": (
        lambda n: "unit " + names("U", n, "\nunit ") + f"\nlet x: {names('U', n, '*')} = 1\nx + 1",
        64,
    ),
}

RECURSION = "fn f(n) = if n > 1 {{ 1 + f(n - 1) }} else {{ 0 }}; f({})"


def edge_fault(attempt, greatest, words):
    allowed, refused = attempt(greatest), attempt(greatest + 1)
    if allowed.returncode != 0:
        return f"{greatest} gives status {allowed.returncode}: {allowed.stderr[:300]}"
    if refused.returncode != 1 or words not in refused.stderr:
        return f"{greatest + 1} gives status {refused.returncode}: {refused.stderr[:300]}"
    return None


def run_on(twill, command, source, **files):
    with tempfile.TemporaryDirectory() as folder:
        for name, contents in {"a.tw": source.encode(), **files}.items():
            Path(folder, name).write_bytes(contents)
        return suites.run([twill, command, "a.tw"], cwd=folder)


def check_nesting(twill, command, opening, closing, greatest):
    def attempt(n):
        return run_on(twill, command, f"let x = {opening * n}true{closing * n}\n")

    return edge_fault(attempt, greatest, f"nested more than {NESTING} deep")


def check_size(twill, program, greatest, words):
    for command in ("check", "fmt"):
        if (done := run_on(twill, command, program(greatest))).returncode != 0:
            return f"{command} gives status {done.returncode}: {done.stderr[:300]}"
    return edge_fault(lambda n: run_on(twill, "run", program(n)), greatest, words)


def check_chain(twill, link):
    """A chain is flat in the source, however deep its tree is."""
    source = f"let x = [1]; fn f(x) = x\nlet y = x{link * (NESTING + 1)}\n"
    for command in ("run", "check", "fmt"):
        if (done := run_on(twill, command, source)).returncode != 0:
            return f"{command} gives status {done.returncode}: {done.stderr[:300]}"
    return None


def check_judged(twill, program, greatest):
    statuses = [run_on(twill, "check", program(n)).returncode for n in (greatest, greatest + 1)]
    return None if statuses == [1, 0] else f"the statuses are {statuses}"


def check_wide_records(twill):
    """A checker that ran out of memory would not come to the fault at the end."""
    record = f"let r = {{ {names('a', 500, ': 1, ')}: 1 }}\n"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.tw").write_text(record * 100 + FAULT)
        done = suites.run_limited("-v 150000", [twill, "check", "a.tw"], folder)
    return None if "do not broadcast" in done.stderr else f"it says: {done.stderr[:300]}"


def check_header(twill, header_of, greatest, words):
    def attempt(n):
        header = header_of(n).encode()
        return run_on(twill, "run", 'load("w")', w=struct.pack("<Q", len(header)) + header)

    return edge_fault(attempt, greatest, words)


def long_header(n):
    return "{}".ljust(n)


def deep_header(n):
    tensor = json.dumps({"dtype": "F32", "shape": [0], "data_offsets": [0, 0], "more": "$"})
    return '{"w": ' + tensor.replace('"$"', "[" * n + "0" + "]" * n) + "}"


def check_threads(twill):
    source = "sum(cumsum(ones(999, 999), 1))"
    return edge_fault(lambda n: suites.run_source(twill, source, TWILL_THREADS=str(n)), 256, "256")


def check_huge_source(twill):
    with tempfile.NamedTemporaryFile(suffix=".tw") as file:
        os.truncate(file.name, 2**30)
        for command in ("run", "check", "fmt"):
            done = suites.run([twill, command, file.name])
            if done.returncode != 1 or "too large" not in done.stderr:
                return f"{command} gives status {done.returncode}: {done.stderr[:300]}"
    return None


def tests(build):
    twill = build.twill
    for name, nest in NESTS.items():
        for command in ("run", "check", "fmt"):
            yield (
                f"{command} on nested {name}",
                partial(check_nesting, twill, command, *nest),
            )
    for link in (" + x", "[:]", ".f()", " and x"):
        yield f"a chain of {link.strip()}", partial(check_chain, twill, link)
    if suites.starts_in_little_memory(twill):  # a sanitizer's larger frames fill the stack first
        yield "calls", partial(check_size, twill, RECURSION.format, 10**6 - 1, "1000000")
        yield "the checker's memory for wide records", partial(check_wide_records, twill)
    for name, judged in JUDGED.items():
        yield f"the checker on {name}", partial(check_judged, twill, *judged)
    for name, size in SIZES.items():
        yield name, partial(check_size, twill, *size)
    yield "a long header", partial(check_header, twill, long_header, 10**8, "100000000")
    yield "a deep header", partial(check_header, twill, deep_header, 128, "128")
    yield "threads", partial(check_threads, twill)
    yield "a huge source", partial(check_huge_source, twill)
