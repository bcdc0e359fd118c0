"""std/distributions against SciPy, and against mpmath where SciPy loses digits."""

from __future__ import annotations

from typing import Any

import mpmath
import numpy as np
from scipy import stats

from ..harness import Audit

LEVELS = np.array([0, 1e-30, 1e-17, 1e-6, 0.025, 0.3, 0.5, 0.501, 0.7, 0.975, 1 - 1e-12, 1])
ANYWHERE = [-np.inf, -1, 0, 0.5, 1, 2, np.nan]

CONTINUOUS = {
    "normal(1, 2)": stats.norm(1, 2),
    "uniform(-1, 4)": stats.uniform(-1, 5),
    "lognormal(0.5, 0.25)": stats.lognorm(0.25, scale=np.exp(0.5)),
    "exponential(3)": stats.expon(scale=3),
    "student_t(5, 1, 2)": stats.t(5, 1, 2),
    **{f"student_t({df})": stats.t(df) for df in (1, 2.5, 30, 1e4, 1e8, 1e12)},
    **{f"chi2({df})": stats.chi2(df) for df in (1, 2, 7)},
    **{f"gamma({a}, 2)": stats.gamma(a, scale=2) for a in (0.01, 0.4, 1, 2.5, 99, 3000)},
    **{
        f"beta({a}, {b})": stats.beta(a, b)
        for a, b in ((0.5, 0.5), (1, 1), (2, 5), (0.4, 300), (300, 2), (500, 2000))
    },
}

COUNTS = {
    "bernoulli(0.31)": stats.bernoulli(0.31),
    **{f"poisson({rate})": stats.poisson(rate) for rate in (1e-9, 3.5, 800)},
    **{f"binomial({n}, {p})": stats.binom(n, p) for n in (6, 3000) for p in (1e-9, 0.31, 0.999)},
}


def compare_each(a: Audit, call: str, reference: Any, x: Any, floor: float = 0) -> None:
    """Each element is judged relative to its own size."""
    a.compare(f"arr_of_tensor({call})", lambda x: list(reference(x)), x=x, floor=floor)


def audit_law(a: Audit, written: str, law: Any, is_count: bool) -> None:
    d = f"distributions.{written}"
    levels = LEVELS[1:] if is_count else LEVELS  # For a count, SciPy's quantile at 0 is -1.
    quantiles = law.ppf(levels)
    x = np.array([*quantiles[np.isfinite(quantiles)], *ANYWHERE])
    logpdf, pdf = (law.logpmf, law.pmf) if is_count else (law.logpdf, law.pdf)
    compare_each(a, f"distributions.logpdf({d}, x)", logpdf, x, floor=1)
    compare_each(a, f"distributions.pdf({d}, x)", pdf, quantiles[3:-2])
    compare_each(a, f"distributions.cdf({d}, x)", law.cdf, x)
    compare_each(a, f"distributions.sf({d}, x)", law.sf, x, floor=1e-5 * written.count("uniform"))
    compare_each(a, f"distributions.ppf({d}, x)", law.ppf, np.array([*levels, -1, 2, np.nan]))

    # Kolmogorov's distance of 20,000 draws, which exceeds this once in 100,000 tries
    draws = f"distributions.sample({d}, [20000, 1], rng = rng(1))"
    points = law.ppf(np.linspace(0.02, 0.98, 25))
    a.holds(f"max(abs(mean({draws} <= x, 0) - p)) < 0.0175", x=points, p=law.cdf(points))
    if not is_count:
        x = quantiles[4:-2]
        compare_each(a, f"grad(fn(x) = sum(distributions.cdf({d}, x)))(x)", law.pdf, x)
        slope = f"grad(fn(x) = sum(distributions.ppf({d}, x)))(x)"
        compare_each(a, slope, lambda p: 1 / law.pdf(law.ppf(p)), LEVELS[4:-2])


def audit_large_parameters(a: Audit) -> None:
    with mpmath.workdps(50):
        n, x, log, lgamma = mpmath.mpf(10**12), 10**12 + 10**6, mpmath.log, mpmath.loggamma
        wanted = {
            f"poisson(1e12), {x}": x * log(n) - n - lgamma(x + 1),
            f"gamma(1e12), {x}": (n - 1) * log(x) - x - lgamma(n),
            "beta(1e12, 1e12), 0.5": (2 * n - 2) * log(0.5) + lgamma(2 * n) - 2 * lgamma(n),
            "binomial(2e12, 0.5), 1e12": 2 * n * log(0.5) + lgamma(2 * n + 1) - 2 * lgamma(n + 1),
        }
    for arguments, value in wanted.items():
        a.compare(f"distributions.logpdf(distributions.{arguments})", value.__float__)


def audit_multivariate_normal(a: Audit) -> None:
    factor = a.rng.normal(size=(3, 3))
    given = {"m": a.rng.normal(size=3), "C": factor @ factor.T + np.eye(3)}
    d = "distributions.multivariate_normal(m, C)"
    for shape in ((3,), (5, 3), (2, 4, 3)):
        a.compare(
            f"distributions.logpdf({d}, x)",
            lambda m, C, x: stats.multivariate_normal(m, C).logpdf(x),
            **given,
            x=a.rng.normal(size=shape),
        )
    draws = f"distributions.sample({d}, 100000, rng = rng(1))"
    moments = f"(fn(x) = [mean(x, 0), stats.cov(x)])({draws})"
    a.compare(moments, lambda m, C: [m, C], **given, tolerance=0.02, floor=1)


def audit(a: Audit) -> None:
    for written, law in {**CONTINUOUS, **COUNTS}.items():
        audit_law(a, written, law, written in COUNTS)
    audit_large_parameters(a)
    audit_multivariate_normal(a)
    for written in ("student_t(0)", "gamma(1, -1)", "beta(nan, 1)", "chi2(inf)", "exponential(0)"):
        a.refuses(f"distributions.{written}")
