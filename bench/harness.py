"""What the benchmarks share. It needs only the standard library.

A benchmark is a script that takes the binary as its first argument, prints a Markdown table, and
exits with 1 if a figure misses its target, or with NOT_RUN if the machine lacks what it needs. It
joins `make bench` by a line in run.py.
"""

from __future__ import annotations

import math
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

BENCH = Path(__file__).parent
NOT_RUN = 77

# best_seconds, in twill.
BEST_SECONDS = """
fn best_seconds(work, budget, batch) {
  let (best, spent, reps) = list(1e30, 0.0, 1)
  while spent < budget or best == 1e30 {
    let start = mono_ns()
    for i in range(reps) { work() }
    let took = f64(mono_ns() - start) / 1e9
    spent += took
    if took < batch { reps *= 2 } else { best = minimum(best, took / reps) }
  }
  best
}
"""


def best_seconds(work: Callable[[], object], budget: float, batch: float) -> float:
    """The time of a call in the best of `budget` seconds of batches, each at least that long."""
    best, spent, reps = math.inf, 0.0, 1
    while spent < budget or best == math.inf:
        start = time.perf_counter()
        for _ in range(reps):
            work()
        took = time.perf_counter() - start
        spent += took
        if took < batch:
            reps *= 2
        else:
            best = min(best, took / reps)
    return best


def let_threads_sleep() -> None:
    """A peer's worker threads spin for a while after its work, and would slow the next runner."""
    time.sleep(0.25)


def model_path(variable: str) -> Path:
    """What a variable of the environment names. Without it, the benchmark ends as not run."""
    if not os.environ.get(variable):
        print(f"Not run: set {variable}, as docs/performance.md says.")
        sys.exit(NOT_RUN)
    return Path(os.environ[variable]).resolve()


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
