"""The programs that are put through both implementations. Each has a name and some trials."""

import re
import subprocess
import sys
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

from sources import MAIN, ROOT

sys.path.append(str(ROOT / "tests"))
from harness import cases  # noqa: E402
from harness.samples import SHAPES as SAMPLE_SHAPES  # noqa: E402

from transforms import expressions  # noqa: E402

HERE = Path(__file__).resolve().parent
DUMPING = ["run", "case.tw", "--no-check", "--dump=canonical"]
COMPOSITIONS = 120
WORD_OPERATORS = {"and", "or", "band", "bor", "xor", "shl", "shr"}

# In a function that is never called only the base rules find errors. U is unknown.
NEVER_CALLED = "unit USD\nstruct S { a: I64 }\nenum E { A(I64), B }\nfn never(U) {\n%s\n}\n"

# print rounds to six decimals. This one keeps its arguments, so that the dump shows every bit.
KEPT = [f"v{i}" for i in range(20)]
KEEPING_PRINT = (
    "let printed_values = list()\n"
    f"let print = fn({', '.join(f'{v} = ()' for v in KEPT)}) ="
    f" push(printed_values, list({', '.join(KEPT)}))\n"
).encode()
VARIES = re.compile(rb"temp_dir|clock_now_ms|mono_ns|mtime|mem_")
MODE_LINE = re.compile(rb"(?:(?:#.*)?\n)*mode \w+\n|")


@dataclass
class Trial:
    """A command's words, and the files and input that it finds. The twill one gets `host` first."""

    words: list
    files: dict = field(default_factory=dict)
    stdin: bytes = b""
    host: list = field(default_factory=list)

    def lay_out(self, folder):
        folder.mkdir()
        for name, contents in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(contents)
        (folder / "data").symlink_to(ROOT / "tests" / "data")


def dumping(trial):
    program = trial.files["case.tw"]
    start = MODE_LINE.match(program).end()
    files = {**trial.files, "case.tw": program[:start] + KEEPING_PRINT + program[start:]}
    return replace(trial, words=DUMPING, files=files)


def conformance_cases():
    """Every case but those that untried.txt names."""
    untried = set((HERE / "untried.txt").read_text().splitlines())

    def contents(lines):
        return cases.text(lines).encode(errors="surrogateescape")

    for case in cases.every_case():
        if case.name not in untried:
            files = {name: contents(body) for kind, name, body in case.sections if kind == "file"}
            stdin = case.section("stdin")
            trial = Trial(
                case.arguments,
                {"case.tw": contents(case.program), **files},
                contents(stdin[1] if stdin else []),
            )
            runs_to_its_end = case.arguments == ["run", "case.tw"] and not case.section("error")
            has_fixed_dump = runs_to_its_end and not VARIES.search(trial.files["case.tw"])
            yield case.name, [trial, dumping(trial)] if has_fixed_dump else [trial]


def whole_files():
    for folder in ("examples", "tests/selfhost/programs"):
        for path in sorted((ROOT / folder).glob("*.tw")):
            yield f"{folder}/{path.name}", [Trial(["run", str(path), "--dump=canonical"])]


def under_transforms(definitions, dtype):
    """A trial of the function f that the definitions give, at their list of tensors `inputs`."""
    result = f"all_derivatives(f, map_leaves(fn(x) = x.to({dtype}), inputs))\n"
    source = definitions + (HERE / "transforms.tw").read_text() + result
    return Trial(DUMPING, {"case.tw": source.encode()})


def compositions():
    for number in range(COMPOSITIONS):
        program = expressions.generate(number)
        source = f"let f = {program.twill()}\nlet inputs = list({program.point()})\n"
        dtype = "f32" if number % 3 == 2 else "f64"
        yield f"composition {number}", [under_transforms(expressions.TWILL_HELPERS + source, dtype)]


def sample_trials(sample, dtype):
    names = [name for name in SAMPLE_SHAPES if re.search(rf"\b{name}\b", sample)]
    inputs = ", ".join(f"0.3 + 1.4 * rand({SAMPLE_SHAPES[name]})" for name in names)
    bindings = "".join(f"let {name} = p[{i}]; " for i, name in enumerate(names))
    for axis in range(3 if re.search(r"\baxis\b", sample) else 1):
        source = (
            f"let axis = {axis}\nfn f(p) {{ {bindings}{sample} }}\nlet inputs = list({inputs})\n"
        )
        yield under_transforms(source, dtype)


def builtin_samples(twill):
    """The samples in the C table of builtins. A builtin that has none must at least exist."""
    lister = Path(twill).parent / "tools" / "list_builtins"
    table = [line.split("\t") for line in subprocess.check_output(lister, text=True).splitlines()]
    names = "".join(f"print({name})\n" for name, *_ in table if name not in WORD_OPERATORS)
    yield "builtin names", [Trial(["run", "case.tw"], {"case.tw": names.encode()})]
    for name, *_, derivative, samples in table:
        if derivative == "rules":
            pairs = product(samples.split("; "), ("f64", "f32", "bf16"))
            yield f"builtin {name}", [trial for pair in pairs for trial in sample_trials(*pair)]


def corner_lines(command):
    """Each line of the command's file is a program, in which \\n is a line break."""
    lines = (HERE / f"{command}_corners.txt").read_text().removesuffix("\n").split("\n")
    return enumerate((line.replace("\\n", "\n") for line in lines), 1)


def corners():
    for command, around in (("check", NEVER_CALLED), ("fmt", "%s\n")):
        files = {f"lines/{n}.tw": (around % line).encode() for n, line in corner_lines(command)}
        yield f"corners of {command}", [Trial([command, "lines"], files)]
    twice = {"a.tw": b"x=1\n", "b.tw": b"x=2\n"}
    yield "corners of paths", [Trial(["fmt", "--check", "./b.tw", ".", "a.tw"], twice)]
    for number, line in corner_lines("run"):
        yield f"corners of run: {number}", [Trial(DUMPING, {"case.tw": f"{line}\n".encode()})]


def itself():
    folder = str(ROOT / "selfhost")
    yield "itself: fmt", [Trial(["fmt", folder])]
    yield "itself: check", [Trial(["check", folder])]
    small = ["run", str(HERE / "small.tw"), "--dump=canonical"]
    yield "itself: run", [Trial(small, host=["run", "--no-check", MAIN])]


def programs(twill):
    """The slowest come first."""
    yield from itself()
    yield from whole_files()
    yield from corners()
    yield from compositions()
    yield from builtin_samples(twill)
    yield from conformance_cases()
