"""std/series against pandas."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..harness import Audit
from ..inputs import Real


def rolled(x: Any, how: str, **options: Any) -> Any:
    return pd.DataFrame(x).rolling(**options).agg(how).to_numpy().reshape(x.shape)


def smoothed(x: Any, **options: Any) -> Any:
    return pd.DataFrame(x).ewm(**options).mean().to_numpy().reshape(x.shape)


def shifted(x: Any, n: int) -> Any:
    return pd.DataFrame(x).shift(n).to_numpy().reshape(x.shape)


def by_time(x: Any, t: Any) -> Any:
    return pd.Series(x, index=pd.to_datetime(t, unit="ns")).rolling("7ns").mean().to_numpy()


def audit(a: Audit) -> None:
    vector, matrix = a.rng.normal(size=20), a.rng.normal(size=(20, 3))
    matrix[[0, 1, 7, 8, 9, 15], [0, 0, 1, 1, 1, 2]] = np.nan
    for x in (Real(vector), matrix):
        for how in ("mean", "sum", "max", "median"):
            for window, fewest in ((1, 1), (4, 4), (4, 2), (25, 25), (25, 1)):
                call = f"series.rolling(x, {window}, {how}, min_periods = {fewest})"
                a.compare(call, partial(rolled, how=how, window=window, min_periods=fewest), x=x)
        for name, value in {"alpha": 0.3, "span": 5, "halflife": 2.5, "com": 0.5}.items():
            for adjust in (True, False):
                call = f"series.ewm(x, {name} = {value}, adjust = {int(adjust)}, min_periods = 2)"
                a.compare(
                    call, partial(smoothed, **{name: value}, adjust=adjust, min_periods=2), x=x
                )
        for n in (-25, -2, 0, 1, 25):
            a.compare("series.shift(x, n)", shifted, x=x, n=n)
    deviation = partial(rolled, how="std", window=5)
    a.compare("series.rolling(x, 5, fn(w) = std(w, ddof = 1))", deviation, x=matrix)
    a.compare(
        "series.rolling(x, 5, fn(w) = stats.corr(w)[0, 1], table = true)",
        lambda x: pd.Series(x[:, 0]).rolling(5).corr(pd.Series(x[:, 1])).to_numpy(),
        x=matrix[:, :2],
    )
    times = np.sort(a.rng.integers(0, 60, size=20))
    a.compare("series.rolling(x, 7, mean, times = t.to(i64))", by_time, x=matrix[:, 1], t=times)
