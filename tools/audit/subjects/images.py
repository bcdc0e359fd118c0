"""The builtins of images and signals against PyTorch: values, and derivatives to second order."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import torch.nn.functional as F

from ..harness import Audit
from ..inputs import Labels, Real
from ..pytorch import DERIVATIVES, by_torch, derivatives

Function = Callable[..., Any]


def compare(a: Audit, call: str, f: Function, *shapes: Any, skip: str = "") -> None:
    """`call` is in x and perhaps W, which have these shapes."""
    names = "xW"[: len(shapes)]
    point, tangent = ([a.rng.normal(size=shape) for shape in shapes] for _ in range(2))
    operands: dict[str, Any] = dict(zip(names, point))
    if all(x.size for x in point):
        operands = {name: Real(x) for name, x in operands.items()}
    a.compare(call, by_torch(f), skip=skip, **operands)
    of_list = f"fn(p) = (fn({', '.join(names)}) = {call})({'p[0], p[1]'[: 6 * len(names) - 2]})"
    a.compare(
        f"derivatives({of_list}, p, t)", by_torch(partial(derivatives, f)), p=point, t=tangent
    )


def compare_integers(a: Audit, call: str, f: Function, x: Any, W: Any) -> None:
    whole: dict[str, Any] = {
        name: Labels(a.rng.integers(-9, 10, size)) for name, size in (("x", x), ("W", W))
    }
    a.compare(call, by_torch(lambda x, W: f(x.double(), W.double())), **whole)


def convolutions(a: Audit) -> None:
    for round in range(40):
        stride, dilation, channels, filters, rows, columns = a.rng.integers(1, 4, 6).tolist()
        pad, groups = int(a.rng.integers(4)), int(a.rng.choice([1, 2, 3, 17]))
        extra = int(a.rng.integers(max(stride, dilation)))
        batch = [[], [0], [1], [2]][round % 4]
        x = (*batch, groups * channels, 7, 8)
        options = {"stride": stride, "padding": pad, "dilation": dilation, "groups": groups}
        plain = f"(x, W, {stride}, {pad}, {dilation}, {groups})"
        kernel = (groups * filters, channels, rows, columns)
        layers = [
            (f"conv2d{plain}", partial(F.conv2d, **options), x, kernel),
            (f"conv1d{plain}", partial(F.conv1d, **options), x[:-1], kernel[:-1]),
            (
                f"conv_transpose2d(x, W, {stride}, {pad}, {extra}, {dilation}, {groups})",
                partial(F.conv_transpose2d, output_padding=extra, **options),
                x,
                (groups * channels, filters, rows, columns),
            ),
        ]
        for layer in layers:
            compare(a, *layer, skip="scale ties constant nan narrow" if round > 7 else "")
            compare_integers(a, *layer)


def pooling(a: Audit) -> None:
    for k, stride, pad in ((2, 2, 1), (3, 1, 1), (3, 2, 1), (4, 3, 2), (5, 2, 0), (7, 1, 3)):
        for kind, f in (("max", F.max_pool2d), ("avg", F.avg_pool2d)):
            pool = partial(f, kernel_size=k, stride=stride, padding=pad)
            for shape in ((2, 5, 6), (2, 1, 7, 5), (0, 2, 5, 5)):
                compare(a, f"{kind}pool2d(x, {k}, {stride}, {pad})", pool, shape)


def resizing(a: Audit) -> None:
    for size in ([1, 1], [3, 9], [5, 6], [10, 12], [13, 4], [5, 22]):
        for mode in ("bilinear", "nearest"):
            resize = partial(F.interpolate, size=size, mode=mode)
            # PyTorch lets a NaN spread through a weight of 0.
            skip = "nan" if mode == "bilinear" else ""
            for shape in ((2, 2, 5, 6), (1, 1, 1, 26), (0, 2, 5, 5)):
                compare(a, f'resize(x, {size}, mode = "{mode}")', resize, shape, skip=skip)


def audit(a: Audit) -> None:
    a.define(DERIVATIVES)
    convolutions(a)
    pooling(a)
    resizing(a)
