"""Time std/tokenizer beside the `tokenizers` package, on one core.

MODEL_FOLDER=FOLDER PYTHON_WITH_TOKENIZERS bench/tokenizer.py build/twill [--text FILE]

The text is the manual, unless a file is named.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
import timeit
from pathlib import Path

from harness import BENCH, model_path, print_heading, print_row
from tokenizers import Tokenizer


def their_seconds(path: str, text: str) -> list[float]:
    t = Tokenizer.from_file(path)
    t.no_padding()
    t.no_truncation()
    lines, ids = text.split("\n"), t.encode(text).ids
    works = [
        lambda: Tokenizer.from_file(path),
        lambda: t.encode_batch_fast([text]),
        lambda: t.encode_batch_fast(lines),
        lambda: t.decode(ids),
    ]
    return [min(timeit.repeat(work, number=1, repeat=3)) for work in works]


def our_seconds(twill: str, path: str, text: str) -> list[float]:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        printed = subprocess.check_output([twill, BENCH / "tokenizer.tw", path, file.name])
    return [float(word) for word in printed.split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill")
    parser.add_argument("--text", type=Path)
    args = parser.parse_args()
    path = str(model_path("MODEL_FOLDER") / "tokenizer.json")
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    pages = [args.text] if args.text else sorted((BENCH.parent / "docs").glob("*.md"))
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    megabytes = len(text.encode()) / 1e6
    print_heading("", "Load, ms", "Encode whole, MB/s", "Encode by lines, MB/s", "Decode, MB/s")
    sides = {"twill": our_seconds(args.twill, path, text), "tokenizers": their_seconds(path, text)}
    for name, (loading, *others) in sides.items():
        print_row(name, f"{loading * 1e3:.0f}", *(f"{megabytes / s:.1f}" for s in others))


if __name__ == "__main__":
    main()
