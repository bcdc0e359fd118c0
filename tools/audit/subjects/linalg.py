"""std/linalg against NumPy and SciPy. Factors that are not unique are judged by what they make."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg

from ..harness import Audit
from ..inputs import Real

HELPERS = """
fn M(t) = linalg.of_rows(len(t), shape(t)[1], reshape(t, -1))
fn T(m) = reshape(tensor(m.data), m.rows, m.cols)
fn gram(m) = transpose(T(m)) @ T(m)
fn changed(m, change) { change(m); T(m) }
fn from_qr(f) = [T(f.q) @ T(f.r), gram(f.q)]
fn from_svd(f) = [tensor(f.s), T(f.u) * tensor(f.s) @ transpose(T(f.v)), gram(f.u), gram(f.v)]
fn from_eigh(f) = [tensor(f.values), T(f.vectors) * tensor(f.values) @ transpose(T(f.vectors))]
"""


def svd_parts(m: Any) -> Any:
    return [linalg.svdvals(m), m, np.eye(min(m.shape)), np.eye(min(m.shape))]


def tolerance(m: Any) -> Any:
    return max(m.shape) * np.finfo(float).eps * np.linalg.norm(m, 2)


OF_ANY: dict[str, Callable[..., Any]] = {
    "T(linalg.copy(M(m)))": np.copy,
    "T(linalg.transpose(M(m)))": np.transpose,
    "linalg.get(M(m), 2, 1)": lambda m: m[2, 1],
    "T(linalg.col_vec(linalg.column(M(m), 1)))": lambda m: m[:, 1:2],
    "changed(M(m), fn(x) = linalg.set(x, 1, 2, 7))[1]": lambda m: np.r_[m[1, :2], 7, m[1, 3:]],
    "changed(M(m), fn(x) = linalg.swap_rows(x, 0, 2))[:3]": lambda m: m[2::-1],
    "changed(M(m), fn(x) = linalg.swap_cols(x, 0, 2))[:, :3]": lambda m: m[:, 2::-1],
    "T(linalg.matmul(M(m), M(transpose(m))))": lambda m: m @ m.T,
    "linalg.norm_fro(M(m))": np.linalg.norm,
    "linalg.norm_1(M(m))": partial(np.linalg.norm, ord=1),
    "linalg.norm_inf(M(m))": partial(np.linalg.norm, ord=np.inf),
    "linalg.norm_2(M(m))": partial(np.linalg.norm, ord=2),
    'linalg.norm(M(m), "fro")': np.linalg.norm,
    "f64(linalg.matrix_rank(M(m)))": np.linalg.matrix_rank,
    "linalg.rank_tolerance(M(m), linalg.svd(M(m)))": tolerance,
    "from_qr(linalg.qr(M(m)))": lambda m: [np.asarray_chkfinite(m), np.eye(len(m))],
    "from_svd(linalg.svd(M(m)))": svd_parts,
}


def of_full_rank(reference: Callable[..., Any]) -> Callable[..., Any]:
    """The reference, which must refuse a matrix whose columns are not independent."""

    def checked(m: Any, *rest: Any) -> Any:
        if np.linalg.matrix_rank(m) < m.shape[1]:
            raise ValueError("rank deficient")
        return reference(m, *rest)

    return checked


def lstsq(m: Any, b: Any) -> Any:
    return np.linalg.pinv(m, rtol=None) @ b


def audit_solvers(a: Audit) -> None:
    square, b = a.rng.normal(size=(5, 5)), Real(a.rng.normal(size=(5, 2)))
    m, tall = Real(square), Real(square[:, :3])
    definite = Real(square @ square.T / 5 + 2 * np.eye(5))
    solve = of_full_rank(np.linalg.solve)
    for call, reference, matrix, skip in (
        ("solve(M(m), M(b))", solve, m, ""),
        ("lu_solve(linalg.lu(M(m)), M(b))", solve, m, "constant"),
        ("cholesky_solve(linalg.cholesky(M(m)), M(b))", solve, definite, "constant"),
        ("lstsq(M(m), M(b))", of_full_rank(lstsq), tall, ""),
        ("lstsq_svd(M(m), M(b))", lstsq, tall, ""),
    ):
        a.compare(f"T(linalg.{call})", reference, m=matrix, b=b, aligned="b", skip=skip)
    a.compare("T(linalg.inv(M(m)))", of_full_rank(np.linalg.inv), m=m)
    a.compare("linalg.det(M(m))", np.linalg.det, m=m)
    a.compare("T(linalg.lu(M(m)).lu)", lambda m: linalg.lu_factor(m)[0], m=m)
    a.compare("T(linalg.cholesky(M(m)))", np.linalg.cholesky, m=definite, skip="constant nan")
    a.compare("from_eigh(linalg.eigh(M(m)))", lambda m: [linalg.eigvalsh(m), m], m=definite)

    graded = np.diag([1e200, 1e200, 1e-200, 1e-200])
    a.compare("linalg.det(M(m))", np.linalg.det, m=graded)
    a.compare("T(linalg.inv(M(m)))", np.linalg.inv, m=graded)
    a.compare("T(linalg.inv(M(m)))", np.linalg.inv, m=linalg.hilbert(9), tolerance=1e-4)
    a.refuses("linalg.inv(M(m))", "singular", m=np.arange(1.0, 10).reshape(3, 3))


def audit(a: Audit) -> None:
    a.define(HELPERS)
    tall = a.rng.normal(size=(6, 4))
    of_rank_2 = tall[:, :2] @ tall[:2]
    repeated = np.tile([[1.0], [2], [-3], [0.5]], 4)
    for call, reference in OF_ANY.items():
        for m in (Real(tall), Real(tall.T), of_rank_2, repeated, np.zeros((3, 3))):
            a.compare(call, reference, m=m)
    a.compare(
        "[T(linalg.zeros(2, 3)), T(linalg.identity(2))]", lambda: [np.zeros((2, 3)), np.eye(2)]
    )
    a.refuses("linalg.get(M(m), 0, 4)", "6 x 4", m=tall)
    a.refuses('linalg.norm(M(m), "nuc")', "nuc", m=tall)
    audit_solvers(a)
