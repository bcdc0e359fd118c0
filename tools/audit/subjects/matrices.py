"""Linear algebra against PyTorch and SciPy: values, and derivatives to second order.

Vectors have no one sign, so they are judged by what does not depend on it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg
import torch
from torch import linalg

from ..harness import Audit
from ..pytorch import DERIVATIVES, by_torch, derivatives

Function = Callable[..., Any]


def compare(a: Audit, call: str, f: Function, x: Any, tolerance: float = 0, order: int = 2) -> None:
    """`call` is in A. Order 1 leaves out the second derivatives, and 0 all."""
    a.compare(call, by_torch(f), tolerance=tolerance, floor=1e-3, A=x)
    if order > 0 and x.size:
        a.compare(
            f"derivatives(fn(p) = (fn(A) = {call})(p[0]), p, t)[:{order + 1}]",
            by_torch(lambda p, t: derivatives(f, p, t)[: order + 1]),
            tolerance=max(tolerance, 1e-8),
            floor=1e-3,
            p=[x],
            t=[a.rng.normal(size=x.shape)],
        )


def with_values(a: Audit, values: Any, rows: int = 0) -> Any:
    """A matrix with these singular values: symmetric, unless it is given more rows."""
    v = np.linalg.qr(a.rng.normal(size=(len(values), len(values))))[0]
    u = np.linalg.qr(a.rng.normal(size=(rows, len(values))))[0] if rows else v
    return u * values @ v.T


def mean(x: Any) -> Any:
    return (x + x.mT) / 2


def of_vectors(x: Any) -> Any:
    w, v = linalg.eigh(mean(x))
    return v.square() * w.unsqueeze(-2)


def of_singular_vectors(x: Any) -> Any:
    u, s, vt = linalg.svd(x, full_matrices=False)
    return (u * s.sin().unsqueeze(-2)) @ vt


HELPERS = """
fn sym(A) = (A + swapaxes(A, -1, -2)) / 2
fn of_vectors(f) = square(f[1]) * unsqueeze(f[0], -2)
fn of_singular_vectors(f) = (f[0] * unsqueeze(sin(f[1]), -2)) @ f[2]
"""

OF_SQUARE: dict[str, Function] = {
    "inv(A)": linalg.inv,
    "det(A)": linalg.det,
    "solve(A, cos(A))": lambda x: linalg.solve(x, x.cos()),
    "solve_triangular(A, cos(A))": lambda x: linalg.solve_triangular(x, x.cos(), upper=True),
    "solve_triangular(A, cos(A), true)": lambda x: linalg.solve_triangular(x, x.cos(), upper=False),
    "expm(A / 3)": lambda x: linalg.matrix_exp(x / 3),
    "eigh(sym(A))[0]": lambda x: linalg.eigvalsh(mean(x)),
    "of_vectors(eigh(sym(A)))": of_vectors,
}

OF_ANY: dict[str, Function] = {
    "sin(qr(A)[0])": lambda x: linalg.qr(x)[0].sin(),
    "sin(qr(A)[1])": lambda x: linalg.qr(x)[1].sin(),
    "svd(A)[1]": linalg.svdvals,
    "of_singular_vectors(svd(A))": of_singular_vectors,
    "pinv(A)": linalg.pinv,
    "lstsq(A, cos(A))": lambda x: linalg.pinv(x) @ x.cos(),
    "tril(A, 1)": lambda x: x.tril(1),
    "triu(A, -1)": lambda x: x.triu(-1),
    "diagonal(A, 1)": lambda x: x.diagonal(1, -2, -1),
}


def log_determinant(x: Any) -> Any:
    """PyTorch's slogdet has no second derivative in forward mode."""
    return linalg.det(x).abs().log()


def ordinary(a: Audit) -> None:
    for shape in [(1, 1), (5, 5), (2, 3, 4, 4), (21, 21), (0, 0), (0, 3, 3)]:
        x = a.rng.normal(size=shape) + 2 * np.eye(shape[-1])
        for call, f in OF_SQUARE.items():
            compare(a, call, f, x, 1e-9)
        compare(a, "slogdet(A)[1]", log_determinant, x)
        a.compare("slogdet(A)", np.linalg.slogdet, A=x)
        positive = x @ x.swapaxes(-1, -2)
        compare(
            a, "sin(cholesky(sym(A)))", lambda x: linalg.cholesky(mean(x)).sin(), positive, 1e-9
        )
    for shape in [(1, 1), (6, 6), (9, 4), (4, 9), (2, 5, 3), (20, 18), (0, 3), (3, 0), (0, 2, 2)]:
        for call, f in OF_ANY.items():
            compare(a, call, f, a.rng.normal(size=shape), 1e-9)


