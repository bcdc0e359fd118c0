"""The canonical dumps of the examples and of tests/bits/ have the digests that are committed.

PYTHONPATH=tests python3 -m bits.dumps_test build/twill      records the digests afresh
"""

import hashlib
import os
import re
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import suites

DIGESTS = suites.ROOT / "tests" / "bits" / "dumps.txt"
PROGRAMS = [
    *sorted(suites.ROOT.glob("tests/bits/*.tw")),
    *suites.standalone_examples(),
]

# Where no kernels are named, or the processor lacks those that are, its best are used.
SETTINGS = [
    {"TWILL_THREADS": "7"},
    {"TWILL_THREADS": "2", "TWILL_FUSE": "0"},
    {"TWILL_THREADS": "1", "TWILL_ISA": "avx2"},
    {"TWILL_THREADS": "2", "TWILL_ISA": "portable"},
]

# These take too long in the portable kernels, and in a slow build.
HEAVY = {"gpt.tw", "american_put.tw", "classifier.tw", "cnn.tw", "pinn.tw"}


def name_of(program):
    return str(program.relative_to(suites.ROOT))


def without_modules(dump, program):
    """A module of std is dumped as a list of its names, which grows with the library."""
    modules = re.findall(r'^import "std/.*" as (\w+)', program.read_text(), re.MULTILINE)
    lines = dump.splitlines(keepends=True)
    return "".join(line for line in lines if line.partition(" = ")[0] not in modules)


def digest_of(twill, program, setting):
    """Or else what went wrong."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copytree(program.parent, Path(folder, "programs")))
        command = [twill, "run", "--dump=canonical", program.name]
        done = suites.run(command, cwd=copy, env={**os.environ, **setting})
    if done.returncode == 1 and "TWILL_ISA" in done.stderr and setting["TWILL_ISA"] == "avx2":
        return digest_of(twill, program, {**setting, "TWILL_ISA": ""})
    if done.returncode != 0:
        return f"status {done.returncode}: {done.stderr[-2000:]}"
    return hashlib.sha256(without_modules(done.stdout, program).encode()).hexdigest()


def check_dump(twill, program, setting):
    committed = dict(line.split()[::-1] for line in DIGESTS.read_text().splitlines())
    digest = digest_of(twill, program, setting)
    return None if digest == committed.get(name_of(program)) else digest


def settings_for(program, is_slow):
    if program.name in HEAVY:
        return [] if is_slow else SETTINGS[:-1]
    return SETTINGS[:1] if is_slow and program.parent.name == "examples" else SETTINGS


def tests(build):
    twill = build.twill
    for program in PROGRAMS:
        for setting in settings_for(program, build.is_slow):
            words = " ".join(f"{name}={value}" for name, value in setting.items())
            yield f"{name_of(program)}, {words}", partial(check_dump, twill, program, setting)


def record(twill):
    lines = [f"{digest_of(twill, each, SETTINGS[0])}  {name_of(each)}\n" for each in PROGRAMS]
    DIGESTS.write_text("".join(lines))


if __name__ == "__main__":
    record(os.path.abspath(sys.argv[1]))
