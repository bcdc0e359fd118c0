"""std/regression against statsmodels, and against exact arithmetic on Longley's data."""

from __future__ import annotations

from functools import partial
from typing import Any

import mpmath
import numpy as np
import statsmodels.api as sm

from ..harness import Audit
from ..inputs import Real


def fitted(X: Any, y: Any, w: Any = 1.0, intercept: bool = True, **options: Any) -> list[Any]:
    if np.isnan(X).any() or np.isnan(y).any():
        raise ValueError("a missing cell")
    design = sm.add_constant(X) if intercept else X
    fit = sm.WLS(y, design, weights=w).fit(method="qr", use_t=True, **options)
    return [
        *(fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.cov_params()),
        *(fit.fittedvalues, fit.resid, np.sqrt(fit.scale), fit.df_resid),
        *(fit.rsquared, fit.rsquared_adj),
    ]


def exact(X: Any, y: Any) -> list[float]:
    """The coefficients and then their standard errors, from the normal equations in 60 digits."""
    with mpmath.workdps(60):
        A, b = mpmath.matrix(sm.add_constant(X).tolist()), mpmath.matrix(y.tolist())
        inverse = (A.T * A) ** -1
        coef = inverse * A.T * b
        variance = mpmath.norm(b - A * coef) ** 2 / (A.rows - A.cols)
        errors = [mpmath.sqrt(variance * inverse[i, i]) for i in range(A.cols)]
        return [float(value) for value in [*coef, *errors]]


def audit(a: Audit) -> None:
    X = a.rng.normal(size=(40, 3))
    y = 1 + X @ [0.5, -1, 0] + a.rng.normal(size=40)
    data: dict[str, Any] = {"X": Real(X), "y": Real(y), "skip": "constant"}
    a.compare("regression.ols(X, y)", fitted, **data, aligned="X y")
    a.compare("regression.ols(X, y)", fitted, X=X[:, 0], y=y)
    a.compare("regression.ols(X, y, intercept = false)", partial(fitted, intercept=False), **data)
    w = a.rng.uniform(0.5, 2, size=40)
    for errors in ("hc0", "hc1", "hc2", "hc3"):
        call = f'regression.ols(X, y, weights = w, errors = "{errors}")'
        a.compare(call, partial(fitted, cov_type=errors.upper()), X=X, y=y, w=w)
    a.compare("regression.ols(X, y, weights = w)", fitted, X=X, y=y, w=w)
    newey_west = partial(fitted, cov_type="HAC", cov_kwds={"maxlags": 4})
    a.compare('regression.ols(X, y, errors = "hac", lags = 4)', newey_west, X=X, y=y)
    gaps = np.where(np.arange(40) == 0, np.nan, y)
    a.compare("regression.ols(X, y, skipna = true)", lambda X, y: fitted(X[1:], y[1:]), X=X, y=gaps)
    a.refuses("regression.ols(X, y)", "column 3", X=np.c_[X, X[:, 0] - X[:, 1] + 5], y=y)

    longley = sm.datasets.longley.load_pandas()
    numbers = "(fn(f) = arr_of_tensor(concat([f.coef, f.stderr], 0)))(regression.ols(X, y))"
    given = {"X": longley.exog.to_numpy(), "y": longley.endog.to_numpy()}
    a.holds(f"max(abs(tensor({numbers}) / z - 1)) < 1e-12", **given, z=np.array(exact(**given)))
