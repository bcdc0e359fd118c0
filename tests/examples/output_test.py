"""Results are reproducible, so an example prints exactly what it did when it was written."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

from harness.suites import ROOT, run, standalone_examples


def check_example(twill, path):
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copytree(path.parent, Path(folder, "examples")))
        done = run([twill, str(copy / path.name)])
    expected = (ROOT / "tests" / "examples" / f"{path.stem}.txt").read_text()
    return None if done.returncode == 0 and done.stdout == expected else done.stdout + done.stderr


def tests(build):
    if build.is_slow:  # tests/bits runs them too, and a dump holds the output
        return
    for path in standalone_examples():
        yield path.name, partial(check_example, build.twill, path)
