"""std/num against NumPy and SciPy."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import stats
from sklearn.preprocessing import minmax_scale

from ..harness import Audit
from ..inputs import Real


def shifted(reference: Callable[..., Any]) -> Callable[..., Any]:
    """The reference on data less its first element, so that equal values cancel exactly."""
    return lambda *arrays, **options: reference(*(x - x.flat[0] for x in arrays), **options)


def rms(x: Any) -> Any:
    return np.sqrt(np.mean(x**2))


SPREADS = {
    "var": shifted(np.var),
    "var_s": partial(shifted(np.var), ddof=1),
    "std": shifted(np.std),
    "std_s": partial(shifted(np.std), ddof=1),
    "norm": np.linalg.norm,
}

OF_ONE: dict[str, Callable[..., Any]] = {
    "numel": np.size,
    "rank": np.ndim,
    "norm1": lambda x: np.abs(x).sum(),
    "rms": rms,
    "zscore": partial(shifted(stats.zscore), axis=None),
    "sign": np.sign,
    "any": lambda x: bool(x.any()),
    "all": lambda x: bool(x.all()),
    "count_nonzero": np.count_nonzero,
    "argmin": partial(np.argmin, axis=-1),
    "diagonal": np.diagonal,
    "trace": np.trace,
}

OF_TWO: dict[str, Callable[..., Any]] = {
    "mse": lambda x, y: np.mean((x - y) ** 2),
    "mae": lambda x, y: np.mean(np.abs(x - y)),
    "cov": shifted(lambda x, y: np.cov(x, y, ddof=0)[0, 1]),
    "cov_s": shifted(lambda x, y: np.cov(x, y)[0, 1]),
    "corr": lambda x, y: stats.pearsonr(x, y).statistic,
    "corr_s": lambda x, y: stats.pearsonr(x, y).statistic,
}


def audit(a: Audit) -> None:
    m = Real(a.rng.normal(size=(6, 6)))
    x, y = (Real(row) for row in a.rng.normal(size=(2, 23)))
    for name, reference in (SPREADS | OF_ONE).items():
        a.compare(f"num.{name}(m)", reference, m=m)
    for name, reference in (SPREADS | {"argmin": np.argmin}).items():
        for axis in (0, -1):
            a.compare(f"num.{name}_axis(m, {axis})", partial(reference, axis=axis), m=m)
        a.refuses(f"num.{name}_axis(m, 2)", m=m)
    for name, reference in OF_TWO.items():
        a.compare(f"num.{name}(x, y)", reference, x=x, y=y, aligned="x y")
    a.compare("num.minmax(x)", minmax_scale, x=x, skip="nan")
    a.compare("num.outer(x, y)", np.outer, x=x, y=y)
    a.compare("num.diag(x)", np.diag, x=x)
    a.compare("num.keep(max(m, 1), m, 1)", lambda m: np.tile(m.max(1)[:, None], 6), m=m)
    a.refuses("num.diag(m)", "[6, 6]", m=m)

    for name in ("var", "var_s", "std", "std_s", "rms"):
        a.compare(f"num.{name}(zeros(0))", lambda: np.nan)
    for name in ("std", "norm", "rms"):
        for scale in ("1e-200", "1e200"):
            a.holds(f"abs(num.{name}(x * {scale}) / {scale} / num.{name}(x) - 1) < 1e-14", x=x)
        a.holds(f"grad(num.{name})(zeros(3)) == zeros(3)")
        a.holds(f"jvp(num.{name})(zeros(3), ones(3))[1] == 0")
    a.holds("num.corr(x * 1e-200, x * 2 ^ 900) > 1 - 1e-15 and num.corr(x, x) == 1", x=x)
