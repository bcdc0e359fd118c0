#!/usr/bin/env python3
"""Derives the constants of the elementary functions. Needs mpmath.

    tools/coefficients.py | clang-format > src/kernel/math/coefficients.h

The constants decide the bits of results, so a change here is a change of interface.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from mpmath import mp

mp.prec = 400
Number = Any
Function = Callable[[Number], Number]

PRECISION = {32: 24, 64: 53}
NODES = 120
REWEIGHTINGS = 12

# Where the variable of a Gaussian tail's polynomial is 0, and where ndtri's polynomials meet.
ERFC_KNEE = 2.5
NDTR_KNEE = 3.5
NDTRI_TAIL_FROM = 6

GAUSS_POINTS = 32


@dataclass
class Fit:
    """A polynomial for `target`, where an error of e costs the result e * weight."""

    name: str
    meaning: str
    target: Function
    weight: Function
    interval: tuple[Number, Number]
    terms: int


def rounded(value: Number, bits: int) -> Number:
    with mp.workprec(PRECISION[bits]):
        return +value


def least_squares(points: list[tuple[Number, Number, Number]], powers: range) -> list[Number]:
    """The coefficients of `powers` that best meet the points (x, y, weight)."""
    moments = [mp.fsum(w * x**k for x, _, w in points) for k in range(2 * powers.stop)]
    gram = mp.matrix([[moments[i + j] for j in powers] for i in powers])
    right = mp.matrix([mp.fsum(w * y * x**i for x, y, w in points) for i in powers])
    return list(mp.lu_solve(gram, right))


def solve(fit: Fit, bits: int) -> tuple[list[Number], Number]:
    """Returns the coefficients, lowest first, and the worst weighted error.

    Lawson's reweighting takes least squares toward the least worst error. The coefficients
    are then rounded one by one, and the later ones make up for each rounding.
    """
    low, high = fit.interval
    xs = [low + (high - low) * (1 + mp.cospi((i + 0.5) / NODES)) / 2 for i in range(NODES)]
    ys = [fit.target(x) for x in xs]
    costs = [abs(fit.weight(x)) for x in xs]

    def errors(coefficients: list[Number]) -> list[Number]:
        return [c * abs(mp.polyval(coefficients[::-1], x) - y) for x, y, c in zip(xs, ys, costs)]

    weights = [cost**2 for cost in costs]
    for _ in range(REWEIGHTINGS):
        trial = errors(least_squares(list(zip(xs, ys, weights)), range(fit.terms)))
        weights = [w * e / max(trial) for w, e in zip(weights, trial)]

    chosen: list[Number] = []
    rest = ys
    for power in range(fit.terms):
        best = least_squares(list(zip(xs, rest, weights)), range(power, fit.terms))
        chosen.append(rounded(best[0], bits))
        rest = [y - chosen[-1] * x**power for x, y in zip(xs, rest)]
    return chosen, max(errors(chosen))


def odd_fit(name: str, function: Function, limit: Number, terms: int) -> Fit:
    return Fit(
        name,
        f"{name.lower()}(r) = r + r^3 P(r^2)",
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
        (0, limit**2),
        terms,
    )


def common_fits(bits: int) -> list[Fit]:
    def by_type(single: Number, double: Number) -> Number:
        return single if bits == 32 else double

    half_ln2 = mp.ln2 / 2 * 1.0001
    eighth_turn = mp.pi / 4 + by_type(0.006, 1e-6)
    widest_ratio = (mp.sqrt(2) - 1) / (mp.sqrt(2) + 1)
    return [
        Fit(
            "EXP",
            "exp(r) = 1 + r + r^2 P(r)",
            lambda r: (mp.expm1(r) - r) / r**2,
            lambda r: r**2 / mp.exp(r),
            (-half_ln2, half_ln2),
            by_type(5, 10),
        ),
        Fit(
            "EXPM1",
            "expm1(r) = r + r^2 P(r)",
            lambda r: (mp.expm1(r) - r) / r**2,
            lambda r: r**2 / mp.expm1(r),
            (-half_ln2, half_ln2),
            by_type(6, 11),
        ),
        odd_fit("TANH", mp.tanh, half_ln2 / 2, by_type(3, 6)),
        Fit(
            "LOG",
            "log((1 + s) / (1 - s)) = 2 s + s^3 P(s^2)",
            lambda z: (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z,
            lambda z: z / 2,
            (0, widest_ratio**2),
            by_type(3, 7),
        ),
        odd_fit("SIN", mp.sin, eighth_turn, by_type(3, 6)),
        Fit(
            "COS",
            "cos(r) = 1 + r^2 P(r^2)",
            lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
            lambda z: z / mp.cos(mp.sqrt(z)),
            (0, eighth_turn**2),
            by_type(4, 7),
        ),
        Fit(
            "ERF",
            "erf(x) = x + x P(x^2), up to 1",
            lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
            lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
            (0, 1),
            by_type(7, 13),
        ),
        Fit(
            "ERF_BEYOND_ONE",
            "erf(1 + t) = 1 - exp(P(t))",
            lambda t: mp.log(mp.erfc(1 + t)),
            lambda t: mp.erfc(1 + t),
            (0, by_type(3, 5)),
            by_type(7, 18),
        ),
    ]


def tail_fit(name: str, meaning: str, divisor: Function, knee: float, terms: int) -> Fit:
    """divisor(x) = divisor(0) + x P(t), where t maps all x >= 0 to the span from -1 to 1."""

    def x_of(t: Number) -> Number:
        return knee * (1 + t) / (1 - t)

    return Fit(
        name,
        f"{meaning}, with t = (x - {name}_KNEE) / (x + {name}_KNEE)",
        lambda t: (divisor(x_of(t)) - divisor(0)) / x_of(t),
        lambda t: x_of(t) / divisor(x_of(t)),
        (-1, 1),
        terms,
    )


def quantile_at(w: Number) -> Number:
    """The y > 0 for which -log(4 p (1 - p)) is w, where p = ndtr(y)."""
    return mp.findroot(lambda y: mp.log(4 * mp.ncdf(y) * mp.ncdf(-y)) + w, mp.sqrt(2 * w))


def normal_fits(bits: int) -> list[Fit]:
    middle = mp.mpf(NDTRI_TAIL_FROM) / 2

    def centre(t: Number) -> Number:
        return 2 * quantile_at(middle + t) / mp.sqrt(-mp.expm1(-middle - t))

    def far(u: Number) -> Number:
        return u * quantile_at(u**-2)

    return [
        tail_fit(
            "ERFC",
            "erfc(x) = exp(-x^2) / (1 + x P(t))",
            lambda x: mp.exp(-x * x) / mp.erfc(x),
            ERFC_KNEE,
            13 if bits == 32 else 29,
        ),
        tail_fit(
            "NDTR",
            "ndtr(-x) = exp(-x^2 / 2) / (2 + x P(t))",
            lambda x: mp.exp(-x * x / 2) / mp.ncdf(-x),
            NDTR_KNEE,
            13 if bits == 32 else 29,
        ),
        Fit(
            "NDTRI",
            "ndtri(p) = (p - 1/2) P(w - NDTRI_TAIL_FROM / 2), with w = -log(4 p (1 - p))",
            centre,
            lambda t: 1 / centre(t),
            (-middle, middle),
            11 if bits == 32 else 24,
        ),
        Fit(
            "NDTRI_TAIL",
            "|ndtri(p)| = sqrt(w) P(1 / sqrt(w)), to a third of the precision",
            far,
            lambda u: 1 / far(u),
            (1 / mp.sqrt(105 if bits == 32 else 745), 1 / mp.sqrt(NDTRI_TAIL_FROM)),
            4 if bits == 32 else 8,
        ),
    ]


def stirling_rest(x: Number) -> Number:
    return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2


def double_fits() -> list[Fit]:
    return [
        Fit(
            "LOG_NEAR_ONE",
            "log(1 + r) = r - r^2 / 2 + r^3 P(r)",
            lambda r: (mp.log1p(r) - r + r**2 / 2) / r**3,
            lambda r: r**2,
            (-mp.sqrt(2) / 256, mp.sqrt(2) / 256),
            6,
        ),
        odd_fit("ATAN", mp.atan, mp.mpf(0.5), 13),
        Fit(
            "LGAMMA",
            "lgamma(2 + t) = DIGAMMA_OF_TWO t + t^2 P(t)",
            lambda t: (mp.loggamma(2 + t) / t - mp.digamma(2)) / t,
            lambda t: t,
            (-0.5, 0.5),
            20,
        ),
        Fit(
            "STIRLING",
            "lgamma(x) = (x - 1/2) (log(x) - 1) + STIRLING_CONSTANT + P(1 / x^2) / x",
            lambda z: stirling_rest(1 / mp.sqrt(z)) / mp.sqrt(z),
            mp.sqrt,
            (0, mp.mpf(1) / 64),
            7,
        ),
    ]


def literal(value: Number, bits: int) -> str:
    digits, exponent = float(rounded(value, bits)).hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}{'F' if bits == 32 else ''}"


def braces(values: Iterable[Number], bits: int) -> str:
    return "{" + ", ".join(literal(value, bits) for value in values) + "}"


def print_array(name: str, values: Iterable[Number], bits: int) -> None:
    print(f"static CONSTANT Real {name}[] = {braces(values, bits)};")


def parts(value: Number, count: int, bits: int) -> list[Number]:
    """Floats of falling size that add up to the value."""
    if count == 0:
        return []
    first = rounded(value, bits)
    return [first, *parts(value - first, count - 1, bits)]


def short_parts(value: Number) -> list[Number]:
    first = mp.nint(value * 2**42) / 2**42
    return [first, value - first]


def print_fits(fits: list[Fit], bits: int) -> None:
    for fit in fits:
        coefficients, error = solve(fit, bits)
        print(f"\n/* {fit.meaning}; error 2^{float(mp.log(error, 2)):.1f} */")
        print_array(f"{fit.name}_TERMS", coefficients, bits)


def print_common(bits: int) -> None:
    constants = {
        "LOG2_E": 1 / mp.ln2,
        "LOG10_E": 1 / mp.ln10,
        "TWO_OVER_PI": 2 / mp.pi,
        "SQRT_HALF": mp.sqrt(0.5),
        "NORMAL_PEAK": mp.npdf(0),
        "ERFC_KNEE": ERFC_KNEE,
        "NDTR_KNEE": NDTR_KNEE,
        "NDTRI_TAIL_FROM": NDTRI_TAIL_FROM,
    }
    for name, value in constants.items():
        print(f"static CONSTANT Real {name} = {literal(value, bits)};")
    print_array("LN2", parts(mp.ln2, 2, bits), bits)
    print_array("LOG10_OF_2", parts(mp.log10(2), 2, bits), bits)
    print_array("HALF_PI", parts(mp.pi / 2, 3, bits), bits)
    print_fits(common_fits(bits) + normal_fits(bits), bits)


def print_gauss_rule() -> None:
    nodes, weights = mp.gauss_quadrature(GAUSS_POINTS, "legendre01")
    rows = (braces(row, 64) for row in zip(nodes, weights))
    print("\n/* The nodes and weights of Gauss-Legendre quadrature from 0 to 1. */")
    print(f"static CONSTANT Real GAUSS_RULE[][2] = {{{', '.join(rows)}}};")


def print_double_only() -> None:
    print_fits(double_fits(), 64)
    print()
    print_array("DIGAMMA_OF_TWO", parts(mp.digamma(2), 2, 64), 64)
    print_array("STIRLING_CONSTANT", parts((mp.log(2 * mp.pi) - 1) / 2, 2, 64), 64)
    print("\n/* B(2k) / (2k)! from k = 1, where B is Bernoulli's number. */")
    print_array("BERNOULLI", (mp.bernoulli(k) / mp.factorial(k) for k in range(2, 22, 2)), 64)
    print_gauss_rule()
    print("\n/* log(2), and log(128 / j) from j = FIRST_LOG_STEP. The first parts are multiples")
    print(" * of 2^-42, so that an exponent times the one, plus the other, is exact. */")
    steps = range(91, 182)
    print(f"enum {{ FIRST_LOG_STEP = {steps.start} }};")
    print_array("SHORT_LN2", short_parts(mp.ln2), 64)
    rows = (braces(short_parts(mp.log(mp.mpf(128) / j)), 64) for j in steps)
    print(f"static CONSTANT Real LOG_STEPS[][2] = {{{', '.join(rows)}}};")


def print_angle_constants() -> None:
    count = 21
    with mp.workprec(64 * count + 64):
        whole = int(mp.ldexp(2 / mp.pi, 64 * (count - 1)))
    words = (f"0x{(whole >> 64 * i) % 2**64:016x}" for i in reversed(range(count)))
    print("/* 2 / pi in binary. The point follows the first word. */")
    print(f"static CONSTANT uint64_t TWO_OVER_PI_BITS[] = {{{', '.join(words)}}};")
    print(f"static CONSTANT double WIDE_HALF_PI[] = {braces(parts(mp.pi / 2, 2, 64), 64)};")


def main() -> None:
    print("/* coefficients.h: the constants of the elementary functions.")
    print(" *")
    print(" * Written by tools/coefficients.py. NAME_TERMS is a polynomial P, lowest power first.")
    print(" * A constant given as an array is the sum of its parts. */")
    print("#ifndef TWILL_KERNEL_MATH_COEFFICIENTS_H\n#define TWILL_KERNEL_MATH_COEFFICIENTS_H\n")
    print('#include "kernel/simd/simd.h"\n')
    print_angle_constants()
    print("\n#if REAL_BITS == 32\n")
    print_common(32)
    print("\n#else\n")
    print_common(64)
    print_double_only()
    print("\n#endif\n#endif")


if __name__ == "__main__":
    main()
