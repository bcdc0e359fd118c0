"""Run the tests, and end with `N passed, N failed`. docs/testing.md describes them."""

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

# --quick leaves out the tests whose names start with these. They take two thirds of the time.
LENGTHY = (
    "bits/dumps: examples/",
    "builtins/builtin_calls_test",
    "cpu/product_test",
    "examples/output: gpt.tw",
    "formats/tables: a long table",
    "std/json: a document that holds itself",
    "tools/endless:",
    "tools/limits:",
    "tools/lsp_test",
    "transforms/graphs:",
    "transforms/writes: a loop that reads and writes",
    "vm/depth:",
    "vm/starvation_test",
)


@dataclass
class Build:
    """What a suite's `tests` is given: the paths that run the programs under test."""

    twill: str
    list_builtins: str
    is_slow: bool


def files_in(folders, pattern):
    return [path for folder in folders for path in sorted((TESTS / folder).glob(pattern))]


def run_program(path):
    done = suites.run([path], cwd=suites.ROOT)
    passed = re.search(r"^[1-9]\d* passed, 0 failed$", done.stdout, re.MULTILINE)
    return None if done.returncode == 0 and passed else done.stdout + done.stderr


def program_tests(folders, launcher):
    for source in files_in(folders, "*_test.c"):
        name = f"{source.parent.name}/{source.stem}"
        yield name, partial(run_program, launcher(f"tests/{name}"))


def suite_tests(folders, build):
    for path in files_in(folders, "*_test.py"):
        name = f"{path.parent.name}/{path.stem.removesuffix('_test')}"
        spec = importlib.util.spec_from_file_location(name, path)
        suite = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(suite)
        for title, test in suite.tests(build):
            yield f"{name}: {title}", test


def run_case(twill, case):
    status, out, err = cases.execute(twill, case, suites.TIME_LIMIT_S)
    if suites.crashed(status, err):
        return f"crashed with status {status}: {err[-2000:]}"
    return cases.judge(case, status, DEEP_STACK_NOTICE.sub("", out), err)


def case_tests(folders, twill):
    for path in files_in(folders, "*.cases"):
        for case in cases.parse(path)[1]:
            yield case.name, partial(run_case, twill, case)


def make_launcher(build, emulator, scripts):
    """A function from a program's name in the build to a path that runs it here."""

    def launcher(name):
        program = str(build / name)
        if not emulator:
            return program
        script = Path(scripts, name)
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text(f'#!/bin/sh\nexec {emulator} {shlex.quote(program)} "$@"\n')
        script.chmod(0o755)
        return str(script)

    return launcher


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", help="only the tests in these folders of tests/")
    parser.add_argument("-k", default="", help="only the tests whose name contains this")
    parser.add_argument("--quick", action="store_true", help="leave out the lengthy tests")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--emulator", default="", help="the command that runs a cross build")
    parser.add_argument(
        "--slow", action="store_true", help="a sanitized, emulated or portable build"
    )
    args = parser.parse_args()
    known = sorted(path.name for path in TESTS.iterdir() if path.is_dir())
    for folder in args.folders:
        if folder not in known:
            parser.error(f"tests/ has no folder {folder}")
    args.folders = args.folders or known
    return args


def main():
    args = parse_arguments()
    left_out = LENGTHY if args.quick else ()
    with tempfile.TemporaryDirectory() as scripts:
        launcher = make_launcher(args.build.resolve(), args.emulator, scripts)
        build = Build(launcher("twill"), launcher("tools/list_builtins"), args.slow)
        found = [  # the slowest kinds come first, so that no core is left idle at the end
            *program_tests(args.folders, launcher),
            *suite_tests(args.folders, build),
            *case_tests(args.folders, build.twill),
        ]
        return suites.run_and_report(
            [
                (name, test)
                for name, test in found
                if args.k in name and not name.startswith(left_out)
            ]
        )


if __name__ == "__main__":
    sys.exit(main())
