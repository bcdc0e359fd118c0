"""References that are written in PyTorch: their inputs become tensors, and their results arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from .inputs import replace

torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)


def by_torch(f: Callable[..., Any]) -> Callable[..., Any]:
    def reference(*inputs: Any) -> Any:
        try:
            result = f(*replace(list(inputs), np.ndarray, torch.tensor))
        except RuntimeError as refusal:
            raise ValueError(refusal) from refusal
        return replace(result, torch.Tensor, lambda x: x.detach().numpy())

    return reference


def slope_by_torch(f: Callable[..., Any]) -> Callable[..., Any]:
    """The gradient of the sum of f, in its first argument."""
    return by_torch(torch.func.grad(lambda *inputs: f(*inputs).sum()))


# Derivatives of a function of a list of tensors, in twill and in PyTorch.
DERIVATIVES = """
fn energy(f) = fn(p) = sum(square(f(p)))
fn derivatives(f, p, t) = [grad(energy(f))(p), jvp(f)(p, t)[1], jvp(grad(energy(f)))(p, t)[1]]
"""


def derivatives(f: Callable[..., Any], p: list[Any], t: list[Any]) -> Any:
    def energy(*operands: Any) -> Any:
        return f(*operands).square().sum()

    slope = torch.func.grad(energy, tuple(range(len(p))))
    first, second = torch.func.jvp(slope, tuple(p), tuple(t))[:2]
    return [list(first), torch.func.jvp(f, tuple(p), tuple(t))[1], list(second)]
