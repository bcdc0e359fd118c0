"""The builtins that sort, group and repeat, against NumPy, with ties, NaN and empty inputs."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..harness import Audit


def folded(ufunc: Any, start: Any, ids: Any, v: Any) -> Any:
    result = start.copy()
    ufunc.at(result, ids.astype(int), v)
    return result


def by_ids(a: Audit, count: int) -> None:
    ids, v = a.rng.integers(0, 7, count).astype(float), a.rng.normal(size=(count, 3))
    x = a.rng.normal(size=(9, 3))
    a.compare("scatter_add(x, ids, v)", lambda *given: folded(np.add, *given), x=x, ids=ids, v=v)
    for call, ufunc, start in [("segment_sum", np.add, 0.0), ("segment_max", np.maximum, -np.inf)]:
        a.compare(
            f"{call}(v, ids, 9)",
            lambda ids, v, ufunc=ufunc, start=start: folded(ufunc, np.full((9, 3), start), ids, v),
            ids=ids,
            v=v,
        )


def by_order(a: Audit, x: Any) -> None:
    a.compare("unique(x)", np.unique, x=x)
    a.compare("searchsorted(sort(x), x)", lambda x: np.searchsorted(np.sort(x), x), x=x)
    if x.size:
        levels = np.array([0, 0.01, 0.5, 0.777, 1])
        a.compare("quantile(x, q)", np.quantile, floor=1e-3, x=x, q=levels)
        a.compare("std(x)", np.std, x=x)


def audit(a: Audit) -> None:
    for count in [0, 1, 50, 5000]:
        by_ids(a, count)
        tied = a.rng.integers(-20, 20, count) / 4
        for x in [a.rng.normal(size=count), tied, np.where(tied == 1, np.nan, tied)]:
            by_order(a, x)
    x = a.rng.normal(size=(4, 5, 3))
    a.compare("quantile(x, 0.3, 1)", lambda x: np.quantile(x, 0.3, 1), x=x)
    a.compare("tile(x, [2, 1, 3])", lambda x: np.tile(x, [2, 1, 3]), x=x)
    a.compare("repeat(x, 3, 1)", lambda x: np.repeat(x, 3, 1), x=x)
    a.compare("swapaxes(x, 0, -1)", lambda x: np.swapaxes(x, 0, -1), x=x)
    a.compare("nonzero(x > 0)", lambda x: np.stack(np.nonzero(x > 0)), x=x)
