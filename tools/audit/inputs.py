"""The inputs of a comparison: how each kind is varied, and how it is written in twill.

An input is Real, Labels, or else a fixed value: a number, a Bool, a Str, an array, a list or a
dict, which becomes a record. Real and Labels may also lie inside a list or a dict.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

Inputs = dict[str, Any]

SCALES = (1e-9, 1e-4, 1e4, 1e9)

# At 0.001 the squares of f16 values underflow, and at 300 they overflow.
NARROW = (("f32", 1), ("bf16", 1), ("bf16", 40), ("f16", 1), ("f16", 1e-3), ("f16", 300))


@dataclass(frozen=True)
class Real:
    """Measurements of about size 1. They are scaled, narrowed, tied and given a NaN."""

    values: Any
    dtype: str = "f64"


@dataclass(frozen=True)
class Labels:
    """Whole numbers. They are also given as i32, and as a mask if all are 0 or 1."""

    values: Any
    dtype: str = "f64"


@dataclass(frozen=True)
class Variant:
    kind: str
    name: str
    inputs: Inputs
    dtype: str = "f64"


def rounded(values: Any, dtype: str) -> Any:
    """The nearest values that a dtype has, as f64."""
    values = np.asarray(values, dtype=np.float64)
    if dtype == "bf16":
        fraction, exponent = np.frexp(values)
        return np.ldexp(np.round(fraction * 256) / 256, exponent)
    narrow = {"f16": np.float16, "f32": np.float32}.get(dtype, np.float64)
    return values.astype(narrow).astype(np.float64)


def replace(value: Any, kind: type, change: Callable[[Any], Any]) -> Any:
    """A copy of nested lists and dicts, with each part of one kind changed."""
    if isinstance(value, kind):
        return change(value)
    if isinstance(value, dict):
        return {name: replace(part, kind, change) for name, part in value.items()}
    if isinstance(value, list):
        return [replace(part, kind, change) for part in value]
    return value


def with_nan(values: Any) -> Any:
    spoilt = np.array(values, dtype=np.float64)
    spoilt.flat[spoilt.size // 2] = np.nan
    return spoilt


def as_mask(labels: Labels) -> Labels:
    return Labels(labels.values, "bool") if np.isin(labels.values, (0, 1)).all() else labels


def variants(inputs: Inputs) -> Iterator[Variant]:
    """The inputs as given, and then each variation of them."""

    def reals(change: Callable[[Any], Any], dtype: str = "f64") -> Any:
        return replace(
            inputs, Real, lambda x: Real(rounded(change(np.array(x.values)), dtype), dtype)
        )

    def scaled(factor: float, dtype: str = "f64") -> Any:
        return reals(lambda x: x * factor, dtype)

    yield Variant("plain", "as given", inputs)
    for scale in SCALES:
        yield Variant("scale", f"times {scale:g}", scaled(scale))
    for dtype, scale in NARROW:
        yield Variant("narrow", f"{dtype} times {scale:g}", scaled(scale, dtype), dtype)
    yield Variant("ties", "with ties", reals(lambda x: np.ceil(2 * x) / 2))
    yield Variant("constant", "all 0.1", reals(lambda x: np.full(x.shape, 0.1)))
    for name in inputs:
        spoilt = replace(inputs[name], Real, lambda x: Real(with_nan(x.values)))
        yield Variant("nan", f"a NaN in {name}", inputs | {name: spoilt})
    yield Variant(
        "labels", "i32 labels", replace(inputs, Labels, lambda x: Labels(x.values, "i32"))
    )
    yield Variant("labels", "a mask of labels", replace(inputs, Labels, as_mask))


def misshapen(inputs: Inputs, names: list[str]) -> Iterator[Variant]:
    """The inputs with one of those named cut short, and with a vector turned into a column."""
    for name in names:
        values = np.asarray(plain(inputs[name]))
        yield Variant("shape", f"{name} one short", inputs | {name: values[:-1]})
        yield Variant("shape", f"{name} of length 1", inputs | {name: values[:1]})
        if values.ndim == 1:
            yield Variant("column", f"{name} as a column", inputs | {name: values[:, None]})


def plain(value: Any) -> Any:
    """An input as the reference takes it: Real is an array of f64, and Labels one of int64."""
    value = replace(value, Real, lambda x: np.array(x.values, dtype=np.float64))
    return replace(value, Labels, lambda x: np.array(x.values, dtype=np.int64))


def number(x: float) -> str:
    return repr(float(x)).removesuffix(".0")


def source(value: Any) -> str:
    """An input as a twill expression."""
    if isinstance(value, (Real, Labels)):
        return f"{source(np.asarray(value.values))}.to({value.dtype})"
    if isinstance(value, np.ndarray):
        elements = ", ".join(map(number, value.flat))
        return f"reshape(tensor([{elements}]), {list(value.shape)})"
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{name}: {source(part)}" for name, part in value.items()) + " }"
    if isinstance(value, list):
        return f"list({', '.join(map(source, value))})"
    if isinstance(value, (bool, str)):
        return json.dumps(value, ensure_ascii=False)
    return number(value)
