"""`twill check` of many files says what it does of each alone, in order, on any number of cores."""

import os
import tempfile
from functools import partial
from pathlib import Path

from harness import suites

SOURCES = [
    'import "std/num" as num\nprint(zeros(2) + zeros(2))',
    "print(zeros(2) + zeros(3))",
    "print(1)",
    "print(ones(3, bf16) + ones(3))",
    "print(",
]


def check_folder(twill, threads):
    with tempfile.TemporaryDirectory() as folder:
        names = [f"{i:02}.tw" for i in range(3 * len(SOURCES))]
        for i, name in enumerate(names):
            Path(folder, name).write_text(SOURCES[i % len(SOURCES)])
        alone = [suites.run([twill, "check", name], cwd=folder) for name in names]
        environment = {**os.environ, "TWILL_THREADS": str(threads)}
        done = suites.run([twill, "check", "."], cwd=folder, env=environment)
    expected = 1, "".join(each.stdout for each in alone), "".join(each.stderr for each in alone)
    found = done.returncode, done.stdout, done.stderr
    return None if found == expected else f"expected {expected}, but found {found}"


def tests(build):
    for threads in (1, 3):
        yield f"a folder on {threads} threads", partial(check_folder, build.twill, threads)
