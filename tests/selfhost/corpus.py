"""The programs that are put through both implementations. Each has a name and some trials."""

import re
import sys
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

from sources import MAIN, ROOT, own_builtins

sys.path.append(str(ROOT / "tests"))
from harness import cases, samples, suites  # noqa: E402

from transforms import expressions  # noqa: E402

HERE = Path(__file__).resolve().parent
DUMPING = ["run", "case.tw", "--no-check", "--dump=canonical"]
COMPOSITIONS = 120
DTYPES = ("f64", "f32", "bf16")

# The host's second derivative of a builtin adds the same terms in another order, so the global
# `approximate` of a dump is compared within this share of its largest number.
TOLERANCE = 1e-12

# In a function that is never called only the base rules find errors. U is unknown.
NEVER_CALLED = "unit USD\nstruct S { a: I64 }\nenum E { A(I64), B }\nfn never(U) {\n%s\n}\n"

# print rounds to six decimals. This one also keeps its arguments, so that the dump shows every bit.
KEPT = ", ".join(f"v{i}" for i in range(20))
KEEPING_PRINT = f"""let printed_values = []
let print = {{
  import "std/builtins" as core
  fn({KEPT.replace(",", ' = "",')} = "") {{
    core.push(printed_values, core.list({KEPT}))
    core.print({KEPT})
  }}
}}
""".encode()
# What a program under --dump=canonical does not get: a call of main, its words, its folder.
NEEDS_PLAIN_RUN = re.compile(rb"\b(?:main|args|invocation|cwd)\b")
VARIES = re.compile(rb"temp_dir|clock_now_ms|mono_ns|mtime")
MODE_LINE = re.compile(rb"(?:(?:#.*)?\n)*mode \w+\n|")


@dataclass
class Trial:
    """A command's words, and the files and input that it finds. The twill one gets `host` first,
    and gives the builtins in `handed_over` to the host though it has its own. If the trial
    does not run to its end in C, the one that it `stands_for` is compared in its place, and it is
    a fault if it `must_succeed`."""

    words: list
    files: dict = field(default_factory=dict)
    stdin: bytes = b""
    host: list = field(default_factory=list)
    handed_over: list = field(default_factory=list)
    stands_for: "Trial | None" = None
    must_succeed: bool = False

    def words_in_twill(self):
        flags = [f"--hand-over={','.join(self.handed_over)}"] if self.handed_over else []
        return [*self.host, *self.words[:1], *flags, *self.words[1:]]

    def lay_out(self, folder):
        folder.mkdir()
        for name, contents in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(contents)
        (folder / "data").symlink_to(ROOT / "tests" / "data")


def dumping(trial):
    """The trials of a case that runs to its end. Most need only the one with a dump."""
    program = trial.files["case.tw"]
    start = MODE_LINE.match(program).end()
    files = {**trial.files, "case.tw": program[:start] + KEEPING_PRINT + program[start:]}
    dumped = replace(trial, words=DUMPING, files=files)
    if len(files) > 1 or NEEDS_PLAIN_RUN.search(program):
        return [trial, dumped]
    return [replace(dumped, stands_for=trial)]


def conformance_cases():
    def contents(lines):
        return cases.text(lines).encode(errors="surrogateescape")

    for case in cases.every_case():
        files = {name: contents(body) for kind, name, body in case.sections if kind == "file"}
        stdin = case.section("stdin")
        trial = Trial(
            case.arguments,
            {"case.tw": contents(case.program), **files},
            contents(stdin[1] if stdin else []),
        )
        runs_to_its_end = case.arguments == ["run", "case.tw"] and not case.section("error")
        has_fixed_dump = runs_to_its_end and not VARIES.search(trial.files["case.tw"])
        yield case.name, dumping(trial) if has_fixed_dump else [trial]


def whole_files():
    for path in [*suites.standalone_examples(), *sorted((HERE / "programs").glob("*.tw"))]:
        yield str(path.relative_to(ROOT)), [Trial(["run", str(path), "--dump=canonical"])]


def derivatives_of(function, inputs, dtype, second_order):
    """Statements that keep the derivatives of a function at a list of tensors: the first in the
    list `exact`, and the second, if they are wanted, in the list that `second_order` names."""
    lines = [
        f"let (f, point) = [{function}, map_leaves(fn(x) = x.to({dtype}), list({inputs}))]",
        "push(exact, first_derivatives(f, point))",
    ]
    if second_order:
        lines.append(f"push({second_order}, second_derivatives(f, point))")
    return "".join(f"{line}\n" for line in lines)


def under_transforms(statements, **more):
    lists = "let (exact, approximate) = [list(), list()]\n"
    source = (HERE / "transforms.tw").read_text() + lists + statements
    return Trial(DUMPING, {"case.tw": source.encode()}, must_succeed=True, **more)


def compositions():
    for number in range(COMPOSITIONS):
        program = expressions.generate(number)
        dtype = "f32" if number % 3 == 2 else "f64"
        statements = derivatives_of(program.twill(), program.point(), dtype, "exact")
        yield f"composition {number}", [under_transforms(expressions.TWILL_HELPERS + statements)]


def sample_statements(builtin, second_order):
    """`second_order` gives, for each dtype that has them, the list for the second derivatives."""
    for sample, dtype in product(builtin.samples, DTYPES):
        names = [name for name in samples.SHAPES if re.search(rf"\b{name}\b", sample)]
        inputs = ", ".join(f"0.3 + 1.2 * rand({samples.SHAPES[name]})" for name in names)
        bindings = "".join(f"let {name} = p[{i}]; " for i, name in enumerate(names))
        for axis in range(3 if re.search(r"\baxis\b", sample) else 1):
            function = f"fn(p) {{ let axis = {axis}; {bindings}{sample} }}"
            yield derivatives_of(function, inputs, dtype, second_order.get(dtype))


def builtin_samples(twill):
    """Each builtin's samples are handed to the host, and run by selfhost's own if it has one."""
    own = own_builtins()
    for builtin in samples.table(Path(twill).parent / "tools" / "list_builtins"):
        if not builtin.samples or builtin.derivative == "refuses":
            continue
        has_rules = builtin.derivative == "rules"
        handed = sample_statements(builtin, {"f64": "approximate"} if has_rules else {})
        # The host can use only the quantised weights that it has made.
        trial = under_transforms("".join(handed), handed_over=[builtin.name, "quantize"])
        yield f"handed over: {builtin.name}", [trial]
        if builtin.name in own:
            kept = sample_statements(builtin, dict.fromkeys(DTYPES, "exact") if has_rules else {})
            yield f"builtin {builtin.name}", [under_transforms("".join(kept))]


def hand_overs():
    """Each program starts with a comment that lists the builtins to hand over."""
    for path in sorted((HERE / "handed_over").glob("*.tw")):
        names = path.read_text().partition("\n\n")[0].replace("#", "").split()
        trial = Trial(DUMPING, {"case.tw": path.read_bytes()}, handed_over=names, must_succeed=True)
        yield f"handed_over/{path.name}", [trial]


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
    yield from hand_overs()
    yield from compositions()
    yield from builtin_samples(twill)
    yield from conformance_cases()
