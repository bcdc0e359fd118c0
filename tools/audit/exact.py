"""References in mpmath for the functions that it lacks, or is too slow at for large parameters.

They use other formulas than twill's: the plain continued fractions, at a precision that outlasts
their cancellation. Each takes mpmath's numbers.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mpmath import mp

Number = Any


def log_ndtr(x: Number) -> Number:
    return mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x))


def ndtri(p: Number) -> Number:
    if p > 0.5:
        return -ndtri(1 - p)
    return mp.findroot(lambda y: log_ndtr(y) - mp.log(p), -mp.sqrt(-2 * mp.log(p)))


def fraction(term: Callable[[int], Number]) -> Number:
    """1 / (1 + term(1) / (1 + term(2) / ...)), to half of the working precision."""
    depth, last = 32, mp.inf
    while True:
        value = mp.one
        for k in range(depth, 0, -1):
            value = 1 + term(k) / value
        if abs(last / value - 1) < mp.sqrt(mp.eps):
            return 1 / value
        depth, last = 2 * depth, value


def gamma_density(a: Number, x: Number) -> Number:
    return mp.exp((a - 1) * mp.log(x) - x - mp.loggamma(a))


def gammainc(a: Number, x: Number) -> Number:
    if x > a + 5:
        return 1 - gamma_density(a, x) * fraction(lambda k: (k // 2 + k % 2 * (1 - a)) / x)

    def term(k: int) -> Number:
        return (-a - k // 2 if k % 2 else k // 2) * x / ((a + k - 1) * (a + k))

    return gamma_density(a, x) * x / a * fraction(term)


def beta_density(a: Number, b: Number, x: Number) -> Number:
    return x ** (a - 1) * (1 - x) ** (b - 1) / mp.beta(a, b)


def betainc(a: Number, b: Number, x: Number) -> Number:
    if x > (a + 1) / (a + b + 2):
        return 1 - betainc(b, a, 1 - x)

    def term(k: int) -> Number:
        m = k // 2
        return (-(a + m) * (a + b + m) if k % 2 else m * (b - m)) * x / ((a + k - 1) * (a + k))

    return beta_density(a, b, x) * x * (1 - x) / a * fraction(term)
