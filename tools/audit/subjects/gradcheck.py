"""std/gradcheck against derivatives that are known, and against ones that are broken on purpose."""

from __future__ import annotations

import numpy as np
from scipy.optimize import approx_fprime

from ..harness import Audit
from ..inputs import SCALES, Real


def audit(a: Audit) -> None:
    x = a.rng.uniform(0.5, 2, size=4)
    a.compare(
        "gradcheck.numeric_grad(fn(x) = sum(sin(x)), x, 1e-5)",
        lambda x: approx_fprime(x, lambda x: np.sin(x).sum()),
        x=x,
        tolerance=1e-6,
    )
    a.compare(
        "gradcheck.rel_error(p, q)",
        lambda p, q: np.max(np.abs(p - q) / np.maximum(1, np.maximum(np.abs(p), np.abs(q)))),
        p=Real(x),
        q=Real(x[::-1]),
        aligned="p q",
    )

    a.define("fn right(x) = sum(x * x * x)\nfn wrong(x) = sum(x * x * stop_grad(x))")
    for scale in (1, *SCALES):
        for f, ok in (("right", "true"), ("wrong", "false")):
            weighed = f"fn(x) = {scale} * {f}(x)"
            a.holds(f"gradcheck.check_at({f}, x * {scale}).ok == {ok}", x=x)
            a.holds(f"gradcheck.check_tree({f}, x * {scale}).ok == {ok}", x=x)
            a.holds(f"gradcheck.check_with({weighed}, x, 1e-5, 1e-6).ok == {ok}", x=x)
            a.holds(f"gradcheck.check_tree_with({weighed}, x, 1e-5, 1e-6).ok == {ok}", x=x)
    for flat in ("right(x - 1)", "1000 + right(x - 1)", "sum(softmax(x * [1, 2, 3]))"):
        a.holds(f"gradcheck.check_at(fn(x) = {flat}, ones(3)).ok")

    a.exempt("gradcheck", "leaf_count leaf_at with_leaf", "they only walk a tree")
    a.refuses("gradcheck.leaf_at(list(1, 2), 2)", "no leaf 2")
    a.refuses("gradcheck.with_leaf(list(1, 2), -1, 0)", "no leaf -1")
