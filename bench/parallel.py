"""Time pmap on two cores, and a data-parallel step on two ranks beside PyTorch's.

python3 bench/parallel.py build/twill [chains | items | steps]

The steps need mpirun. Each rank has one core and half of the batch. PyTorch runs
DistributedDataParallel over Gloo, which uses TCP, so twill is timed over TCP as well.
"""

from __future__ import annotations

import math
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import BENCH, BEST_SECONDS, NOT_RUN, measure, print_heading, print_row

ROUNDS = 3
LEAST_SPEEDUP = 1.8
MOST_MICROSECONDS = 20

# A logistic regression with 10 weights and 500 rows. It prints its seconds and a result.
CHAINS = """
import "std/mcmc" as mcmc
let x = randn(500, 10)
let y = (rand(500) < sigmoid(x @ randn(10))).to(f64)
fn logp(w) {
  let z = x @ w
  sum(y * z - log1p(exp(z))) - sum(square(w)) / 2
}
let start = mono_ns()
let run = mcmc.nuts(logp, zeros(10), draws = 2000, chains = 4)
print(f64(mono_ns() - start) / 1e9, f64_hex(sum(run.draws)))
"""

# What is timed, and how many items that has.
ITEMS = {
    "`pmap`, numbers": ("pmap(fn(i) = i + 1, many)", 10000),
    "`pmap`, a record of two tensors": ("pmap(fn(i) = { a: w * i, b: w + i }, many)", 10000),
    "`pmap_sum`, the same": ("pmap_sum(fn(i) = { a: w * i, b: w + i }, many)", 10000),
    "`pmap` of only 4 numbers": ("pmap(fn(i) = i + 1, range(4))", 4),
}

# The steps to take, and one rank's sizes in the order that training.tw gives.
MODELS = {
    "transformer, 4 layers of 256, 2 x 4 x 128 tokens": "8 transformer 4 128 4096 256 4 4",
    "transformer, 2 layers of 48, 2 x 8 x 16 tokens": "100 transformer 8 16 32 48 4 2",
}


def words_of(twill: str, source: str, threads: int) -> list[str]:
    with tempfile.NamedTemporaryFile(suffix=".tw") as file:
        Path(file.name).write_text(source)
        return measure(["env", f"TWILL_THREADS={threads}", twill, file.name]).output.split()


def time_chains(twill: str) -> bool:
    rounds = [[words_of(twill, CHAINS, threads) for threads in (1, 2)] for _ in range(ROUNDS)]
    one, two = (min(float(words[0]) for words in runs) for runs in zip(*rounds))
    agree = len({words[1] for runs in rounds for words in runs}) == 1
    print_heading("Work", "One core, s", "Two cores, s", "Speed-up")
    verdict = f"{one / two:.2f}" if agree else "WRONG"
    print_row("Four chains of `mcmc.nuts`", f"{one:.2f}", f"{two:.2f}", verdict)
    return agree and one / two >= LEAST_SPEEDUP


def time_items(twill: str) -> bool:
    print_heading("Call", "µs an item, one core", "Two cores")
    worst = 0.0
    for name, (call, count) in ITEMS.items():
        source = f"{BEST_SECONDS}\nlet (w, many) = list(ones(8), range(10000))\n"
        source += f"print(1e6 * best_seconds(fn() = {call}, 0.2, 0.02) / {count})"
        times = [float(words_of(twill, source, threads)[0]) for threads in (1, 2)]
        print_row(name, *(f"{time:.2f}" for time in times))
        worst = max(worst, *times)
    return worst < MOST_MICROSECONDS


def time_steps(twill: str, mpirun: str) -> bool:
    as_root = ["env", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1"]
    ranks = [mpirun, "--oversubscribe", "-n", "2", twill, str(BENCH / "training.tw"), "--parallel"]
    commands = [
        [*as_root, "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", *ranks],
        [*as_root, "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=lo"]
        + ranks,
        [sys.executable, str(BENCH / "parallel_torch.py")],
    ]
    print_heading("Model", "twill, shared memory, ms", "twill, TCP, ms", "PyTorch, ms", "Speed-up")
    meets_targets = True
    for name, words in MODELS.items():
        runs = [measure([*command, *words.split()]).output.split()[-2:] for command in commands]
        times, losses = ([float(word) for word in column] for column in zip(*runs))
        agree = all(math.isclose(loss, losses[-1], rel_tol=0.01) for loss in losses)
        speedup = times[2] / times[1]
        print_row(name, *(f"{t:.2f}" for t in times), f"{speedup:.2f}" if agree else "WRONG")
        meets_targets &= agree and speedup >= 1
    return meets_targets


def main(twill: str, only: str = "") -> int:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    mpirun = shutil.which("mpirun.openmpi")
    if not mpirun:
        print("Not run, for lack of Open MPI's mpirun.openmpi")
        return NOT_RUN
    tables: dict[str, Callable[[], bool]] = {
        "chains": lambda: time_chains(twill),
        "items": lambda: time_items(twill),
        "steps": lambda: time_steps(twill, mpirun),
    }
    short = 0
    for name, table in tables.items():
        if only in name:
            short += not table()
            print()
    return 1 if short else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:3]))
