"""Run every test, and end with `N passed, N failed`. docs/testing.md describes the suites."""

from __future__ import annotations

import argparse
import importlib.util
import re
import shlex
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import cases, suites

TESTS = Path(__file__).resolve().parent

# AddressSanitizer remarks on a failure at the bottom of a deep stack, in three lines.
DEEP_STACK_NOTICE = re.compile(r".*ASan is ignoring requested __asan_handle_no_return.*\n.*\n.*\n")


@dataclass
class Build:
    """What a suite's `tests` is given: the paths that run the programs under test."""

    twill: str
    list_builtins: str
    is_slow: bool


def suite_tests(build, wanted):
    """A name that is given with its folder, as in `ops/`, spares loading the other folders."""
    folder = wanted.split("/")[0]
    is_folder = "/" in wanted and folder and (TESTS / folder).is_dir()
    for path in sorted(TESTS.glob(f"{folder if is_folder else '*'}/*_test.py")):
        name = f"{path.parent.name}/{path.stem.removesuffix('_test')}"
        spec = importlib.util.spec_from_file_location(name, path)
        suite = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(suite)
        for title, test in suite.tests(build):
            yield f"{name}: {title}", test


def case_tests(twill):
    cases.TIME_LIMIT_S = suites.TIME_LIMIT_S

    def run_case(case):
        status, out, err = cases.execute(twill, case)
        if suites.crashed(status, err):
            return f"crashed with status {status}: {err[-2000:]}"
        return cases.judge(case, status, DEEP_STACK_NOTICE.sub("", out), err)

    for case in cases.every_case():
        yield case.name, partial(run_case, case)


def unit_tests(build, launcher):
    def run_program(path):
        done = suites.run([launcher(path)], cwd=TESTS.parent)
        passed = re.search(r"^[1-9]\d* passed, 0 failed$", done.stdout, re.MULTILINE)
        return None if done.returncode == 0 and passed else done.stdout + done.stderr

    for source in sorted(TESTS.glob("*/*_test.c")):
        name = f"{source.parent.name}/{source.stem}"
        yield name, partial(run_program, build / "tests" / name)


def make_launcher(emulator, folder):
    """A function from a built program to a path that runs it here."""

    def launcher(program):
        if not emulator:
            return str(program)
        script = Path(folder, program.name)
        script.write_text(f'#!/bin/sh\nexec {emulator} {shlex.quote(str(program))} "$@"\n')
        script.chmod(0o755)
        return str(script)

    return launcher


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--emulator", default="", help="the command that runs a cross build")
    parser.add_argument(
        "--slow", action="store_true", help="a sanitized, emulated or portable build"
    )
    parser.add_argument("-k", default="", help="only the tests whose name contains this")
    args = parser.parse_args()
    build = args.build.resolve()
    with tempfile.TemporaryDirectory() as folder:
        launcher = make_launcher(args.emulator, folder)
        twill = launcher(build / "twill")
        everything = [
            *unit_tests(build, launcher),
            *suite_tests(
                Build(twill, launcher(build / "tools" / "list_builtins"), args.slow), args.k
            ),
            *case_tests(twill),
        ]
        return suites.run_and_report([test for test in everything if args.k in test[0]])


if __name__ == "__main__":
    sys.exit(main())
