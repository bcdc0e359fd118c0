"""std/float against NumPy's f32 and f16, and Python's conversions."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..harness import Audit
from ..inputs import rounded

HELPERS = 'fn got(option) = match option { Some(x) => x, None => abort("not a number") }'

EDGES = (0.1, 2.675, 1 + 2**-11, 1 + 3 * 2**-8, 1 + 2**-24, 65519.99, 65520, 2**-25, np.inf)


def pattern(x: float, dtype: str) -> int:
    if dtype == "f16":
        return int(np.float16(x).view(np.uint16))
    return int(np.float32(rounded(x, dtype)).view(np.uint32)) >> (16 if dtype == "bf16" else 0)


def audit_narrow(a: Audit, x: float, dtype: str) -> None:
    given: dict[str, Any] = {"x": x, "near": float(rounded(x, dtype)), "bits": pattern(x, dtype)}
    for condition in (
        f"float.round_{dtype}(x) == near",
        f"float.f_round(x, float.FMT_{dtype.upper()}) == near",
        f"float.f64_to_{dtype}_bits(x) == bits",
        f"float.f64_of_{dtype}_bits(bits) == near",
        f"got(float.{dtype}_of_str(float.f64_fixed(x, 200))) == near",
        f"got(float.{dtype}_of_str(float.{dtype}_shortest(x))) == near",
    ):
        a.holds(condition, **given)
    if dtype != "bf16":
        shortest = float(str({"f16": np.float16, "f32": np.float32}[dtype](x)))
        written = f"float.f_shortest(x, float.FMT_{dtype.upper()})"
        a.holds(f"got(float.f_of_str({written}, float.FMT_F64)) == y", x=x, y=shortest)


def audit_text(a: Audit, x: float) -> None:
    a.compare("float.f64_fixed(x, 2)", "{:.2f}".format, x=x)
    a.compare("float.f64_fixed(x, -1)", lambda x: np.format_float_positional(x, trim="-"), x=x)
    a.holds(
        "got(float.f64_of_str(s)) == x and got(float.f64_of_str(h)) == x", s=repr(x), h=x.hex(), x=x
    )
    a.holds("got(float.f64_of_str(float.f64_shortest(x))) == x", x=x)
    a.holds("got(float.f64_of_str(float.f64_hex(x))) == x", x=x)
    a.holds("float.format_number(x) == str(x)", x=x)
    narrowed = pattern(float(np.float32(x)), "bf16")
    a.holds("float.f32_bits_to_bf16_bits(b) == narrowed", b=pattern(x, "f32"), narrowed=narrowed)


def audit(a: Audit) -> None:
    a.define(HELPERS)
    scattered = a.rng.normal(size=40) * 10.0 ** a.rng.integers(-9, 10, size=40)
    for x in map(float, (*EDGES, *scattered)):
        for dtype in ("f32", "bf16", "f16"):
            audit_narrow(a, x, dtype)
        if math.isfinite(x):
            audit_text(a, x)
