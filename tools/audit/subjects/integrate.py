"""std/integrate against SciPy, at tighter tolerances than twill's."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import integrate

from ..harness import Audit
from .optimize import differences

# The slope as both languages write it, in y, t and k; y0; k; the last time; whether it is stiff.
EQUATIONS = [
    ("[k[0] * y[0] - y[0] * y[1], y[0] * y[1] - k[1] * y[1]]", [3, 1], [1.5, 2], 10, False),
    (
        "[10 * (y[1] - y[0]), y[0] * (k[0] - y[2]) - y[1], y[0] * y[1] - k[1] * y[2]]",
        [1, 1, 1],
        [28, 2.7],
        3,
        False,
    ),
    ("[y[1], -sin(y[0]) - k[0] * y[1] + k[1] * cos(t)]", [0, 0], [0.2, 0.5], -8, False),
    ("[y[1], 100 * k[0] * (1 - y[0] * y[0]) * y[1] - k[1] * y[0]]", [2, 0], [1, 1], 70, True),
    ("[1e6 * (k[0] * cos(t) - y[0]), k[1] * y[0] * y[0] - y[1]]", [0, 1], [1, 2], 5, True),
]

# The integrand as both languages write it, in x; and the limits.
INTEGRALS = [
    ("sin(x) * exp(-x / 9)", 0, 60),
    ("1 / (1 + 25 * x * x)", 1, -1),
    ("log(x) / sqrt(x)", 0, 1),
    ("1 / sqrt(x * (3 - x))", 0, 3),
    ("abs(x - 0.3)", 0, 1),
    ("exp(-x) * log(x)", 0, np.inf),
    ("1 / (x * sqrt(x))", 2, np.inf),
    ("exp(x) * cos(x)", -np.inf, 1),
    ("1 / (1 + x * x)", -np.inf, np.inf),
]


def in_python(parameters: str, formula: str) -> Callable[..., Any]:
    function: Callable[..., Any] = eval(f"lambda {parameters}: {formula}", vars(np).copy())
    return function


def solution(slope: str, method: str, y0: Any, ts: Any, k: Any) -> Any:
    rate = partial(in_python("t, y, k", slope), k=k)
    return integrate.solve_ivp(rate, ts[[0, -1]], y0, method, ts, rtol=1e-11, atol=1e-13).y.T


def sensitivity(slope: str, method: str, y0: Any, ts: Any, k: Any) -> Any:
    return differences(lambda k: solution(slope, method, y0, ts, k)[-1], k)


def integral(formula: str, low: float, high: float) -> Any:
    return integrate.quad(in_python("x", formula), low, high, epsabs=0, epsrel=1e-11, limit=500)[0]


def audit(a: Audit) -> None:
    for slope, y0, k, end, is_stiff in EQUATIONS:
        call = f"integrate.odeint(fn(y, t) = {slope}, y0, ts, stiff = {str(is_stiff).lower()})"
        method = "LSODA" if is_stiff else "DOP853"
        inputs: dict[str, Any] = {
            "y0": np.array(y0, float),
            "ts": np.linspace(0, end, 14),
            "k": np.array(k, float),
        }
        a.compare(call, partial(solution, slope, method), **inputs, tolerance=1e-6)
        for derivative in (
            f"jacobian(fn(k) = {call}[-1])(k)",
            f"transpose(vmap(fn(way) = jvp(fn(k) = {call}[-1])(k, way)[1])(eye(2)))",
        ):
            a.compare(derivative, partial(sensitivity, slope, method), **inputs, tolerance=2e-5)
    a.refuses("integrate.odeint(fn(y, t) = 1e9 * (cos(t) - y), 0, [0, 1])", "stiff")

    for formula, low, high in INTEGRALS:
        call = f"integrate.quad(fn(x) = {formula}, {low}, {high})"
        a.compare(call, partial(integral, formula, low, high), tolerance=1e-9)
    a.refuses("integrate.quad(fn(x) = 1 / x, 0, 1)", "converge")
