"""training_torch.py's transformer on two ranks, with DistributedDataParallel over Gloo."""

from __future__ import annotations

import os
import sys
import tempfile
from typing import Any

import torch
from torch import distributed, multiprocessing, nn
from training_torch import train, transformer

RANKS = 2


def run_rank(rank: int, store: str, words: list[str]) -> None:
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    distributed.init_process_group("gloo", f"file://{store}", rank=rank, world_size=RANKS)
    steps, _, *sizes = words
    model, loss = transformer(*map(int, sizes))
    model.forward = loss
    wrapped: Any = nn.parallel.DistributedDataParallel(model, gradient_as_bucket_view=True)
    best, last = train(int(steps), model, wrapped)
    if rank == 0:
        print(best, last)
    distributed.destroy_process_group()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        multiprocessing.start_processes(
            run_rank, (f"{folder}/store", sys.argv[1:]), RANKS, start_method="fork"
        )
