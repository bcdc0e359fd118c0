"""examples/embed.tw and examples/resnet.tw, on tiny models whose outputs PyTorch gave."""

import tempfile
from functools import partial
from pathlib import Path

from harness.suites import ROOT, run

DATA = ROOT / "tests" / "data"

MAKE_FILES = f"""
import "{DATA}/tiny_encoders.tw" as tiny
tiny.embedder("embedder", "{DATA}/tokenizer_words.json")
tiny.resnet("resnet")
let picture = reshape(square(arange(0, 61 * 50 * 3, 1)) % 251, 61, 50, 3)
save(picture.to(i32), "picture.npy")
save(picture / 255, "floats.npy")
write_file("notes.txt", "\\ufeffthe cats sat, the dog sat\\r\\n\\r\\n Café\\r\\n")
write_file("latin.txt", "Caf\\xe9")
write_file("names.txt", "ant\\nbee\\ncat\\n")
"""

# Each command with its output, or else with its status and words from its error.
RUNS = {
    "embed.tw embedder notes.txt dog": (
        "dog\n   0.791  Café\n   0.475  the cats sat, the dog sat\n"
    ),
    "embed.tw embedder latin.txt dog": (1, "latin.txt is not UTF-8"),
    "embed.tw embedder notes.txt": (2, "QUERIES... is missing"),
    "resnet.tw resnet picture.npy --labels names.txt --top 2": (
        " 67.3%    0.0736  bee\n 26.3%   -0.8668  cat\n"
    ),
    "resnet.tw resnet floats.npy": (1, "must hold bytes"),
    "resnet.tw embedder picture.npy": (1, "plain ResNets"),
}


def check_run(twill, command, expected):
    program, *words = command.split()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "make.tw").write_text(MAKE_FILES, encoding="utf-8")
        run([twill, "make.tw"], cwd=folder, check=True)
        done = run([twill, ROOT / "examples" / program, *words], cwd=folder, encoding="utf-8")
    if isinstance(expected, str):
        is_right = done.returncode == 0 and done.stdout == expected
    else:
        is_right = done.returncode == expected[0] and expected[1] in done.stderr
    return None if is_right else done.stdout + done.stderr


def tests(build):
    for command, expected in RUNS.items():
        yield command, partial(check_run, build.twill, command, expected)
