"""What the benchmarks share. It needs only the standard library.

A benchmark is a script that takes the binary as its first argument, prints a Markdown table, and
exits with 1 if a figure misses its target. It joins `make bench` by a line in run.py.
"""

from __future__ import annotations

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

BENCH = Path(__file__).parent


class Finished(NamedTuple):
    output: str
    peak_bytes: int


def measure(command: Sequence[str | Path]) -> Finished:
    """Runs a command. Its peak is at least that of the caller, who should therefore stay small."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    return Finished(output, usage.ru_maxrss * 1024)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))
