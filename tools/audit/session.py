"""Evaluate many expressions in one twill process. The REPL goes on after an error."""

from __future__ import annotations

import re
import subprocess
from dataclasses import dataclass
from typing import Any

import numpy as np

PRELUDE = r"""
fn _words(numbers) = fold(fn(text, x) = text + " " + f64_to_str(x), "", numbers)
fn _leaf(x) = dtype(x) + ";" + _words(shape(x)) + ";" + _words(arr_of_tensor(x.to(f64))) + "\n"
fn _text(value) = print("\n@value\n" + str(value) + "@end")
fn _leaves(tree) = _text(fold(fn(text, x) = text + _leaf(x), "", leaves(tree)))
"""


@dataclass(frozen=True)
class Outcome:
    """What an expression printed as its value, or else its error."""

    text: str
    failed: bool

    def leaves(self) -> list[tuple[str, Any]]:
        """The dtype and the elements of each tensor or number in the value."""
        return [parse_leaf(line) for line in self.text.splitlines()]


def parse_leaf(line: str) -> tuple[str, Any]:
    dtype, shape, elements = line.split(";")
    sizes = [int(float(size)) for size in shape.split()]
    return dtype, np.array([float(x) for x in elements.split()]).reshape(sizes)


def parse_outcome(output: str) -> Outcome:
    if value := re.search(r"^@value\n(.*)@end$", output, re.DOTALL | re.MULTILINE):
        return Outcome(value[1], failed=False)
    error = re.search(r"error: (.*)", output)
    if not error:
        raise RuntimeError(f"neither a value nor an error: {output}")
    return Outcome(error[1], failed=True)


def evaluate(twill: str, setup: list[str], entries: list[tuple[str, bool]]) -> list[Outcome]:
    """The outcome of each pair of an expression and whether its value is wanted as text."""
    lines = [PRELUDE, *setup]
    for expression, as_text in entries:
        lines += [r'print("\n@next")', f"{'_text' if as_text else '_leaves'}({expression})"]
    # In bytes, since text mode would turn each CR LF into LF.
    typed = ("\n".join(lines) + "\n").encode()
    output = subprocess.check_output(
        [twill, "repl"], input=typed, stderr=subprocess.STDOUT
    ).decode()
    start, *outputs = output.split("\n@next\n")
    if "error:" in start or len(outputs) != len(entries):
        raise RuntimeError(f"the REPL ran {len(outputs)} of {len(entries)} entries: {start}")
    return [parse_outcome(each) for each in outputs]
