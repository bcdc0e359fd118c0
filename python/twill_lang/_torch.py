"""A twill function as a PyTorch operation.

The backward pass runs the function again under twill's `vjp`, with the random numbers that it drew
the first time. That pass is itself such an operation, which gives derivatives of any order.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from twill_lang._native import Function, Tensor
from twill_lang._values import Case, Dict, Error

# CALL stands for f's call, with its arguments taken from the lists `free` and `fixed`.
PASSES = """fn(f) = core.list(
  fn(free, fixed) = core.list(core.rng_state(), CALL),
  fn(free, fixed, cotangent, state) {
    let now = core.rng_state()
    core.set_rng_state(state)
    let result_and_gradients = core.vjp(fn(free) = CALL)(free, cotangent)
    core.set_rng_state(now)
    result_and_gradients
  })"""


def map_tree(f: Callable[[Any], Any], tree: Any) -> Any:
    if isinstance(tree, Case):
        return Case(tree.name, *map_tree(f, tree[1:]))
    if isinstance(tree, (list, tuple)):
        return [map_tree(f, item) for item in tree]
    if isinstance(tree, dict):
        items = {key: map_tree(f, item) for key, item in tree.items()}
        return Dict(items) if isinstance(tree, Dict) else items
    return f(tree)


def leaves_of(tree: Any) -> list[Any]:
    leaves: list[Any] = []
    map_tree(leaves.append, tree)
    return leaves


def tensors_of(tree: Any) -> list[Any]:
    return [leaf for leaf in leaves_of(tree) if torch.is_tensor(leaf)]


def with_tensors(tree: Any, tensors: Iterable[Any]) -> Any:
    """The tree with these in place of its own tensors."""
    rest = iter(tensors)
    return map_tree(lambda leaf: next(rest) if torch.is_tensor(leaf) else leaf, tree)


def outline(tree: Any) -> Any:
    """The tree without the contents of its tensors, so that it keeps no graph alive."""
    return map_tree(lambda leaf: torch.empty(0) if torch.is_tensor(leaf) else leaf, tree)


def to_torch(leaf: Any) -> Any:
    if isinstance(leaf, Tensor):
        return torch.from_dlpack(leaf)
    if isinstance(leaf, (np.ndarray, np.generic, float)):
        return torch.from_numpy(np.asarray(leaf))
    return leaf


def is_near(first: Any, second: Any) -> bool:
    """A derivative's rule may reach its value by another algorithm, so the last bits may differ."""
    if first.shape != second.shape or first.dtype != second.dtype:
        return False
    if not first.is_floating_point() or first.numel() == 0:
        return bool(torch.equal(first, second))
    slack = torch.finfo(first.dtype).eps ** 0.75 * float(first.nan_to_num(0, 0, 0).abs().max())
    return bool(torch.allclose(first, second, rtol=0, atol=slack, equal_nan=True))


@dataclass
class Call:
    """One application. The trees are outlines."""

    forward: Function
    backward: TorchFunction
    free: Any  # the arguments that hold a tensor which needs a gradient
    fixed: Any
    is_followed: bool
    result: Any = None
    random_state: Any = None


class Operation(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, call: Call, *inputs: Any) -> tuple[Any, ...]:
        arguments = with_tensors([call.free, call.fixed], (each.detach() for each in inputs))
        call.random_state, result = call.forward(*arguments)
        if isinstance(result, Case) and result.name == "Err":
            raise Error(result.payload)
        result = map_tree(to_torch, result)
        outputs = tensors_of(result)
        ctx.call, call.result = call, outline(result)
        if call.is_followed:
            if any(each.is_complex() for each in (*inputs, *outputs)):
                raise TypeError("torch_function has no gradients through complex tensors")
            ctx.save_for_backward(*inputs)
            ctx.outputs = [each.clone() for each in outputs]
            ctx.mark_non_differentiable(*(each for each in outputs if not each.is_floating_point()))
        return tuple(outputs)

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> tuple[Any, ...]:
        call = ctx.call
        free, fixed = with_tensors([call.free, call.fixed], ctx.saved_tensors)
        cotangent = with_tensors(call.result, cotangents)
        again, gradients = call.backward(free, fixed, cotangent, call.random_state)
        outputs = [each.detach() for each in tensors_of(again)]
        if len(outputs) != len(ctx.outputs) or not all(map(is_near, ctx.outputs, outputs)):
            raise Error(
                "the function gave another result in the backward pass, so its gradient would be"
                " wrong: a variable or a generator that it reads has changed"
            )
        slopes = [*matching(free, gradients), *(None for _ in tensors_of(fixed))]
        wanted = ctx.needs_input_grad[1:]
        return None, *(slope if is_wanted else None for slope, is_wanted in zip(slopes, wanted))


def matching(tree: Any, gradients: Any) -> list[Any]:
    """The gradient for each tensor of the tree."""
    if isinstance(tree, (list, dict, Case)) and tensors_of(tree):
        parts = (each.values() if isinstance(each, dict) else each for each in (tree, gradients))
        return [slope for pair in zip(*parts) for slope in matching(*pair)]
    return [gradients] if torch.is_tensor(tree) else []


class TorchFunction:
    def __init__(self, f: Function) -> None:
        self.f = f
        self.__doc__ = f.__doc__
        self.passes: dict[str, tuple[Function, TorchFunction]] = {}

    def __call__(self, /, *args: Any, **named: Any) -> Any:
        if not all(name.isidentifier() for name in named):
            raise TypeError("the name of an argument must be an identifier")
        lists: dict[str, list[Any]] = {"free": [], "fixed": []}
        words = []
        for name, argument in [*(("", each) for each in args), *named.items()]:
            home = "free" if any(each.requires_grad for each in tensors_of(argument)) else "fixed"
            words.append(f"{name and f'{name} = '}{home}[{len(lists[home])}]")
            lists[home].append(argument)
        free, fixed = lists.values()
        is_followed = bool(free) and torch.is_grad_enabled()
        call = Call(*self.passes_for(", ".join(words)), outline(free), outline(fixed), is_followed)
        outputs = Operation.apply(call, *tensors_of([free, fixed]))
        return with_tensors(call.result, outputs)

    def passes_for(self, arguments: str) -> tuple[Function, TorchFunction]:
        if arguments not in self.passes:
            source = PASSES.replace("CALL", f"f({arguments})")
            forward, backward = self.f.runtime._with_builtins(source)(self.f)
            self.passes[arguments] = forward, TorchFunction(backward)
        return self.passes[arguments]
