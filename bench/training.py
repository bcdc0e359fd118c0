"""Time whole training steps in f32 beside PyTorch, and compare their losses and peak memory.

training.tw and training_torch.py hold the two sides. Each runs in a process of its own. PyTorch
runs both eagerly and under torch.compile, which needs a C++ compiler, and whose first step does not
count. Memory is compared with the eager run, which takes less.
"""

from __future__ import annotations

import argparse
import math
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import BENCH, measure, print_heading, print_row

# The steps to take, the model, and its sizes in the order that training.tw gives.
MODELS = {
    "transformer, 4 layers of 256, 8 x 128 tokens": "6 transformer 8 128 4096 256 4 4",
    "transformer, 2 layers of 48, 16 x 16 tokens": "100 transformer 16 16 32 48 4 2",
    "CNN, 4 layers of 32 to 128, 64 images of 32 x 32": "6 cnn 64 32 32",
}


class Run(NamedTuple):
    milliseconds: float
    loss: float
    peak_bytes: int


def train(command: list[str], words: str) -> Run:
    finished = measure([*command, *words.split()])
    milliseconds, loss = map(float, finished.output.split())
    return Run(milliseconds, loss, finished.peak_bytes)


def compiling_environment(cache: str) -> list[str]:
    """Keeps torch.compile at its best. It would reuse kernels that were built for other settings,
    and it silently uses no vectors unless it finds SLEEF, which conda-forge keeps apart."""
    sleef = Path(sys.prefix, "lib", "libsleef.so")
    return ["env", f"TORCHINDUCTOR_CACHE_DIR={cache}"] + [f"LD_PRELOAD={sleef}"] * sleef.exists()


def main(cache: str) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill", help="the binary to time")
    parser.add_argument("-k", default="", help="only the models whose name contains this")
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    twill = [args.twill, "run", str(BENCH / "training.tw")]
    torch = [sys.executable, str(BENCH / "training_torch.py")]
    commands = (twill, torch, [*compiling_environment(cache), *torch, "--compile"])
    idle_bytes = measure(torch).peak_bytes

    memory = ("twill, MiB", "PyTorch, MiB", "PyTorch less its imports, MiB")
    print_heading("Model", "twill, ms", "PyTorch, ms", "torch.compile, ms", "Speed-up", *memory)
    short = 0
    for name, words in MODELS.items():
        if args.k not in name:
            continue
        rounds = [[train(command, words) for command in commands] for _ in range(args.rounds)]
        ours, theirs, compiled = (min(runs) for runs in zip(*rounds))
        speedup = min(theirs, compiled).milliseconds / ours.milliseconds
        faults = [
            "slower" * (speedup < 1),
            "larger" * (ours.peak_bytes > theirs.peak_bytes - idle_bytes),
            *(
                f"WRONG {ours.loss} for {peer.loss}"
                for peer in (theirs, compiled)
                if not math.isclose(ours.loss, peer.loss, rel_tol=0.01)
            ),
        ]
        short += any(faults)
        times = (f"{run.milliseconds:.2f}" for run in (ours, theirs, compiled))
        peaks = (ours.peak_bytes, theirs.peak_bytes, theirs.peak_bytes - idle_bytes)
        verdict = " ".join(filter(None, [f"{speedup:.2f}", *faults]))
        print_row(name, *times, verdict, *(peak >> 20 for peak in peaks))
    return 1 if short else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(folder))
