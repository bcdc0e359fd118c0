"""std/time against pandas and NumPy, and the parts of std/frame that take times.

A time goes in and comes out as whole seconds, which a float holds.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..harness import Audit

HELPERS = """
fn at(s) = s.to(i64) * time.SECOND
fn seconds(t) = t // time.SECOND
fn in_seconds(df) = { ...df, t: seconds(df.t) }
"""

FIELDS = ("year", "quarter", "month", "day", "weekday", "day_of_year", "hour", "minute", "second")
PERIODS = {"year": "Y", "quarter": "Q", "month": "M", "week": "W", "day": "D", "hour": "h"}
FORMATS = ("%Y-%m-%d %H:%M:%S", "%d/%m/%Y %I:%M:%S %p", "%A %B %d %Y %T.%f", "%Y%j%H%M%S")


def at(s: Any) -> Any:
    return pd.to_datetime(s, unit="s")


def seconds(t: Any) -> Any:
    return np.asarray(t, dtype="datetime64[s]").astype(np.int64)


def days(s: Any) -> Any:
    return (np.asarray(s, dtype=np.int64) // 86400).astype("datetime64[D]")


def compare_exactly(a: Audit, call: str, wanted: Any, **inputs: Any) -> None:
    a.holds(f"{call} == wanted", **inputs, wanted=np.asarray(wanted))


def audit_calendar(a: Audit, s: Any) -> None:
    t, exactly = at(s), partial(compare_exactly, a, s=s)
    for name in FIELDS:
        exactly(f"time.{name}(at(s))", getattr(t, name))
    fields = {name: np.asarray(getattr(t, name)) for name in FIELDS[:1] + FIELDS[2:4] + FIELDS[6:]}
    exactly(f"seconds(time.date({', '.join(fields)}))", s, **fields)
    exactly("seconds(time.month_end(at(s)))", seconds(t.normalize() + pd.offsets.MonthEnd(0)))
    for period, code in PERIODS.items():
        exactly(f'seconds(time.start_of(at(s), "{period}"))', seconds(t.to_period(code).start_time))
    exactly('seconds(time.start_of(at(s), "minute", 5))', seconds(t.floor("5min")))
    for period in ("year", "month", "week", "day", "second"):
        for n in (-13, 1, 25):
            moved = t + pd.DateOffset(**{f"{period}s": n})
            exactly(f'seconds(time.add(at(s), {n}, "{period}"))', seconds(moved))
    for period, code in {"month": "3MS", "day": "3D"}.items():
        steps = pd.date_range("2031-01-01", "2032-01-01", freq=code, inclusive="left")
        call = f'seconds(time.range(time.date(2031), time.date(2032), "{period}", 3))'
        exactly(call, seconds(steps))
    a.holds("time.is_missing(time.NaT) and not any(time.is_missing(at(s)))", s=s)


def audit_text(a: Audit, s: Any) -> None:
    for pattern in FORMATS:
        texts = list(at(s).strftime(pattern))
        a.holds("time.format(at(s), f) == texts", s=s, f=pattern, texts=texts)
        a.holds("time.parse(texts, f) == at(s)", s=s, f=pattern, texts=texts)
    zoned = [str(t) for t in at(s).tz_localize("UTC").tz_convert("-03:30")]
    a.holds("time.parse(texts) == at(s)", s=s, texts=zoned)


def audit_business_days(a: Audit) -> None:
    s, later, closed = 86400 * a.rng.integers(-60, 60, size=(3, 60))
    exactly = partial(compare_exactly, a, s=s, h=closed[:25])
    calendar = np.busdaycalendar(holidays=days(closed[:25]))
    exactly("time.is_business_day(at(s), at(h))", np.is_busday(days(s), busdaycal=calendar))
    for n in (-11, -1, 0, 1, 7):
        moved = np.busday_offset(days(s), n, "backward" if n > 0 else "forward", busdaycal=calendar)
        exactly(f"seconds(time.add_business_days(at(s), {n}, at(h)))", seconds(moved))
    later = np.maximum(s, later)
    counts = np.busday_count(days(s), days(later), busdaycal=calendar)
    exactly("time.business_days(at(s), at(e), at(h))", counts, e=later)


def in_thirties(start: Any, stop: Any, is_european: bool) -> Any:
    first = np.minimum(start.day, 30)
    last = np.where((stop.day == 31) & ((first == 30) | is_european), 30, stop.day)
    return (360 * (stop.year - start.year) + 30 * (stop.month - start.month) + last - first) / 360


def audit_day_counts(a: Audit) -> None:
    ends = seconds(pd.date_range("2031-01-01", periods=30, freq="ME"))
    s, e = np.sort([a.rng.choice(ends, 40) - 86400 * a.rng.integers(0, 2, 40) for _ in "se"], 0)
    day_by_day = [pd.date_range(x, y)[:-1].is_leap_year for x, y in zip(at(s), at(e))]
    wanted = {
        "act/365": (e - s) / 86400 / 365,
        "act/360": (e - s) / 86400 / 360,
        "act/act": np.array([np.sum(1 / (365 + is_leap)) for is_leap in day_by_day]),
        "30/360": in_thirties(at(s), at(e), False).to_numpy(),
        "30e/360": in_thirties(at(s), at(e), True).to_numpy(),
    }
    a.compare('time.elapsed(at(s), at(e), "week")', lambda s, e: (e - s) / 604800, s=s, e=e)
    for convention, years in wanted.items():
        a.compare(
            f'time.year_fraction(at(s), at(e), "{convention}")', lambda y, *_: y, y=years, s=s, e=e
        )


def resampled(s: Any, x: Any, rule: str, how: str) -> list[Any]:
    found = pd.Series(x, index=at(s)).resample(rule, label="left", closed="left").agg(how)
    return [seconds(found.index), found.to_numpy()]


def joined(left: Any, right: Any, **options: Any) -> Any:
    tables = [pd.DataFrame(table).sort_values("t", kind="stable") for table in (left, right)]
    found = pd.merge_asof(*tables, on="t", **options)
    return found.set_axis(tables[0].index).sort_index().v.to_numpy()


def audit_resampling_and_joins(a: Audit) -> None:
    a.define(HELPERS)
    s, x = a.rng.integers(-2e7, 4e7, size=40), a.rng.normal(size=40)
    x[::7] = np.nan
    functions = {
        "mean": "mean",
        "sum": "sum",
        "max": "max",
        "count": "len",
        "last": "fn(v) = v[-1]",
    }
    for period, rule in {"month": "MS", "week": "W-MON", "quarter": "QS"}.items():
        for how, f in functions.items():
            call = f'in_seconds(frame.resample({{ t: at(s), x: x }}, "t", "{period}", {f}))'
            a.compare(call, partial(resampled, rule=rule, how=how), s=s, x=x)

    left, right = ({"t": a.rng.integers(0, 40, 30), "g": a.rng.integers(0, n, 30)} for n in (4, 3))
    right["v"] = a.rng.normal(size=30)
    settings: dict[str, dict[str, Any]] = {
        "": {},
        'by = "g"': {"by": "g"},
        'by = ["g"], tolerance = 2': {"by": "g", "tolerance": 2},
        "exact = false": {"allow_exact_matches": False},
    }
    for direction in ("backward", "forward", "nearest"):
        for written, options in settings.items():
            call = f'frame.join_asof(left, right, "t", direction = "{direction}", {written}).v'
            a.compare(call, partial(joined, direction=direction, **options), left=left, right=right)


def audit(a: Audit) -> None:
    a.define(HELPERS)
    edges = pd.to_datetime(["1900-02-28", "1900-03-01", "1970-01-01", "2000-02-29", "2032-01-31"])
    s = np.concatenate([a.rng.integers(-8e9, 8e9, size=300), seconds(edges), seconds(edges) - 1])
    audit_calendar(a, s)
    audit_text(a, s)
    audit_business_days(a)
    audit_day_counts(a)
