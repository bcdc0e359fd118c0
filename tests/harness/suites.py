"""What the suites share: running a program, and running and counting tests.

A test is a name and a function that returns None if it passes, or else says what is wrong.
"""

import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TIME_LIMIT_S = 1800  # generous, for sanitizers and emulators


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


def run_source(twill, source, *flags, **environment):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test.tw").write_text(source)
        return run([twill, "test.tw", *flags], cwd=folder, env={**os.environ, **environment})


def run_among(twill, files, source, **environment):
    with tempfile.TemporaryDirectory() as folder:
        for name, contents in {**files, "test.tw": source.encode()}.items():
            Path(folder, name).write_bytes(contents)
        return run([twill, "test.tw"], cwd=folder, env={**os.environ, **environment})


def run_limited(limit, command, folder, **options):
    return run(["sh", "-c", f'ulimit {limit}; exec "$@"', "sh", *command], cwd=folder, **options)


def starts_in_little_memory(twill):
    """Sanitizers and emulators need more addresses than any useful limit leaves."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "empty.tw").touch()
        return run_limited("-v 100000", [twill, "empty.tw"], folder).returncode == 0


def standalone_examples():
    """Those that take no arguments. The others need a model, and have tests of their own."""
    paths = sorted(ROOT.glob("examples/*.tw"))
    return [path for path in paths if 'import "std/args"' not in path.read_text()]
