"""std/metrics against scikit-learn."""

from __future__ import annotations

import itertools
from functools import partial
from typing import Any

import numpy as np
from sklearn import metrics as sk

from ..harness import Audit
from ..inputs import Labels, Real

CLASSES = list(range(5))


def specificities(y: Any, pred: Any) -> Any:
    negatives = sk.multilabel_confusion_matrix(y, pred, labels=CLASSES)[:, 0]
    return negatives[:, 0] / negatives.sum(1)


def many_classes(a: Audit) -> None:
    references = {
        "confusion(y, pred, 5)": partial(sk.confusion_matrix, labels=CLASSES),
        "accuracy(y, pred)": sk.accuracy_score,
        "balanced_accuracy(y, pred, 5)": sk.balanced_accuracy_score,
        "cohen_kappa(y, pred, 5)": sk.cohen_kappa_score,
        "specificity_per_class(y, pred, 5)": specificities,
    }
    for average in (None, "macro", "micro", "weighted"):
        options = {"labels": CLASSES, "average": average}
        ending = average or "per_class"
        for name in ("precision", "recall", "f1"):
            score = getattr(sk, f"{name}_score")
            references[f"{name}_{ending}(y, pred, 5)"] = partial(score, **options)
        if average in (None, "macro"):
            references[f"fbeta_{ending}(y, pred, 5, 2)"] = partial(
                sk.fbeta_score, beta=2, **options
            )

    # Class 3 is only predicted, and class 4 never occurs.
    y, pred = a.rng.integers(0, 3, 30), a.rng.integers(0, 4, 30)
    for call, reference in references.items():
        call = f"metrics.{call}"
        a.compare(call, reference, y=Labels(y), pred=Labels(pred), aligned="y pred")
        padded = {"y": np.append(y, -100), "pred": np.append(pred, 1)}
        a.compare(call, lambda y, pred, f=reference: f(y[:-1], pred[:-1]), **padded)
        for wrong in (0.5, np.nan) if call.startswith("metrics.acc") else (0.5, np.nan, -1, 5):
            a.refuses(call, "found", y=np.append(y, wrong), pred=np.append(pred, 0))
            a.refuses(call, "found", y=np.append(y, 0), pred=np.append(pred, wrong))
    a.compare("metrics.support_per_class(y, 5)", partial(np.bincount, minlength=5), y=Labels(y))
    a.compare("metrics.onehot_rows(y, 5)", lambda y: np.eye(5)[y], y=Labels(y))
    a.compare("metrics.diagonal(M)", np.diag, M=Real(a.rng.normal(size=(3, 3))))
    a.compare("metrics.cohen_kappa(y, y, 2)", lambda y: np.nan, y=np.ones(3))


def two_classes(a: Audit) -> None:
    references = {
        "precision(y, pred)": sk.precision_score,
        "recall(y, pred)": sk.recall_score,
        "specificity(y, pred)": partial(sk.recall_score, pos_label=0),
        "f1(y, pred)": sk.f1_score,
        "fbeta(y, pred, 0.5)": partial(sk.fbeta_score, beta=0.5),
        "mcc(y, pred)": sk.matthews_corrcoef,
        "binary_counts(y, pred)": lambda y, p: sk.confusion_matrix(y, p, labels=[0, 1]).ravel(),
    }
    y, pred = a.rng.integers(0, 2, (2, 21))
    for call, f in references.items():
        call = f"metrics.{call}"
        a.compare(call, f, y=Labels(y), pred=Labels(pred), aligned="y pred")
        for one, other in itertools.product((0, 1), repeat=2):
            a.compare(call, f, y=np.full(3, one), pred=np.full(3, other))
        for pair in ([-1, 1], [1, 2], [-7, -3], ["ham", "spam"]):
            named: dict[str, Any] = {"y": [pair[i] for i in y], "pred": [pair[i] for i in pred]}
            a.compare(call, lambda *_, f=f: f(y, pred), **named)
        a.refuses(call, "two labels", y=2 * y - 1, pred=pred)
        a.refuses(call, "whole", y=y, pred=pred * 0.9)


