"""The tests that write or pick twill programs and run them.

A test is a name and a function that returns None if it passes, or else says what is wrong.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from derivatives import expressions

ROOT = Path(__file__).resolve().parent.parent
TIME_LIMIT_S = 1800  # generous, for sanitizers and emulators

CHECKS = f'import "{ROOT / "tests" / "derivatives" / "check.tw"}"\n'

# The variables that a builtin's samples may use, besides `axis`. Their elements lie in (0.3, 1.7).
SAMPLE_SHAPES = {
    "s": [],
    "v": [4],
    "c": [3, 1],
    "m": [3, 4],
    "w": [4, 2],
    "t": [2, 3, 4],
    "image": [2, 2, 4, 5],
    "kernel": [3, 2, 2, 3],
}


def run(command, **options):
    return subprocess.run(
        command, capture_output=True, text=True, errors="replace", timeout=TIME_LIMIT_S, **options
    )


def crashed(status, stderr):
    return status < 0 or re.search(r"Sanitizer|\.[ch]:\d+:\d+: runtime error", stderr)


def attempt(test):
    try:
        return test()
    except subprocess.TimeoutExpired as error:
        return f"no answer in {error.timeout} s"


def run_and_report(tests):
    """Runs them on all cores, prints those that fail and the totals, and gives an exit status."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults = list(pool.map(attempt, (test for _, test in tests)))
    failed = 0
    for (name, _), fault in zip(tests, faults):
        if fault is not None:
            failed += 1
            print(f"FAIL {name}\n  {fault}".encode(errors="replace").decode())
    print(f"{len(tests) - failed} passed, {failed} failed")
    return 1 if failed or not tests else 0


def run_source(twill, source, **environment):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test.tw").write_text(source)
        return run([twill, "test.tw"], cwd=folder, env={**os.environ, **environment})


def runs_to_its_end(twill, source):
    done = run_source(twill, source + '\nprint("done")\n')
    return None if done.returncode == 0 and done.stdout == "done\n" else done.stderr[-3000:]


def check_builtin(twill, entry):
    _, _, result, doc, derivative, samples = entry
    if not (result and doc):
        return "it lacks a result type or a line of documentation"
    if not derivative:
        return "it says neither DIFFERENTIABLE nor NO_DERIVATIVE"
    if not samples:
        return "it has no samples to check its rules on" if derivative == "rules" else None

    point = ", ".join(f"0.3 + 1.4 * rand({shape})" for shape in SAMPLE_SHAPES.values())
    checks = ["check_derivatives", "check_narrow"] if derivative == "rules" else ["check_constant"]
    lines = [CHECKS, f"let point = list({point})"]
    for sample in samples.split("; "):
        label = sample.replace('"', "'")
        lines += [
            f"for axis in list({'0, 1, 2, -1' if 'axis' in sample else '0'}) {{",
            f"  let f = fn(p) {{ let ({', '.join(SAMPLE_SHAPES)}) = p; {sample} }}",
            *(f'  {check}("{label}, axis " + str(axis), f, point)' for check in checks),
            "}",
        ]
    return runs_to_its_end(twill, "\n".join(lines))


def check_expressions(twill, seeds):
    lines = [CHECKS, expressions.TWILL_HELPERS]
    for seed in seeds:
        program = expressions.generate(seed)
        lines.append(
            f'check_derivatives("seed {seed}", {program.twill()}, list({program.point()}))'
        )
    return runs_to_its_end(twill, "\n".join(lines))


def check_example(twill, path):
    """Results are reproducible, so an example prints exactly what it did when it was written."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copytree(path.parent, Path(folder, "examples")))
        done = run([twill, str(copy / path.name)])
    expected = (ROOT / "tests" / "examples" / f"{path.stem}.txt").read_text()
    return None if done.returncode == 0 and done.stdout == expected else done.stdout + done.stderr


def check_references(list_builtins):
    done = run([sys.executable, str(ROOT / "tools" / "reference.py"), "--check", list_builtins])
    return None if done.returncode == 0 else done.stdout + done.stderr


def example_tests(twill):
    for path in sorted(ROOT.glob("examples/*.tw")):
        yield f"examples/{path.name}", partial(check_example, twill, path)


def program_tests(twill, list_builtins):
    yield "docs/reference", partial(check_references, list_builtins)
    for line in run([list_builtins], check=True).stdout.splitlines():
        entry = line.split("\t")
        yield f"builtin table: {entry[0]}", partial(check_builtin, twill, entry)
    for first in range(0, 400, 50):
        seeds = range(first, first + 50)
        yield (
            f"derivatives of random programs from {first}",
            partial(check_expressions, twill, seeds),
        )
