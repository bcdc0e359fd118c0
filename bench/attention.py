"""Time nn.attention beside PyTorch's fused kernel: causal, 9 heads of 64 in 3 groups, in f32.

PYTHON_WITH_TORCH bench/attention.py build/twill
"""

from __future__ import annotations

import subprocess
import sys
import timeit
from pathlib import Path
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention

PROGRAM = Path(__file__).resolve().with_suffix(".tw")


def their_seconds(length: int) -> list[float]:
    operands = [torch.randn(1, heads, length, 64, requires_grad=True) for heads in (9, 3, 3)]

    def total() -> Any:
        return scaled_dot_product_attention(*operands, is_causal=True, enable_gqa=True).sum()

    works = [torch.no_grad()(total), lambda: torch.autograd.grad(total(), operands)]
    return [min(timeit.repeat(work, number=1, repeat=3)) for work in works]


def main() -> None:
    print(
        "length, ms forward (twill, PyTorch), ms with the gradient (likewise), MB that twill keeps"
    )
    for length in (512, 2048):
        printed = subprocess.check_output([sys.argv[1], PROGRAM, str(length)])
        forward, both, kept = map(float, printed.split())
        theirs = their_seconds(length)
        times = (f"{1e3 * s:7.1f}" for s in (forward, theirs[0], both, theirs[1]))
        print(f"{length:6}", *times, f"{kept / 1e6:7.1f}")


if __name__ == "__main__":
    main()
