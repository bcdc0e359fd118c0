"""Run every test, and end with `N passed, N failed`. docs/testing.md describes the suites."""

from __future__ import annotations

import argparse
import importlib.machinery
import importlib.util
import re
import shlex
import sys
import tempfile
from functools import partial
from pathlib import Path

import data_files
import display
import findings
import format_fields
import gpt2
import hardship
import help_and_doctor
import language_server
import limits
import manual
import repl
import same_bits
import suites
from checker import trial

TESTS = Path(__file__).resolve().parent

# AddressSanitizer remarks on a failure at the bottom of a deep stack, in three lines.
DEEP_STACK_NOTICE = re.compile(r".*ASan is ignoring requested __asan_handle_no_return.*\n.*\n.*\n")


def load_case_runner():
    loader = importlib.machinery.SourceFileLoader("cases", str(TESTS / "conformance" / "run"))
    module = importlib.util.module_from_spec(importlib.util.spec_from_loader("cases", loader))
    sys.modules["cases"] = module
    loader.exec_module(module)
    return module


def case_tests(twill):
    cases = load_case_runner()
    cases.TIME_LIMIT_S = suites.TIME_LIMIT_S
    found = [case for path in sorted(TESTS.rglob("*.cases")) for case in cases.parse(path)[1]]

    def run_case(case):
        status, out, err = cases.execute(twill, case)
        if suites.crashed(status, err):
            return f"crashed with status {status}: {err[-2000:]}"
        return cases.judge(case, status, DEEP_STACK_NOTICE.sub("", out), err)

    for case in found:
        yield case.name, partial(run_case, case)


def unit_tests(build, launcher):
    def run_program(path):
        done = suites.run([launcher(path)], cwd=TESTS.parent)
        passed = re.search(r"^[1-9]\d* passed, 0 failed$", done.stdout, re.MULTILINE)
        return None if done.returncode == 0 and passed else done.stdout + done.stderr

    for source in sorted(TESTS.glob("unit/*_test.c")):
        yield f"unit/{source.stem}", partial(run_program, build / "tests" / "unit" / source.stem)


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
            *([] if args.slow else suites.example_tests(twill)),  # a dump holds the output too
            *suites.program_tests(twill, launcher(build / "tools" / "list_builtins")),
            *format_fields.format_tests(twill),
            *manual.manual_tests(twill),
            *display.display_tests(twill),
            *data_files.tests(twill, launcher(build / "tools" / "list_builtins")),
            *help_and_doctor.tests(twill),
            *gpt2.tests(twill),
            *hardship.tests(twill),
            *limits.tests(twill),
            *same_bits.tests(twill, args.slow),
            *repl.tests(twill),
            *language_server.tests(twill),
            *trial.tests(twill),
            *findings.tests(twill),
            *case_tests(twill),
        ]
        return suites.run_and_report([test for test in everything if args.k in test[0]])


if __name__ == "__main__":
    sys.exit(main())
