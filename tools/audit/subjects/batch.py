"""std/batch against scikit-learn and NumPy. The shuffles differ, so splits are compared by size."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split
from sklearn.utils import gen_batches

from ..harness import Audit
from ..inputs import Labels, Real

DEFINITIONS = """
fn sizes(parts) = tensor(map(len, parts))
fn counts(y) = tensor(map(fn(c) = len(batch.where_label(y, c)), range(3)))
fn fold_counts(y, folds) = stack(map(fn(pair) = counts(batch.take(y, pair[1])), folds))
"""


def counts(y: Any) -> Any:
    return np.bincount(y, minlength=3)


def sizes(parts: Any) -> Any:
    return np.array([len(part) for part in parts])


def three_way_sizes(n: int, val: float, test: float) -> Any:
    held = [len(train_test_split(range(n), test_size=frac)[1]) for frac in (val, test)]
    return np.repeat([n - sum(held), *held], 2)


def stratified_counts(y: Any, frac: float) -> Any:
    return counts(train_test_split(y, train_size=frac, stratify=y, random_state=0)[0])


def stratified_fold_counts(y: Any, k: int) -> Any:
    return np.array([counts(y[val]) for _, val in StratifiedKFold(k).split(y, y)])


def padded(seqs: list[Any], maxlen: int) -> Any:
    def fit(row: Any, value: float) -> Any:
        return np.pad(row, (0, maxlen), constant_values=value)[:maxlen]

    return [np.stack([fit(s, -1) for s in seqs]), np.stack([fit(np.ones(len(s)), 0) for s in seqs])]


def masked_mean(x: Any, mask: Any) -> Any:
    return np.stack([np.average(rows[w > 0], 0, w[w > 0]) for rows, w in zip(x, mask)])


def audit_splits(a: Audit) -> None:
    for n in 7, 9, 64, 101:
        a.compare(
            "sizes(batch.split_indices(n, frac, 1))",
            lambda n, frac: sizes(train_test_split(range(n), train_size=frac)),
            n=n,
            frac=0.75,
        )
        a.compare(
            "sizes(batch.train_val_test_split(zeros(n), zeros(n), val, test, 1))",
            three_way_sizes,
            n=n,
            val=0.1,
            test=0.25,
        )
        a.compare(
            "stack(map(sizes, batch.kfold_indices(n, k, 1)))",
            lambda n, k: np.stack([sizes(pair) for pair in KFold(k).split(range(n))]),
            n=n,
            k=5,
        )
    for members in (7, 4, 2), (50, 9, 6), (13, 12, 0):
        y = Labels(np.repeat([0, 1, 2], members))
        split = "counts(batch.stratified_split(y, y, 3, frac, 1)[1])"
        a.compare(split, stratified_counts, y=y, frac=0.7)
        folds = "fold_counts(y, batch.stratified_kfold_indices(y, 3, k, 1))"
        a.compare(folds, stratified_fold_counts, y=y, k=2)
    a.holds("sort(batch.shuffled_indices(9, 1)) == batch.ordered_indices(9)")
    parts = "batch.stratified_indices(arange(0, 9, 1) % 3, 3, 0.5, 1)"
    a.holds(f"sort(batch.concat_idx({parts}[0], {parts}[1])) == range(9)")
    for frac in "-0.1", "1.5", "nan":
        a.refuses(f"batch.split_indices(10, {frac}, 1)")
        a.refuses(f"batch.train_val_test_split(ones(10), ones(10), 0.1, {frac}, 1)")
    for label in "3", "-1", "0.5", "nan":
        a.refuses(f"batch.stratified_indices(tensor([0, 1, 0, {label}]), 3, 0.5, 1)")


def audit_rows(a: Audit) -> None:
    X, y = a.rng.normal(size=(11, 2)), np.arange(11.0)
    rows = "gather(X, {0}[1]) == {0}[0]"
    a.holds(rows.format("batch.shuffle(X, y, 1)"), X=X, y=y)
    a.holds(rows.format("batch.shuffle_all([X, y], 1)"), X=X, y=y)
    a.holds(rows.format("batch.train_test_split(X, y, 0.8, 1)"), X=X, y=y)
    a.holds(rows.format("batch.epoch_batches(X, y, 4, false, 1)[2]"), X=X, y=y)
    a.compare(
        "batch.eval_batches(X, y, 4)",
        lambda X, y: [[X[part], y[part]] for part in gen_batches(len(X), 4)],
        X=Real(X),
        y=y,
        aligned="X y",
        skip="column",
    )
    a.compare(
        "[sizes(batch.batch_indices(range(n), 4, false)), batch.batch_count(n, 4, true)]",
        lambda n: [np.array([part.stop - part.start for part in gen_batches(n, 4)]), n // 4],
        n=11,
    )
    a.compare("batch.reorder(x, [2, 0])", lambda x: [x[2], x[0]], x=Real(y))


def audit_padding(a: Audit) -> None:
    seqs = [Real(a.rng.normal(size=n)) for n in (1, 5, 3)]
    a.compare("batch.pad_sequences(seqs, maxlen, -1)", padded, seqs=seqs, maxlen=4)
    a.compare("batch.max_length(seqs)", lambda seqs: max(map(len, seqs)), seqs=seqs)
    mask = np.array([[1, 0, 1, 1], [1, 1, 0, 0], [1, 0, 0, 0]])
    a.compare("batch.mask_to_bias(m)", lambda m: -1e9 * (1 - m), m=Labels(mask))
    x = Real(a.rng.normal(size=(3, 4, 2)))
    for weights in Labels(mask), mask * 1e-9:
        a.compare("batch.masked_mean(x, m)", masked_mean, x=x, m=weights, aligned="x m")


def audit(a: Audit) -> None:
    a.define(DEFINITIONS)
    audit_splits(a)
    audit_rows(a)
    audit_padding(a)
