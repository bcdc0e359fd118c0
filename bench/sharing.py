"""Measure how much of its speed twill keeps when a second one runs on the same two cores.

python3 bench/sharing.py build/twill
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import print_heading, print_row

LEAST_PERCENT = 40
ROUNDS = 3

# The shorter its jobs, the more a pool loses by waiting for a thread that has lost its core.
WORKLOADS = {
    "short elementwise jobs": "let x = ones(5e4); for i in range(6000) { sum(exp(x * i / 1e4)) }",
    "small products": "let x = ones(128, 128); for i in range(3000) { x @ x }",
    "large products": "let x = ones(768, 768); for i in range(16) { x @ x }",
}


def seconds(command: list[str], copies: int) -> float:
    """Until the last of them ends."""
    start = time.perf_counter()
    children = [subprocess.Popen(command) for _ in range(copies)]
    for child in children:
        if child.wait():
            raise subprocess.CalledProcessError(child.returncode, command)
    return time.perf_counter() - start


def main() -> int:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    print_heading("Work", "Alone", "Beside another", "Speed kept")
    kept = []
    with tempfile.NamedTemporaryFile(suffix=".tw") as file:
        for name, source in WORKLOADS.items():
            Path(file.name).write_text(source)
            command = [sys.argv[1], file.name]
            rounds = [(seconds(command, 1), seconds(command, 2)) for _ in range(ROUNDS)]
            alone, beside = (min(times) for times in zip(*rounds))
            kept.append(100 * alone / beside)
            print_row(name, f"{alone * 1000:.0f} ms", f"{beside * 1000:.0f} ms", f"{kept[-1]:.0f}%")
    return 0 if min(kept) >= LEAST_PERCENT else 1


if __name__ == "__main__":
    sys.exit(main())
