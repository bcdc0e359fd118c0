"""std/stats against NumPy and SciPy."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from ..harness import Audit
from ..inputs import Real
from .num import shifted

DESCRIPTIONS: dict[str, Callable[..., Any]] = {
    "tensor(stats.sorted(x))": np.sort,
    "stats.sum(x)": np.sum,
    "stats.mean(x)": np.mean,
    "stats.amin(x)": np.min,
    "stats.amax(x)": np.max,
    "stats.median(x)": np.median,
    "stats.iqr(x)": stats.iqr,
    "stats.mad(x)": stats.median_abs_deviation,
    "stats.mode(x)": lambda x: stats.mode(x).mode,
    "stats.var(x, 1)": partial(shifted(np.var), ddof=1),
    "stats.std(x, 0)": shifted(np.std),
    "tensor(stats.zscore(x, 1))": partial(shifted(stats.zscore), ddof=1),
    **{f"stats.quantile(x, {q})": partial(np.quantile, q=q) for q in (0, 0.1, 0.5, 0.99, 1)},
}

# Each with the reference that a NaN spoils, and the one that leaves it out
ALONG_AXES: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "sum(x": (np.sum, np.nansum),
    "mean(x": (np.mean, np.nanmean),
    "amin(x": (np.min, np.nanmin),
    "amax(x": (np.max, np.nanmax),
    "median(x": (np.median, np.nanmedian),
    "var(x": (np.var, np.nanvar),
    "std(x": (np.std, np.nanstd),
    "quantile(x, [0.1, 0.75]": (
        partial(np.quantile, q=[0.1, 0.75]),
        partial(np.nanquantile, q=[0.1, 0.75]),
    ),
    **{
        f"{name}(x": (reference, partial(reference, nan_policy="omit"))
        for name, reference in {
            "iqr": stats.iqr,
            "mad": stats.median_abs_deviation,
            "skew": stats.skew,
            "kurtosis": stats.kurtosis,
        }.items()
    },
}

NOT_COUNTS = (-1, -0.5, 0.5, 2.5, np.inf, np.nan)
DEVIATIONS = (-35, -8, -1, 0, 1, 8, 35)


def audit_descriptions(a: Audit) -> None:
    x, y = (Real(row) for row in a.rng.normal(size=(2, 22)))
    for call, reference in DESCRIPTIONS.items():
        a.compare(call, reference, x=x)
    for call in ("sorted(x)", "mode(x)", "var(x, 0)", "std(x, 1)", "zscore(x, 0)"):
        a.refuses(f"stats.{call}", x=np.eye(3))
    pairs: dict[str, Any] = {"x": x, "y": y, "aligned": "x y"}
    a.compare("stats.cov(x, y, 1)", shifted(lambda x, y: np.cov(x, y)[0, 1]), **pairs)
    a.compare("stats.corr(x, y)", lambda x, y: stats.pearsonr(x, y).statistic, **pairs)
    for value in ("0.1", "5e-324", "1.7e308", "inf"):
        a.holds(f"stats.quantile(fill({value}, 6), 0.3) == {value}")
        a.holds(f"stats.median(fill({value}, 6)) == {value}")


def audit_axes(a: Audit) -> None:
    x = a.rng.normal(size=(7, 5, 6))
    x[a.rng.random(x.shape) < 0.05] = np.nan
    x[:, 0, 0] = np.nan
    for skipna in (False, True):
        for axis in (None, 0, 1, -1, (0, 2)):
            named = "unit" if axis is None else list(axis) if isinstance(axis, tuple) else axis
            options = f"axis = {named}, skipna = {str(skipna).lower()})"
            for call, references in ALONG_AXES.items():
                a.compare(f"stats.{call}, {options}", partial(references[skipna], axis=axis), x=x)
            if isinstance(axis, int):
                policy = "omit" if skipna else "propagate"
                scores = partial(stats.zscore, axis=axis, ddof=1, nan_policy=policy)
                a.compare(f"stats.zscore(x, 1, {options}", scores, x=x)


def audit_matrices(a: Audit) -> None:
    x = a.rng.normal(size=(30, 4))
    given: dict[str, Any] = {"x": Real(x), "skip": "constant"}
    a.compare("stats.cov(x)", partial(np.cov, rowvar=False), **given)
    a.compare("stats.cov(x, ddof = 0, axis = 1)", partial(np.cov, ddof=0), **given)
    a.compare("stats.corr(x)", partial(np.corrcoef, rowvar=False), **given)
    x = np.where(a.rng.random(x.shape) < 0.3, np.nan, x)
    x[1:, 3] = np.nan
    a.compare("stats.cov(x, skipna = true)", lambda x: pd.DataFrame(x).cov().to_numpy(), x=x)
    a.compare("stats.corr(x, skipna = true)", lambda x: pd.DataFrame(x).corr().to_numpy(), x=x)
    pair = "stats.corr(x[:, 0], x[:, 1], skipna = true)"
    a.compare(pair, lambda x: pd.DataFrame(x).corr()[0][1], x=x)


def audit_functions(a: Audit) -> None:
    for x in (-6, -1e-9, 0, 1e-9, 0.5, 1.99, 2.01, 6, 26, np.inf, np.nan):
        a.compare("stats.erf(x)", special.erf, x=x)
        a.compare("stats.erfc(x)", special.erfc, x=x)
    for x in (1e-9, 0.5, 3, 1e9):
        a.compare("stats.lgamma(x)", special.gammaln, x=x)
    for n in (0, 1, 20, 10**9):
        a.compare("stats.log_factorial(n)", lambda n: special.gammaln(n + 1), n=n)
    a.refuses("stats.log_factorial(2.5)", "2.5")


def audit_law(a: Audit, written: str, law: Any, points: list[float]) -> None:
    """One point at a time, so that each is judged relative to its own size."""
    name = written.partition("(")[0]
    for function in ("pmf" if hasattr(law, "pmf") else "pdf", "cdf"):
        for x in points:
            if (function, x) != ("pmf", np.inf):
                call = f"stats.{name}_{function}(stats.{written}, x)"
                # SciPy's Poisson masses lose digits as the rate grows.
                tolerance = 1e-14 * law.mean() if name == "poisson" else 1e-9
                a.compare(call, getattr(law, function), x=x, tolerance=tolerance)

    # The mean of 400 samples, within four standard errors
    draws = f"map(fn(_) = stats.{name}_sample(stats.{written}, r), range(400))"
    gap = f"(fn(r) = abs(stats.mean({draws}) - centre))(random.new_rng(1))"
    if law.std() < 1000:
        a.holds(f"{gap} <= spread / 5", centre=law.mean(), spread=law.std())


def around(law: Any) -> list[float]:
    return [law.mean() + z * law.std() for z in DEVIATIONS]


def audit_distributions(a: Audit) -> None:
    for scale in (1e-9, 1, 1e9):
        normal, uniform = stats.norm(scale, 2 * scale), stats.uniform(scale, 2 * scale)
        audit_law(a, f"normal({scale}, {2 * scale})", normal, [*around(normal), -np.inf, np.nan])
        audit_law(a, f"uniform({scale}, {3 * scale})", uniform, [*around(uniform), np.nan])
    counts = {
        "bernoulli(0.3)": stats.bernoulli(0.3),
        **{f"poisson({rate})": stats.poisson(rate) for rate in (1e-9, 3.5, 800, 1e5)},
        **{
            f"binomial({n}, {p})": stats.binom(n, p)
            for n in (0, 5, 300, 10**9)
            for p in (0, 1e-9, 0.3, 1)
        },
    }
    for written, law in counts.items():
        audit_law(a, written, law, [*np.unique(np.floor(around(law))), 1, *NOT_COUNTS])
    for written in ("normal(0, nan)", "uniform(0, inf)", "bernoulli(nan)", "binomial(2.5, 0.5)"):
        a.refuses(f"stats.{written}")


def audit(a: Audit) -> None:
    audit_descriptions(a)
    audit_axes(a)
    audit_matrices(a)
    audit_functions(a)
    audit_distributions(a)
