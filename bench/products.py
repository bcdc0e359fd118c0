"""Time single products, convolutions, transposes and sorts beside PyTorch and NumPy.

A product is also given as a share of the peak that peak.c measures in the same rounds.
"""

from __future__ import annotations

import argparse
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from harness import BEST_SECONDS, best_seconds, let_threads_sleep, print_heading, print_row

for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they hold a current NumPy back
    os.environ.pop(name, None)

import numpy  # noqa: E402
import torch  # noqa: E402
from torch.nn import functional  # noqa: E402

BUDGET_S, BATCH_S = 0.06, 0.001
DTYPES = {"f64": torch.float64, "f32": torch.float32, "bf16": torch.bfloat16, "f16": torch.float16}
Shape = Sequence[int]
Function = Callable[..., Any]

WAVE = "fn wave(sizes) = sin(reshape(arange(0, prod(tensor(sizes)), 1), sizes))\n"

# A transpose, or the rounding of a narrow product, waits until an element is read.
COMPUTE = "fn compute(tree) { for leaf in leaves(tree) { reshape(leaf, -1)[0] } }\n"


class Case(NamedTuple):
    dtype: str
    shapes: Sequence[Shape]  # of a, and perhaps of b
    twill: str
    torch: Function
    numpy: Function | None = None
    multiplications: int = 0

    @property
    def name(self) -> str:
        sizes = ", ".join("x".join(map(str, shape)) for shape in self.shapes)
        return f"`{self.twill}` {sizes} {self.dtype}"


def product(dtype: str, twill: str, shapes: Sequence[Shape], work: Function, count: int) -> Case:
    return Case(dtype, shapes, twill, work, work if dtype in ("f32", "f64") else None, count)


def matmul(dtype: str, m: int, k: int, n: int, batch: Shape = ()) -> Case:
    shapes = [(*batch, m, k), (*batch, k, n)]
    return product(dtype, "a @ b", shapes, lambda a, b: a @ b, math.prod(batch) * m * k * n)


def linear(dtype: str, m: int, k: int, n: int) -> Case:
    return product(dtype, "linear(a, b)", [(m, k), (n, k)], lambda a, b: a @ b.T, m * k * n)


def gram(dtype: str, m: int, k: int, n: int) -> Case:
    return product(dtype, "transpose(a) @ b", [(k, m), (k, n)], lambda a, b: a.T @ b, m * k * n)


def gradients(f: Function) -> Function:
    def work(*operands: Any) -> Any:
        leaves = [x.detach().requires_grad_() for x in operands]
        return torch.autograd.grad(f(*leaves).sum(), leaves)

    return work


def conv(dtype: str, x: Shape, w: Shape, stride: int = 1, with_gradients: bool = False) -> Case:
    pad = w[-1] // 2
    twill = f"conv2d(a, b, {stride}, {pad})"
    work: Function = partial(functional.conv2d, stride=stride, padding=pad)
    count = x[0] * math.ceil(x[2] / stride) * math.ceil(x[3] / stride) * math.prod(w)
    if with_gradients:
        twill, work, count = f"grads(fn(a, b) = sum({twill}))(a, b)", gradients(work), 3 * count
    return Case(dtype, [x, w], twill, work, None, count)


def layer(name: str, x: Shape, w: Shape, **options: int) -> list[Case]:
    """Any kind of convolution, alone and with its gradients."""
    twill = f"{name}(a, b, {', '.join(f'{key} = {value}' for key, value in options.items())})"
    named = {key.replace("pad", "padding"): value for key, value in options.items()}
    work = partial(getattr(functional, name), **named)
    return [
        Case("f32", [x, w], twill, work),
        Case("f32", [x, w], f"grads(fn(a, b) = sum({twill}))(a, b)", gradients(work)),
    ]


def pool(kind: str, x: Shape, k: int, stride: int) -> Case:
    twill = f"grad(fn(a) = sum({kind}pool2d(a, {k}, {stride})))(a)"
    work = partial(getattr(functional, f"{kind}_pool2d"), kernel_size=k, stride=stride)
    return Case("f32", [x], twill, gradients(work))


def transpose(dtype: str, *shape: int) -> Case:
    return Case(dtype, [shape], "transpose(a)", lambda a: a.T.contiguous(), lambda a: a.T.copy())


def sort(dtype: str, function: str, *shape: int) -> Case:
    """twill's sorts are stable. That shows in positions but not in values, for which the peers
    may therefore use their fastest."""
    stable = function == "argsort"
    in_torch, in_numpy = (partial(getattr(p, function), stable=stable) for p in (torch, numpy))
    return Case(dtype, [shape], f"{function}(a)", in_torch, in_numpy)


