"""Time nn.attention beside PyTorch's fused kernel: causal, 9 heads of 64 in 3 groups, in f32.

PYTHON_WITH_TORCH bench/attention.py build/twill
"""

from __future__ import annotations

import sys
import timeit
from typing import Any

import torch
from harness import BENCH, let_threads_sleep, measure, print_heading, print_row
from torch.nn.functional import scaled_dot_product_attention


def their_seconds(length: int) -> list[float]:
    operands = [torch.randn(1, heads, length, 64, requires_grad=True) for heads in (9, 3, 3)]

    def total() -> Any:
        return scaled_dot_product_attention(*operands, is_causal=True, enable_gqa=True).sum()

    works = [torch.no_grad()(total), lambda: torch.autograd.grad(total(), operands)]
    return [min(timeit.repeat(work, number=1, repeat=3)) for work in works]


def main() -> None:
    print_heading(
        "Length", "Forward, ms", "PyTorch", "With the gradient, ms", "PyTorch", "Kept for it, MB"
    )
    for length in (512, 2048):
        printed = measure([sys.argv[1], BENCH / "attention.tw", str(length)]).output
        forward, both, kept = map(float, printed.split())
        theirs = their_seconds(length)
        let_threads_sleep()
        times = (f"{1e3 * s:.1f}" for s in (forward, theirs[0], both, theirs[1]))
        print_row(f"{length:,}", *times, f"{kept / 1e6:.1f}")


if __name__ == "__main__":
    main()
