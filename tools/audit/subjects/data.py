"""std/data against scikit-learn."""

from __future__ import annotations

from typing import Any

from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from ..harness import Audit
from ..inputs import Real


def statistics(X: Any) -> Any:
    scaler = StandardScaler().fit(X)
    return [scaler.mean_, scaler.scale_]


def audit(a: Audit) -> None:
    X, new = Real(a.rng.normal(size=(9, 3))), Real(a.rng.normal(size=(4, 3)))
    a.compare("data.standardize(X)[0]", StandardScaler().fit_transform, X=X, floor=1)
    a.compare("data.standardize(X)[1:]", statistics, X=X)
    a.compare(
        "data.apply_standardize(new, data.standardize(X)[1], data.standardize(X)[2])",
        lambda X, new: StandardScaler().fit(X).transform(new),
        X=X,
        new=new,
        floor=1,
    )
    a.refuses("data.apply_standardize(ones(3, 1), zeros(3), ones(3))", "[3]", "[3, 1]")

    for n in (7, 10, 100):
        a.compare(
            "map(len, data.train_test_split(ones(n, 2), ones(n), 0.7))",
            lambda n: [len(x) for x in train_test_split(range(n), train_size=0.7) for _ in "Xy"],
            n=n,
        )
    a.define("fn together(parts) = parts[0] == -parts[1] and parts[0] != sort(parts[0])")
    a.holds("together(data.shuffle(arange(0, 30, 1), -arange(0, 30, 1)))")
    a.holds("together(data.train_test_split(arange(0, 30, 1), -arange(0, 30, 1), 0.5))")
    a.refuses("data.shuffle(zeros(10, 2), zeros(14))", "10", "14")
    a.refuses("data.train_test_split(zeros(10, 2), zeros(14), 0.5)", "10", "14")
    for frac in (-0.2, 80):
        a.refuses(f"data.train_test_split(zeros(10, 2), zeros(10), {frac})", str(frac))
