"""The canonical dumps of the examples and of tests/bits/ have the digests that are committed.

As a program, it runs only these tests, on any binary.
"""

import argparse
import hashlib
import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import suites

DIGESTS = suites.ROOT / "tests" / "bits" / "dumps.txt"
TOO_SLOW = "gpt.tw"  # to repeat in an emulator; tests/examples/ has what it prints
PROGRAMS = [
    *sorted(suites.ROOT.glob("tests/bits/*.tw")),
    *sorted(path for path in suites.ROOT.glob("examples/*.tw") if path.name != TOO_SLOW),
]

# A set of kernels that the binary cannot run gives way to its best.
SETTINGS = [
    {"TWILL_THREADS": "7"},
    {"TWILL_THREADS": "2", "TWILL_FUSE": "0", "TWILL_ISA": "avx2"},
    {"TWILL_THREADS": "1", "TWILL_ISA": "portable"},
]


def name_of(program):
    return str(program.relative_to(suites.ROOT))


def digest_of(twill, program, setting):
    """Or else what went wrong."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copytree(program.parent, Path(folder, "programs")))
        command = [twill, "run", "--dump=canonical", program.name]
        done = suites.run(command, cwd=copy, env={**os.environ, **setting})
    if done.returncode == 1 and "TWILL_ISA" in done.stderr:
        return digest_of(twill, program, {**setting, "TWILL_ISA": ""})
    if done.returncode != 0:
        return f"status {done.returncode}: {done.stderr[-2000:]}"
    return hashlib.sha256(done.stdout.encode()).hexdigest()


def check_dump(twill, program, settings):
    committed = dict(line.split()[::-1] for line in DIGESTS.read_text().splitlines())
    for setting in settings:
        digest = digest_of(twill, program, setting)
        if digest != committed.get(name_of(program)):
            return f"with {setting}: {digest}"
    return None


def tests(twill, is_slow):
    """A slow build would take many minutes over an example's training in the portable kernels."""
    for program in PROGRAMS:
        settings = SETTINGS[:1] if is_slow and program.parent.name == "examples" else SETTINGS
        yield f"bits/dump of {name_of(program)}", partial(check_dump, twill, program, settings)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill", type=os.path.abspath)
    parser.add_argument("--write", action="store_true", help="record the digests afresh")
    args = parser.parse_args()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        digests = pool.map(partial(digest_of, args.twill, setting=SETTINGS[0]), PROGRAMS)
        lines = [f"{digest}  {name_of(program)}" for digest, program in zip(digests, PROGRAMS)]
    if args.write:
        DIGESTS.write_text("\n".join(lines) + "\n")
    changed = [line for line in lines if line not in DIGESTS.read_text().splitlines()]
    print(*(f"FAIL {line}" for line in changed), sep="\n", end="\n" if changed else "")
    print(f"{len(lines) - len(changed)} passed, {len(changed)} failed")
    return 1 if changed else 0


if __name__ == "__main__":
    sys.exit(main())
