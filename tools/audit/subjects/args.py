"""std/args against argparse."""

from __future__ import annotations

import argparse
import json

from ..harness import Audit

WANTED = """
let wanted = [
  args.text("prompt", ""),
  args.integer("--top-k", "", 1),
  args.number("--heat", "", 0.5),
  args.choice("--type", "", ["f32", "int8"], "f32"),
  args.path("--out", "", "/a"),
  args.flag("--quiet", ""),
]
"""

LINES = (
    "hi",
    "--top-k 3 hi --quiet",
    "hi --heat=-2.5 --type int8 --out /b",
    "--top-k 2 --top-k -4 -- --hi",
    "",
    "hi there",
    "hi --top-k 2.5",
    "hi --top-k",
    "hi --type f8",
    "hi --quiet=1",
    "hi --loud",
)


def by_argparse(words: list[str]) -> str:
    parser = argparse.ArgumentParser(exit_on_error=False)
    parser.add_argument("prompt")
    parser.add_argument("--top-k", type=int, default=1)
    parser.add_argument("--heat", type=float, default=0.5)
    parser.add_argument("--type", choices=["f32", "int8"], default="f32")
    parser.add_argument("--out", default="/a")
    parser.add_argument("--quiet", action="store_true")
    try:
        return json.dumps(vars(parser.parse_args(words))).replace('"', "")
    except (argparse.ArgumentError, SystemExit):
        return "refused"


def audit(a: Audit) -> None:
    a.define(WANTED)
    for words in map(str.split, LINES):
        call = f'match args.read(wanted, {json.dumps(words)}) {{ Ok(v) => v, _ => "refused" }}'
        a.compare(call, lambda words=words: by_argparse(words))
    a.exempt("args", "parse usage", "They print and exit, and tests/std/args.cases runs them.")
