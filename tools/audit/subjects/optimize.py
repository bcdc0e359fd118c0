"""std/optimize against SciPy and statsmodels. Derivatives are held to central differences."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize, special
from statsmodels.discrete.discrete_model import Logit

from ..harness import Audit
from ..inputs import SCALES

HELPERS = """
fn valley(p) = sum(100 * square(p[1:] - square(p[:-1])) + square(1 - p[:-1]))
fn logistic(X, y, ridge) = fn(w) = sum(logaddexp(0, X @ w) - y * (X @ w)) + ridge * (w @ w)
fn decay_fit(t, y, lower = -inf) {
  optimize.least_squares(fn(p) = p[0] * exp(-p[1] * t) + p[2] - y, [1, 1, 0], lower = lower)
}
fn with_errors(fit) = [fit.x, fit.stderr, fit.covariance, fit.cost]
"""
TIGHT = {"ftol": 1e-15, "xtol": 1e-15, "gtol": 1e-15}


def differences(f: Callable[[Any], Any], x: Any, h: float = 1e-4) -> Any:
    """The Jacobian of f."""
    return np.stack([(f(x + h * way) - f(x - h * way)) / (2 * h) for way in np.eye(len(x))], -1)


def bounded_minimum(f: Any, slope: Any, start: Any, lower: Any, upper: Any) -> Any:
    options = {"ftol": 0, "gtol": 1e-12, "maxiter": 10000}
    bounds = optimize.Bounds(lower, upper)
    return optimize.minimize(f, start, jac=slope, bounds=bounds, options=options).x


def logistic_fit(x: Any, y: Any, ridge: float, lower: float) -> Any:
    return bounded_minimum(
        lambda w: np.sum(np.logaddexp(0, x @ w) - y * (x @ w)) + ridge * w @ w,
        lambda w: (special.expit(x @ w) - y) @ x + 2 * ridge * w,
        np.zeros(x.shape[1]),
        lower,
        np.inf,
    )


def audit_minimize(a: Audit) -> None:
    for n, upper in ((2, 9), (2, 0.5), (30, 9), (30, 0.8)):
        a.compare(
            "optimize.minimize(valley, start, lower = -2, upper = top).x",
            lambda start, top: bounded_minimum(optimize.rosen, optimize.rosen_der, start, -2, top),
            start=np.zeros(n),
            top=upper,
            tolerance=1e-6,
        )
    x = a.rng.normal(size=(200, 8))
    y = 1.0 * (a.rng.logistic(size=200) < x @ a.rng.normal(size=8))
    for lower in (-99, 0):
        for scale in (1, *SCALES):
            units = scale ** np.linspace(0, 1, 8)
            a.compare(
                "optimize.minimize(logistic(X * k, y, 0), zeros(8), lower = low / k).x * k",
                lambda x, y, low, _: logistic_fit(x, y, 0, low),
                X=x,
                y=y,
                low=lower,
                k=units,
                tolerance=1e-6,
            )
        a.compare(
            "jacobian(fn(r) = optimize.minimize(logistic(X, y, r), zeros(8), lower = low).x)(2)",
            lambda x, y, low: differences(
                lambda r: logistic_fit(x, y, r[0], low), np.array([2.0]), 1e-2
            ),
            X=x,
            y=y,
            low=lower,
            tolerance=1e-4,
        )


def decay(t: Any, height: float, rate: float, floor: float) -> Any:
    return height * np.exp(-rate * t) + floor


def decay_fit(t: Any, y: Any, lower: float = -np.inf) -> Any:
    start, bounds = [1, 1, 1e-3], (lower, np.inf)
    fit = optimize.least_squares(lambda p: decay(t, *p) - y, start, "cs", bounds, **TIGHT)
    return fit.x


def decay_fit_with_errors(t: Any, y: Any) -> Any:
    x, covariance = optimize.curve_fit(decay, t, y, decay_fit(t, y))
    return [x, np.sqrt(np.diag(covariance)), covariance, np.sum((decay(t, *x) - y) ** 2) / 2]


def audit_least_squares(a: Audit) -> None:
    t = np.linspace(0, 4, 25)
    data = {"t": t, "y": decay(t, 2.5, 1.3, -0.2) + a.rng.normal(0, 0.05, 25)}
    a.compare("with_errors(decay_fit(t, y))", decay_fit_with_errors, **data, tolerance=1e-6)
    a.compare("decay_fit(t, y, 0).x", lambda t, y: decay_fit(t, y, 0), **data, tolerance=1e-7)
    a.compare(
        "jacobian(fn(y) = decay_fit(t, y).x)(y)",
        lambda t, y: differences(lambda y: decay_fit(t, y), y, 1e-3),
        **data,
        tolerance=1e-4,
    )


def logit_covariance(x: Any, y: Any, robust: bool) -> Any:
    return Logit(y, x).fit(disp=0, cov_type="HC0" if robust else "nonrobust").cov_params()


def audit_standard_errors(a: Audit) -> None:
    x = a.rng.normal(size=(200, 4))
    y = 1.0 * (a.rng.logistic(size=200) < x @ a.rng.normal(size=4))
    terms = "fn(w) = logaddexp(0, X @ w) - y * (X @ w)"
    best = "optimize.minimize(logistic(X, y, 0), zeros(4)).x"
    for robust in (0, 1):
        data = {"X": x, "y": y, "robust": robust}
        arguments = f"({terms}, {best}, robust)"
        a.compare("optimize.covariance" + arguments, logit_covariance, **data, tolerance=1e-6)
        a.compare(
            "optimize.standard_errors" + arguments,
            lambda x, y, robust: np.sqrt(np.diag(logit_covariance(x, y, robust))),
            **data,
            tolerance=1e-6,
        )


def least_quadratic(p: Any, q: Any, g: Any, h: Any) -> Any:
    """Within a box, with elements that add up to 1."""
    constraints = [optimize.LinearConstraint(g, ub=h), optimize.LinearConstraint(q * 0 + 1, 1, 1)]
    return optimize.minimize(
        lambda x: x @ p @ x / 2 + q @ x,
        np.full(len(q), 1 / len(q)),
        jac=lambda x: p @ x + q,
        bounds=optimize.Bounds(-1, 1),
        constraints=constraints,
        options={"ftol": 1e-14, "maxiter": 1000},
    )


def least_linear(q: Any, g: Any, h: Any) -> Any:
    fit = optimize.linprog(q, g, h)
    return [fit.x, fit.ineqlin.marginals]


def audit_qp(a: Audit) -> None:
    solve = "optimize.qp(P * k, q * k, G, h, ones(len(q)), 1, lower = -1, upper = 1)"
    for n, rank in ((3, 5), (12, 30), (12, 4), (30, 30), (30, 3), (30, 0)):
        root, g = a.rng.normal(size=(rank, n)), a.rng.normal(size=(n, n))
        problem = {"P": root.T @ root, "q": 3 * a.rng.normal(size=n), "G": g}
        for scale in (1, *SCALES):
            a.compare(
                f"{solve}.x",
                lambda p, q, g, h, _: least_quadratic(p, q, g, h).x,
                **problem,
                h=g.mean(1) + a.rng.uniform(size=n),
                k=scale,
                tolerance=1e-5,
            )
    linear = "optimize.qp(zeros(len(q), len(q)), q, G, h, lower = 0)"
    for n in (2, 10, 40):
        for scale in (1, *SCALES[1:]):
            a.compare(
                f"[{linear}.x, grad(fn(h) = {linear}.value)(h)]",
                least_linear,
                q=-a.rng.uniform(size=n),
                G=a.rng.uniform(size=(2 * n, n)),
                h=a.rng.uniform(1, 2, 2 * n) * scale,
                tolerance=1e-9,
            )
    a.refuses("optimize.qp(eye(2), [1, 1], G = [1, 1], h = -1, lower = 0)", "converge")


def audit_root(a: Audit) -> None:
    def anomaly(mean: float, e: float) -> Any:
        return optimize.brentq(lambda x: x - e * np.sin(x) - mean, 0, 7, xtol=1e-300)

    kepler = "optimize.root(fn(x) = x - e * sin(x) - m, 0, 7)"
    orbits = {"m": a.rng.uniform(0, 6, (4, 5)), "e": a.rng.uniform(0, 0.99, 5)}
    a.compare(kepler, np.vectorize(anomaly), **orbits)
    a.compare(
        f"grad(fn(m) = sum({kepler}))(m)",
        lambda m, e: 1 / (1 - e * np.cos(np.vectorize(anomaly)(m, e))),
        **orbits,
    )
    a.refuses("optimize.root(exp, 0, 1)", "sign")


def audit(a: Audit) -> None:
    a.define(HELPERS)
    for part in (audit_minimize, audit_least_squares, audit_standard_errors, audit_qp, audit_root):
        part(a)
