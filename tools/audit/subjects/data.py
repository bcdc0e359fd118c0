"""std/data against scikit-learn."""

from __future__ import annotations

from typing import Any

from sklearn.preprocessing import StandardScaler

from ..harness import Audit
from ..inputs import Real


def standardize(X: Any) -> Any:
    scaler = StandardScaler().fit(X)
    return [scaler.transform(X), scaler.mean_, scaler.scale_]


def audit(a: Audit) -> None:
    X = a.rng.normal(size=(9, 3))
    a.compare("data.standardize(X)", standardize, X=Real(X))
    a.refuses("data.shuffle(zeros(10, 2), zeros(14))", "10", "14")
