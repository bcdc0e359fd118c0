"""Call twill from Python.

>>> import numpy, twill_lang
>>> model = twill_lang.run("fn cost(w) = sum(square(w - 1))")
>>> twill_lang.grad(model.cost)(numpy.array([0.0, 3.0]))
array([-2.,  4.])
"""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from twill_lang._native import Function, Module, Tensor, Value, version
from twill_lang._runtime import Runtime
from twill_lang._values import Case, Dict, Error

__all__ = [
    "Case",
    "Dict",
    "Error",
    "Function",
    "Module",
    "Runtime",
    "Tensor",
    "Value",
    "grad",
    "hold",
    "load",
    "run",
    "torch_function",
    "value_and_grad",
]
__version__ = version


def load(path: str | os.PathLike[str], *, check: bool = True) -> Module:
    """Check and run a file in a runtime of its own, and give its names as attributes."""
    runtime = Runtime(check=check)
    runtime.load(path)
    return runtime.names


def run(source: str, *, check: bool = True) -> Module:
    """Check and run text in a runtime of its own, and give its names as attributes."""
    runtime = Runtime(check=check)
    runtime.run(source, name="<source>")
    return runtime.names


def hold(module: Module, value: object) -> Value:
    """Convert a value once, for any number of calls of the module's functions."""
    return module.__runtime__.hold(value)


def grad(f: Function) -> Function:
    """twill's `grad`: the function that gives f's gradient for its first argument."""
    return _transformed("grad", f)


def value_and_grad(f: Function) -> Function:
    """The function that gives [value, gradient], as SciPy's `jac=True` wants."""
    return _transformed("value_and_grad", f)


def torch_function(f: Function) -> Callable[..., Any]:
    """f as a PyTorch operation on CPU tensors, with twill's derivatives of any order."""
    from twill_lang._torch import TorchFunction

    return TorchFunction(_require_function(f))


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext twill_lang` adds the `%%twill` cell."""
    from twill_lang._magic import TwillCells

    shell.register_magic_function(TwillCells().run, "cell", "twill")


def _require_function(f: Function) -> Function:
    if not isinstance(f, Function):
        raise TypeError(f"a twill function is needed, not {type(f).__name__}")
    return f


def _transformed(transform: str, f: Function) -> Function:
    result: Function = _require_function(f).runtime.get(f"std/builtins.{transform}")(f)
    return result
