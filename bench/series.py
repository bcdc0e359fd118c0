"""Time std/stats and std/frame beside pandas, SciPy and statsmodels.

No figure has a target, but the two sides must agree.
"""

from __future__ import annotations

import argparse
import math
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from harness import BEST_SECONDS, best_seconds, let_threads_sleep, measure, print_heading, print_row
from scipy import stats

ROWS = 500_000
BUDGET = 0.15

SETUP = """
import "std/frame" as frame
import "std/stats" as stats
import "std/time" as time
fn read() = read_table("ticks.csv", dates = ["t"])
let df = read()
let X = reshape(df.x, -1, 10)
let keyed = { ...df, k: round(df.x * 1e4) % 100 }
fn total(x) = sum(x[not isnan(x)])
fn report(work) {
  let seconds = best_seconds(fn() = total(work()), {budget}, 0)
  print(f64_to_str(seconds), f64_to_str(total(work())))
}
"""


def workloads(path: Path) -> list[tuple[str, str, Callable[[], Any]]]:
    """The name of each, with what it computes in twill and in Python."""

    def read() -> Any:
        return pd.read_csv(path, parse_dates=["t"])

    df = read()
    X = df.x.to_numpy().reshape(-1, 10)
    keyed = df.assign(k=(df.x * 1e4).round() % 100)
    return [
        ("`read_table` with dates", "read().x", lambda: read().x),
        ("`ewm`", "frame.ewm(df.x, span = 20)", lambda: df.x.ewm(span=20).mean()),
        ("`rolling` mean of 20", "frame.rolling(df.x, 20, mean)", lambda: df.x.rolling(20).mean()),
        (
            "`rolling` of 20, with a function of your own, on 20,000 rows",
            "frame.rolling(df.x[:20000], 20, fn(w) = max(w) - w[0])",
            lambda: df.x[:20000].rolling(20).apply(lambda w: w.max() - w[0], raw=True),
        ),
        (
            "`rolling` sum over an hour",
            "frame.rolling(df.x, time.HOUR, sum, times = df.t)",
            lambda: df.rolling("1h", on="t").sum().x,
        ),
        (
            "`group_mean` of 100 groups",
            'frame.group_mean(keyed, "k", "x").value',
            lambda: keyed.groupby("k", sort=False).x.mean(),
        ),
        (
            "`resample` to daily means",
            'frame.resample(df, "t", "day", mean).x',
            lambda: df.resample("D", on="t").mean().x,
        ),
        (
            "`join_asof`",
            'frame.join_asof(df, df, "t").x_right',
            lambda: pd.merge_asof(df, df, on="t").x_y,
        ),
        (
            "`join_asof` by 100 groups",
            'frame.join_asof(keyed, keyed, "t", by = "k").x_right',
            lambda: pd.merge_asof(keyed, keyed, on="t", by="k").x_y,
        ),
        (
            "`ols`, 50,000 by 9",
            "stats.ols(X[:, 1:], X[:, 0]).stderr",
            lambda: sm.OLS(X[:, 0], sm.add_constant(X[:, 1:])).fit().bse,
        ),
        ("`cdf` of t", "stats.cdf(stats.student_t(4), df.x)", lambda: stats.t(4).cdf(df.x)),
        (
            "`ppf` of gamma, 50,000 points",
            "stats.ppf(stats.gamma(2.5), ndtr(X[:, 0]))",
            lambda: stats.gamma(2.5).ppf(stats.norm.cdf(X[:, 0])),
        ),
    ]


def write_ticks(path: Path) -> None:
    rng = np.random.default_rng(1)
    seconds = 1_900_000_000 + np.cumsum(rng.integers(1, 200, ROWS))
    ticks = {"t": pd.to_datetime(seconds, unit="s"), "x": rng.normal(size=ROWS).round(4)}
    pd.DataFrame(ticks).to_csv(path, index=False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill", help="the binary to time")
    twill = parser.parse_args().twill
    with tempfile.TemporaryDirectory() as folder:
        table, program = Path(folder, "ticks.csv"), Path(folder, "series.tw")
        write_ticks(table)
        jobs = workloads(table)
        reports = "".join(f"report(fn() = {ours})\n" for _, ours, _ in jobs)
        program.write_text(BEST_SECONDS + SETUP.replace("{budget}", str(BUDGET)) + reports)
        let_threads_sleep()
        lines = measure([twill, "run", program]).output.splitlines()

        print_heading(f"On {ROWS:,} rows", "twill, ms", "Peer, ms", "Speed-up")
        wrong = 0
        for (name, _, theirs), line in zip(jobs, lines, strict=True):
            seconds, total = map(float, line.split())
            peer = best_seconds(theirs, BUDGET, 0)
            agree = math.isclose(total, np.nansum(theirs()), rel_tol=1e-8)
            wrong += not agree
            speedup = f"{peer / seconds:.2f}{'' if agree else ' WRONG'}"
            print_row(name, f"{seconds * 1e3:.1f}", f"{peer * 1e3:.1f}", speedup)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
