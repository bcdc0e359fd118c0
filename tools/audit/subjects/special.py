"""The special functions among the builtins: against SciPy at the edges of their domains, and
against mpmath, element by element, for values and for first and second derivatives in both modes.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from mpmath import mp
from scipy import special

from .. import exact
from ..harness import Audit
from ..inputs import Real

Function = Callable[..., Any]

EDGES = np.array([-np.inf, -2, -1, -0.5, 0, 0.5, 1, 2, np.inf, np.nan])
SLOPE_TOLERANCE = 1e-12

HELPERS = """
fn reverse(f) = grad(fn(x) = sum(f(x)))
fn forward(f) = fn(x) = jvp(f)(x, ones_like(x))[1]
fn near(found, wanted, allowed) = all(equal(found, wanted) or abs(found - wanted) <= allowed)
"""


def evaluate(f: Function, *operands: Any) -> Any:
    with mp.workprec(300):
        return np.array([float(f(*map(mp.mpf, row))) for row in zip(*operands)])


def slope_of(f: Function) -> Function:
    """In the last operand, by a difference over a step that is tiny beside it."""

    def slope(*operands: Any) -> Any:
        *fixed, x = operands
        return mp.diff(lambda t: f(*fixed, t), x, h=abs(x) * mp.mpf(2) ** -120)

    return slope


def check(a: Audit, call: str, f: Function, slope: Function, ulps: int, /, **operands: Any) -> None:
    """The call is a function of the operands, of which x is the last."""
    columns = operands.values()
    wanted = evaluate(f, *columns)
    allowed = ulps * np.abs(np.spacing(wanted))
    a.holds(f"near({call}, wanted, allowed)", wanted=wanted, allowed=allowed, **operands)

    # A second derivative is also allowed what moving x by a few ulp would do to it.
    first, second = evaluate(slope, *columns), evaluate(slope_of(slope), *columns)
    drift = evaluate(lambda *row: row[-1] * slope_of(slope_of(slope))(*row), *columns)
    drift = np.nan_to_num(8 * np.finfo(float).eps * np.abs(drift))
    for inner in "reverse", "forward":
        for outer, wanted in ("", first), ("reverse", second), ("forward", second):
            allowed = SLOPE_TOLERANCE * np.abs(wanted) + np.finfo(float).tiny
            a.holds(
                f"near({outer}({inner}(fn(x) = {call}))(x), wanted, allowed)",
                wanted=wanted,
                allowed=allowed + (drift if outer else 0),
                **operands,
            )


def sizes(a: Audit, low: float, high: float, count: int = 100) -> Any:
    return 10 ** a.rng.uniform(low, high, count)


def both_signs(x: Any) -> Any:
    return np.concatenate([x, -x])


def one_operand(a: Audit) -> None:
    wide = np.concatenate([sizes(a, -2, 2), sizes(a, -30, 300)])
    unit = np.concatenate([a.rng.random(100), sizes(a, -30, 0), 1 - sizes(a, -15, 0)])
    deviates = both_signs(np.concatenate([sizes(a, -3, 1), a.rng.uniform(0, 39, 100)]))
    far_left = np.concatenate([deviates, -sizes(a, 1, 12)])
    tails = np.concatenate([unit, sizes(a, -150, 0)])
    rows: list[tuple[str, Function, Function, Function, int, Any]] = [
        ("asin", np.arcsin, mp.asin, lambda x: (1 - x * x) ** -0.5, 3, both_signs(unit)),
        ("acos", np.arccos, mp.acos, lambda x: -((1 - x * x) ** -0.5), 3, both_signs(unit)),
        ("atan", np.arctan, mp.atan, lambda x: 1 / (1 + x * x), 3, both_signs(wide)),
        ("sinh", np.sinh, mp.sinh, mp.cosh, 3, 18 * deviates),
        ("cosh", np.cosh, mp.cosh, mp.sinh, 3, 18 * deviates),
        ("asinh", np.arcsinh, mp.asinh, lambda x: (1 + x * x) ** -0.5, 3, both_signs(wide)),
        ("acosh", np.arccosh, mp.acosh, lambda x: (x * x - 1) ** -0.5, 3, 1 + 1e-15 + wide),
        ("atanh", np.arctanh, mp.atanh, lambda x: 1 / (1 - x * x), 3, both_signs(unit)),
        ("log10", np.log10, mp.log10, lambda x: 1 / (x * mp.ln10), 3, wide),
        ("erfc", special.erfc, mp.erfc, lambda x: -2 * mp.npdf(x, 0, mp.sqrt(0.5)), 4, deviates),
        ("ndtr", special.ndtr, mp.ncdf, mp.npdf, 4, deviates),
        (
            "log_ndtr",
            special.log_ndtr,
            exact.log_ndtr,
            lambda x: mp.npdf(x) / mp.ncdf(x),
            5,
            far_left,
        ),
        ("ndtri", special.ndtri, exact.ndtri, lambda p: 1 / mp.npdf(exact.ndtri(p)), 4, tails),
        ("digamma", special.digamma, mp.digamma, lambda x: mp.psi(1, x), 3, wide[::4]),
    ]
    for name, in_scipy, f, slope, ulps, x in rows:
        a.compare(f"{name}(x)", in_scipy, x=EDGES)
        a.compare(f"{name}(x)", in_scipy, x=Real(a.rng.random(20) + (name == "acosh")))
        check(a, f"{name}(x)", f, slope, ulps, x=x)


def logaddexp(a: Audit) -> None:
    def f(c: Any, x: Any) -> Any:
        return max(c, x) + mp.log1p(mp.exp(-abs(c - x)))

    def slope(c: Any, x: Any) -> Any:
        return mp.sigmoid(x - c)

    c = sizes(a, -3, 4, 200)
    a.compare("logaddexp(c, x)", np.logaddexp, c=EDGES[:, None], x=EDGES)
    check(a, "logaddexp(c, x)", f, slope, 4, c=c, x=c + both_signs(sizes(a, -3, 2)))
    check(a, "logaddexp(x, c)", f, slope, 4, c=c, x=c + both_signs(sizes(a, -3, 2)))


def incomplete(a: Audit) -> None:
    """Each x is within a few standard deviations of the mean, or far out in a tail."""
    p, q = sizes(a, -3, 7, 600), sizes(a, -3, 7, 600)
    z = np.concatenate([a.rng.normal(0, 1.5, 400), a.rng.uniform(-38, 8, 200)])

    a.compare("gammainc(a, x)", special.gammainc, a=EDGES[:, None], x=EDGES)
    x = p + z * np.sqrt(p)
    x = np.where(x > 0, x, sizes(a, -20, 1, 600))
    check(a, "gammainc(a, x)", exact.gammainc, exact.gamma_density, 16, a=p, x=x)
    a.refuses("grad(fn(a) = gammainc(a, 1))(2)", "in x only")

    edges = np.array(list(product(EDGES, repeat=3))).T
    a.compare("betainc(a, b, x)", special.betainc, a=edges[0], b=edges[1], x=edges[2])
    x = (p + z * np.sqrt(p * q / (p + q + 1))) / (p + q)
    x = np.where(x <= 0, sizes(a, -20, 0, 600), np.where(x < 1, x, 1 - sizes(a, -15, 0, 600)))
    check(a, "betainc(a, b, x)", exact.betainc, exact.beta_density, 64, a=p, b=q, x=x)
    a.refuses("grad(fn(b) = betainc(1, b, 0.5))(2)", "in x only")


def audit(a: Audit) -> None:
    a.define(HELPERS)
    one_operand(a)
    logaddexp(a)
    incomplete(a)
