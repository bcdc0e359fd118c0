"""std/backtest against NumPy and pandas, for one asset and for several."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ..harness import Audit
from ..inputs import Real

YEAR = 252


def sma(p: Any) -> Any:
    return pd.DataFrame(p).rolling(4).mean().to_numpy()[3:].reshape(-1, *p.shape[1:])


def equity(r: Any) -> Any:
    return np.cumprod(np.insert(1 + r, 0, 1, axis=0), axis=0)


def total_return(r: Any) -> Any:
    return np.expm1(np.log1p(r).sum(0)) if np.all(r > -1) else equity(r)[-1] - 1


def deviation(r: Any) -> Any:
    return np.std(r - r[0], axis=0)


OF_PRICES: dict[str, Callable[[Any], Any]] = {
    "returns(x)": lambda p: p[1:] / p[:-1] - 1,
    "log_returns(x)": lambda p: np.diff(np.log(p), axis=0),
    "sma(x, 4)": sma,
    "max_drawdown(x)": lambda p: np.max(1 - p / np.maximum.accumulate(p), axis=0),
}

OF_RETURNS: dict[str, Callable[[Any], Any]] = {
    "equity(x)": equity,
    "total_return(x)": total_return,
    "cagr(x, 12)": lambda r: np.expm1(12 * np.log1p(r).mean(0)),
    f"ann_vol(x, {YEAR})": lambda r: YEAR**0.5 * deviation(r),
    f"sharpe(x, {YEAR})": lambda r: YEAR**0.5 * r.mean(0) / deviation(r),
    f"sortino(x, {YEAR})": lambda r: r.mean(0) / np.sqrt(np.mean(r.clip(max=0) ** 2, 0) / YEAR),
}


def audit(a: Audit) -> None:
    for shape in ((13,), (13, 3)):
        returns = 0.02 * a.rng.normal(size=shape)
        for call, reference in OF_PRICES.items():
            a.compare(f"backtest.{call}", reference, x=Real(equity(10 * returns)))
        for call, reference in OF_RETURNS.items():
            a.compare(f"backtest.{call}", reference, x=Real(returns))
    a.holds("backtest.equity(zeros(0)) == [1] and backtest.total_return(zeros(0)) == 0")
    a.holds("backtest.total_return([0.1, -1]) == -1 and backtest.cagr([0.1, -1], 12) == -1")
    a.refuses("backtest.sma(ones(5), 2.5)", "2.5")
    a.refuses("backtest.max_drawdown([-1, -2, -5])", "above 0")
    a.refuses("backtest.sharpe([1, 2], 0)", "periods")
    a.refuses("backtest.sharpe([1, 2], [12, 252])", "periods")