def ill_conditioned(a: Audit) -> None:
    """Either side may lose as many digits as the condition number has."""
    for condition in [1e4, 1e8, 1e12]:
        values, loss = np.geomspace(1, 1 / condition, 8), 1e-13 * condition
        square, tall = with_values(a, values), with_values(a, values, rows=11)
        compare(a, "inv(A)", linalg.inv, square, loss)
        compare(a, "slogdet(A)[1]", log_determinant, square, loss, order=1)
        compare(a, "cholesky(sym(A))", lambda x: linalg.cholesky(mean(x)), square, loss, order=1)
        compare(a, "eigh(sym(A))[0]", lambda x: linalg.eigvalsh(mean(x)), square, order=0)
        compare(a, "svd(A)[1]", linalg.svdvals, tall, order=0)
        compare(a, "qr(A)[1]", lambda x: linalg.qr(x)[1], tall, loss, order=1)
        compare(a, "pinv(A)", linalg.pinv, tall, loss, order=0)
        b = tall @ np.ones(8)
        a.compare(
            "lstsq(A, b)", lambda x, b: scipy.linalg.lstsq(x, b)[0], tolerance=loss, A=tall, b=b
        )
    for scale in [1e-3, 30, 1e4]:
        rates = scale * a.rng.uniform(size=(6, 6))
        a.compare("expm(A)", scipy.linalg.expm, A=rates - np.diag(rates.sum(1)))


def degenerate(a: Audit) -> None:
    for rows in [0, 9]:
        low_rank = with_values(a, [3, 2, 0.5, 0, 0], rows)
        for x in [low_rank, low_rank.T, with_values(a, [2, 2, 2, 1, 1], rows)]:
            compare(a, "pinv(A)", linalg.pinv, x)
            compare(a, "lstsq(A, cos(A))", lambda x: linalg.pinv(x) @ x.cos(), x)
            compare(a, "sum(svd(A)[1] ^ 3)", lambda x: linalg.svdvals(x).pow(3).sum(), x, order=1)
    repeated = with_values(a, [-1, -1, 2, 2, 2, 5])
    compare(
        a,
        "sum(exp(eigh(sym(A))[0]))",
        lambda x: linalg.eigvalsh(mean(x)).exp().sum(),
        repeated,
        order=1,
    )
    a.compare(
        "grad(fn(A) = sum(of_vectors(eigh(sym(A)))[:3, -1]))(A)",
        lambda x: slope_by_differences(lambda x: by_torch(of_vectors)(x)[:3, -1].sum(), x),
        tolerance=1e-7,
        A=repeated,
    )
    for values in [[3, 2, 1, 0], [3, 2, 0, 0]]:
        singular = with_values(a, values)
        a.refuses("solve(A, ones(4))", "singular", A=singular)
        a.compare(
            "[grad(det)(A), hvp(det)(A, cos(A))]",
            by_torch(lambda x: torch.func.jvp(torch.func.grad(by_minors), (x,), (x.cos(),))),
            floor=1,
            A=singular,
        )


def slope_by_differences(f: Function, x: Any) -> Any:
    steps = 1e-5 * np.eye(x.size).reshape(-1, *x.shape)
    return np.reshape([(f(x + step) - f(x - step)) / 2e-5 for step in steps], x.shape)


def by_minors(x: Any) -> Any:
    """Laplace's expansion, a polynomial, whose derivatives are right at a singular matrix too."""
    if len(x) == 1:
        return x[0, 0]
    others = [[j for j in range(len(x)) if j != i] for i in range(len(x))]
    return sum((-1) ** i * x[0, i] * by_minors(x[1:, rest]) for i, rest in enumerate(others))


def audit(a: Audit) -> None:
    a.define(DERIVATIVES + HELPERS)
    ordinary(a)
    ill_conditioned(a)
    degenerate(a)
