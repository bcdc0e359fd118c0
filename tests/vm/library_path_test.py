"""TWILL_PATH: where an import is looked for, and in which order."""

import os
import subprocess
import tempfile
from pathlib import Path

FILES = {
    "work/near.tw": 'let place = "beside"',
    "one/near.tw": 'let place = "one"',
    "one/both.tw": 'let place = "one"',
    "two/both.tw": 'let place = "two"',
    "two/pack/main.tw": 'import "part.tw"',
    "two/pack/part.tw": 'let place = "part"',
    "two/shaped.tw": "let place = zeros(2) @ zeros(3)",
}

# The path that is imported, the command, and what must be printed on either stream.
CASES = [
    ("near.tw", "run", "beside"),
    ("both.tw", "run", "one"),
    ("pack/main.tw", "run", "part"),
    ("shaped.tw", "check", "[3]"),
    ("absent.tw", "run", "nor is it in a folder of TWILL_PATH"),
    ("./both.tw", "run", "cannot import"),
]


def importing(twill, path, command, expected):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for name, text in {**FILES, "work/main.tw": f'import "{path}"\nprint(place)'}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        done = subprocess.run(
            [twill, command, "work/main.tw"],
            cwd=root,
            env={**os.environ, "TWILL_PATH": f"missing::one:{root}/two/:"},
            capture_output=True,
            text=True,
            timeout=60,
        )
    found = done.stdout + done.stderr
    return None if expected in found else f"wanted {expected}, but got {found}"


def tests(build):
    for case in CASES:
        yield case[0], lambda case=case: importing(build.twill, *case)