def roc_curve(y: Any, scores: Any) -> Any:
    fpr, tpr, thresholds = sk.roc_curve(y, scores, drop_intermediate=False)
    return [fpr, tpr, np.append(thresholds[1] + 1, thresholds[1:])]


def pr_curve(y: Any, scores: Any) -> Any:
    precision, recall, thresholds = sk.precision_recall_curve(y, scores)
    return [recall[-2::-1], precision[-2::-1], thresholds[::-1]]


def top_2_accuracy(y: Any, scores: Any) -> Any:
    """The mean over every order of the classes, since scikit-learn breaks ties by that order."""
    orders = map(np.array, itertools.permutations(range(3)))
    return np.mean([sk.top_k_accuracy_score(np.argsort(p)[y], scores[:, p]) for p in orders])


def rankings(a: Audit) -> None:
    y, scores = a.rng.integers(0, 2, 21), Real(a.rng.normal(size=21))
    for name, f in {
        "auc_roc": sk.roc_auc_score,
        "average_precision": sk.average_precision_score,
        "roc_curve": roc_curve,
        "pr_curve": pr_curve,
    }.items():
        call = f"metrics.{name}(y, scores)"
        a.compare(call, f, y=Labels(y), scores=scores, aligned="y scores")
        for labels in (2 * y - 1, y + 1):
            a.compare(call, lambda _, s, f=f: f(y, s), y=labels, scores=scores.values)
        a.compare(call, f, y=np.ones(21), scores=scores.values)
        a.refuses(call, "two labels", y=np.arange(21) % 3, scores=scores)
    x = Real(np.sort(a.rng.normal(size=21)))
    a.compare("metrics.auc(x, y)", lambda x, y: np.trapezoid(y, x), x=x, y=scores, aligned="x y")
    a.compare("metrics.threshold(x, 0)", lambda x: np.heaviside(x, 1), x=scores)

    call = "metrics.top_k_accuracy(y, scores, 2)"
    y, scores = np.arange(12) % 3, Real(a.rng.normal(size=(12, 3)))
    a.compare(call, top_2_accuracy, y=Labels(y), scores=scores, aligned="y scores", skip="column")
    a.refuses(call, "3", y=y + 1, scores=scores)


def mape(y: Any, pred: Any) -> Any:
    """scikit-learn's has an epsilon."""
    return np.mean(np.where(y == pred, 0, np.abs((y - pred) / y)))


def smape(y: Any, pred: Any) -> Any:
    return np.mean(np.where(y == pred, 0, 2 * np.abs(y - pred) / (np.abs(y) + np.abs(pred))))


def regressions(a: Audit) -> None:
    references = {
        "r2(y, pred)": sk.r2_score,
        "r2_adjusted(y, pred, 2)": lambda y, pred: 1 - (1 - sk.r2_score(y, pred)) * 10 / 8,
        "explained_variance(y, pred)": sk.explained_variance_score,
        "mse(y, pred)": sk.mean_squared_error,
        "rmse(y, pred)": lambda y, pred: np.sqrt(sk.mean_squared_error(y, pred)),
        "mae(y, pred)": sk.mean_absolute_error,
        "mape(y, pred)": mape,
        "smape(y, pred)": smape,
        "weighted_mean(y, abs(pred))": lambda y, pred: np.average(y, weights=np.abs(pred)),
    }
    for (call, f), shape in itertools.product(references.items(), [(11,), (11, 2)]):
        y, pred = map(Real, a.rng.normal(size=(2, *shape)))
        a.compare(f"metrics.{call}", f, y=y, pred=pred, aligned="y pred")
    a.compare("metrics.r2(fill(0.1, 3), pred)", lambda pred: 0, pred=np.array([0.1, 0.2, 0.1]))
    a.compare("metrics.r2(y, y)", lambda y: sk.r2_score(y, y), y=np.ones(1))


def audit(a: Audit) -> None:
    for part in (many_classes, two_classes, rankings, regressions):
        part(a)
