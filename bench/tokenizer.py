"""Time std/tokenizer beside the `tokenizers` package, on one core.

PYTHON_WITH_TOKENIZERS bench/tokenizer.py build/twill TOKENIZER_JSON ... [--text FILE]

The text is the manual, unless a file is named.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
import timeit
from pathlib import Path

from tokenizers import Tokenizer

BENCH = Path(__file__).resolve().parent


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
    parser.add_argument("tokenizers", nargs="+")
    parser.add_argument("--text", type=Path)
    args = parser.parse_args()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    pages = [args.text] if args.text else sorted((BENCH.parent / "docs").glob("*.md"))
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    megabytes = len(text.encode()) / 1e6
    print(f"{megabytes:.2f} MB: ms to load; MB a second whole, by lines, and decoding")
    for path in args.tokenizers:
        print(path)
        sides = {"twill": our_seconds(args.twill, path, text), "theirs": their_seconds(path, text)}
        for name, (loading, *others) in sides.items():
            print(f"  {name:6} {loading * 1e3:5.0f}", *(f"{megabytes / s:6.1f}" for s in others))


if __name__ == "__main__":
    main()
