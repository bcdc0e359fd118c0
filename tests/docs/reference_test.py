"""The reference pages are what `make reference` would write."""

import sys
from functools import partial

from harness.suites import ROOT, run


def check_references(list_builtins):
    done = run([sys.executable, str(ROOT / "tools" / "reference.py"), "--check", list_builtins])
    return None if done.returncode == 0 else done.stdout + done.stderr


def tests(build):
    yield "the pages are up to date", partial(check_references, build.list_builtins)