CASES = [
    matmul("f32", 2048, 2048, 2048),
    matmul("f64", 1024, 1024, 1024),
    matmul("f32", 256, 256, 256),
    matmul("f64", 64, 64, 64),
    linear("f32", 1024, 768, 3072),
    linear("bf16", 256, 512, 512),
    gram("f32", 768, 1024, 768),
    gram("f64", 32, 100000, 32),
    matmul("f32", 100000, 32, 32),
    matmul("f32", 128, 64, 128, batch=[96]),
    linear("f32", 16, 4096, 4096),
    linear("f32", 1, 4096, 8192),
    matmul("f32", 1, 4096, 8192),
    matmul("bf16", 1, 4096, 8192),
    conv("f32", (32, 64, 28, 28), (64, 64, 3, 3)),
    conv("f32", (32, 64, 28, 28), (64, 64, 3, 3), with_gradients=True),
    conv("f32", (64, 1, 28, 28), (8, 1, 5, 5), with_gradients=True),
    *layer("conv2d", (16, 128, 28, 28), (128, 32, 3, 3), pad=1, groups=4),
    *layer("conv2d", (16, 256, 28, 28), (256, 8, 3, 3), pad=1, groups=32),
    *layer("conv2d", (16, 144, 56, 56), (144, 1, 3, 3), pad=1, groups=144),
    *layer("conv2d", (16, 384, 14, 14), (384, 1, 7, 7), pad=3, groups=384),
    *layer("conv2d", (16, 64, 28, 28), (64, 64, 3, 3), pad=2, dilation=2),
    *layer("conv1d", (16, 64, 1024), (64, 64, 5), pad=2),
    *layer("conv_transpose2d", (16, 128, 16, 16), (128, 64, 4, 4), stride=2, pad=1),
    pool("max", (64, 64, 32, 32), 2, 2),
    pool("avg", (64, 64, 32, 32), 2, 2),
    transpose("f32", 4096, 4096),
    sort("f64", "sort", 1000000),
    sort("f32", "argsort", 1000, 1000),
]


def best_time(work: Callable[[], Any]) -> float:
    work()
    best = best_seconds(work, BUDGET_S, BATCH_S)
    let_threads_sleep()
    return best


def time_twill(twill: str, case: Case) -> float:
    operands = "".join(
        f"let {name} = wave({list(shape)}).to({case.dtype})\n"
        for name, shape in zip("ab", case.shapes)
    )
    with tempfile.NamedTemporaryFile("w", suffix=".tw") as file:
        file.write(f"{BEST_SECONDS}{WAVE}{COMPUTE}{operands}")
        file.write(f"fn work() = compute({case.twill})\nwork()\n")
        file.write(f"print(best_seconds(work, {BUDGET_S}, {BATCH_S}) * 1e9)")
        file.flush()
        return float(subprocess.check_output([twill, "run", file.name])) / 1e9


def time_case(twill: str, case: Case, rounds: int) -> list[float]:
    """The best seconds of twill, PyTorch and perhaps NumPy."""
    tensors = [
        torch.arange(math.prod(shape), dtype=torch.float64)
        .sin()
        .reshape(shape)
        .to(DTYPES[case.dtype])
        for shape in case.shapes
    ]
    peers = [partial(case.torch, *tensors)]
    if case.numpy:
        peers.append(partial(case.numpy, *(tensor.numpy().copy() for tensor in tensors)))
    times = [[time_twill(twill, case), *map(best_time, peers)] for _ in range(rounds)]
    return [min(column) for column in zip(*times)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill", help="the binary to time, with bench/peak built beside it")
    parser.add_argument("-k", default="", help="only the cases whose name contains this")
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()

    def measure_peak() -> float:
        return float(subprocess.check_output([Path(args.twill).parent / "bench" / "peak"]))

    peak = measure_peak()
    results = [(c, time_case(args.twill, c, args.rounds)) for c in CASES if args.k in c.name]
    peak = max(peak, measure_peak())

    print_heading("Operation, ms", "twill", "PyTorch", "NumPy", "Speed-up", "Share of peak")
    for case, (ours, *theirs) in results:
        cells = [f"{seconds * 1e3:.3f}" for seconds in (ours, *theirs)] + [""] * (not case.numpy)
        own_peak = peak * 1e9 / (2 if case.dtype == "f64" else 1)
        share = f"{2 * case.multiplications / ours / own_peak:.0%}" * (case.multiplications > 0)
        print_row(case.name, *cells, f"{min(theirs) / ours:.2f}", share)
    print(f"\nThe peak is {peak:.0f} GFLOP/s in f32 and {peak / 2:.0f} in f64.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
