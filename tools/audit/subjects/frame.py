"""std/frame against pandas. Its joins match NaN keys, so those are dropped first."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from ..harness import Audit
from ..inputs import Labels, Real
from .text import shown
from .time import audit_resampling_and_joins

Reference = Callable[..., Any]


def groups(df: Any) -> Any:
    return df.groupby("k", sort=False)


def aggregate(df: Any, how: Any) -> Any:
    return groups(df).v.agg(how).reset_index()


def merge(left: Any, right: Any, how: str) -> Any:
    matched = {"matched": 1} if how == "left" else {}
    partners = right.dropna(subset="k").assign(**matched)[[*matched, *right]]
    joined = left.merge(partners, on="k", how=how, suffixes=("", "_right"))
    return joined.fillna({"matched": 0})


def standardize(df: Any) -> Any:
    least = df.v.min()
    scaler = StandardScaler().fit(df[["v"]] - least)
    mean, sd = least + scaler.mean_[0], scaler.scale_[0]
    return [(df.v - mean) / sd, mean, sd]


def describe(df: Any) -> Any:
    return [df.count(), df.mean(), (df - df.min()).std(ddof=0), df.min(), df.max()]


OF_ONE: dict[str, Reference] = {
    "frame.names(df)": lambda df: shown(df.columns),
    "[frame.nrows(df), frame.ncols(df)]": lambda df: df.shape,
    'frame.has(df, "v") == 1 and frame.has(df, "w") == 0': lambda _: True,
    'frame.add_column(df, "w", df.v)': lambda df: df.assign(w=df.v),
    "frame.take_rows(df, [3, 0, 3])": lambda df: df.iloc[[3, 0, 3]],
    "[frame.head(df, 3), frame.head(df, -3)]": lambda df: [df.head(3), df.head(-3)],
    "[frame.tail(df, 99), frame.tail(df, -3)]": lambda df: [df.tail(99), df.tail(-3)],
    "frame.slice_rows(df, 2, 5)": lambda df: df[2:5],
    "frame.filter(df, df.v > 0)": lambda df: df[df.v > 0],
    "frame.is_in(df.k, df.k[:2])": lambda df: df.k.isin(df.k[:2].dropna()),
    "tensor(frame.mask_to_indices(df.v > 0))": lambda df: np.flatnonzero(df.v > 0),
    'frame.sort_by(df, "k")': lambda df: df.sort_values("k", kind="stable"),
    'frame.sort_by(df, "k", true)': lambda df: df.sort_values("k", kind="stable", ascending=False),
    "sort(tensor(frame.unique(df.k)))": lambda df: np.sort(df.k.unique()),
    'map(fn(g) = tensor(g[1]), frame.group_by(df, "k"))': lambda df: [
        part.index for _, part in groups(df)
    ],
    'frame.group_agg(df, "k", "v", len)': partial(aggregate, how=len),
    'frame.group_count(df, "k")': partial(aggregate, how="size"),
    **{
        f'frame.group_{how}(df, "k", "v")': partial(aggregate, how=how)
        for how in ("sum", "mean", "max", "min")
    },
    'frame.group_broadcast(df, "k", "v", len)': lambda df: groups(df).v.transform("size"),
    'frame.one_hot(df, "k", df.k[:2], ["a", "b"], true)': lambda df: df.assign(b=df.k == df.k[1]),
    'frame.encode_ordinal(df, "k", df.k[:1]).k': lambda df: (df.k == df.k[0]) - 1,
    '(fn(r) = [r[0].v, r[1], r[2]])(frame.standardize_column(df, "v"))': standardize,
    'frame.apply_standardize_column(df, "v", 0, 2)': lambda df: df.assign(v=df.v / 2),
    'frame.to_tensor(df, ["v", "k"])': lambda df: df[["v", "k"]].to_numpy(),
    "frame.to_matrix(df)": lambda df: df.to_numpy(),
    'frame.to_vector(df, "v")': lambda df: df.v,
    "frame.describe(df)": describe,
}

OF_TWO: dict[str, Reference] = {
    "frame.concat_rows(left, right)": lambda left, right: pd.concat([left, right]),
    'frame.join(left, right, "k")': partial(merge, how="inner"),
    'frame.left_join(left, right, "k")': partial(merge, how="left"),
}


def as_columns(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return [value[name] for name in value]
    return [as_columns(part) for part in value] if isinstance(value, list) else value


def on_records(reference: Reference) -> Reference:
    return lambda *records: as_columns(reference(*map(pd.DataFrame, records)))


def audit(a: Audit) -> None:
    def record(rows: int, kind: Any) -> Any:
        return {"k": kind(a.rng.integers(1, 7, size=rows)), "v": Real(a.rng.normal(size=rows))}

    for kind in (Real, Labels):
        df, right = record(14, kind), record(6, kind)
        for call, reference in OF_ONE.items():
            a.compare(call, on_records(reference), df=df)
        for call, reference in OF_TWO.items():
            a.compare(call, on_records(reference), left=df, right=right)

    ragged = {"k": np.ones(4), "v": np.ones(5)}
    for call in ("head(df, 1)", 'sort_by(df, "k")', 'group_sum(df, "k", "v")', "describe(df)"):
        a.refuses(f"frame.{call}", "4", "5", df=ragged)
    for call in ("filter(df, ones(3))", "filter(df, ones(14, 1))", 'add_column(df, "w", ones(3))'):
        a.refuses(f"frame.{call}", df=df)
    a.refuses('frame.sort_by(df, "k", "descending")', "descending", df=df)
    audit_resampling_and_joins(a)
