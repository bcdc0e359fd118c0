"""std/loss against PyTorch and SciPy: values, and gradients in the prediction."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy import special
from scipy.spatial.distance import jensenshannon

from ..harness import Audit
from ..inputs import Labels, Real
from ..pytorch import by_torch, slope_by_torch


def compare(a: Audit, call: str, f: Any, skip: str = "", **inputs: Any) -> None:
    """A loss in x and t, and its gradient in x. PyTorch's slope at a NaN is often a number."""
    a.compare(f"loss.{call}", by_torch(f), aligned="x t", skip=skip, **inputs)
    a.compare(f"grad(fn(x) = loss.{call})(x)", slope_by_torch(f), skip=f"{skip} nan", **inputs)


def logcosh(x: Any, t: Any) -> Any:
    size = (x - t).abs()
    near = torch.log1p(2 * torch.sinh(size.clamp(max=30) / 2) ** 2)
    return torch.where(size < 30, near, size - np.log(2)).mean()


def regressions(a: Audit) -> None:
    x, t = map(Real, a.rng.normal(size=(2, 7)))
    compare(a, "mse(x, t)", F.mse_loss, x=x, t=t)
    compare(a, "mae(x, t)", F.l1_loss, x=x, t=t)
    compare(a, "huber(x, t, 0.75)", partial(F.huber_loss, delta=0.75), x=x, t=t)
    compare(a, "logcosh(x, t)", logcosh, x=x, t=t)
    compare(a, "weighted(x, abs(t))", lambda x, t: x @ t.abs() / t.abs().sum(), x=x, t=t)

    # A rate of exp(300) is beyond f32.
    counts = Labels(a.rng.integers(0, 9, 7))
    compare(a, "poisson_nll(x, t)", F.poisson_nll_loss, skip="narrow", x=x, t=counts)
    a.compare("loss.l1_penalty(p)", lambda p: np.abs(p).sum(), p=[x, t])
    a.compare("loss.l2_penalty(p)", lambda p: np.square(p).sum(), p=[x, t])
    a.refuses("loss.huber([1], [2], -1)", "delta")
    a.refuses("loss.poisson_nll([1], [-2])", "-2")


def many_classes(a: Audit) -> None:
    x, soft = Real(a.rng.normal(size=(6, 4))), a.rng.dirichlet(np.ones(4), 6)
    calls = {
        "cross_entropy_sparse(x, t, 4)": F.cross_entropy,
        "cross_entropy_batch(x, t)": F.cross_entropy,
        "cross_entropy(x, t)": F.cross_entropy,
        "nll_batch(x, t)": F.nll_loss,
        "nll(x, t)": partial(F.nll_loss, reduction="sum"),
    }
    for call, f in calls.items():
        for labels in ([3, 0, 1, 1, 2, 0], [0, 1, 1, 0, 0, 1], [3, 0, -100, -100, 2, 0]):
            compare(a, call, f, skip="column", x=x, t=Labels(labels))
        for wrong in (4, -1, 0.5, np.nan):
            a.refuses(f"loss.{call}", "0 to 3", x=x, t=np.array([0, 1, 2, 3, 0, wrong]))
    compare(a, "cross_entropy_batch(x, t)", F.cross_entropy, x=x, t=soft)
    compare(a, "nll_batch(x, t)", lambda x, t: -(x * t).sum(1).mean(), x=x, t=soft)

    row = Real(x.values[0])
    for target in (soft[0], soft[0] / 2):
        compare(a, "cross_entropy(x, t)", F.cross_entropy, x=row, t=target)
    a.compare("loss.cross_entropy(x, t)", by_torch(F.cross_entropy), x=row, t=Labels(2))
    a.refuses("loss.cross_entropy([1, 2, 3], [0, 2, 1])", "probabilities")
    smoothed = by_torch(partial(F.cross_entropy, label_smoothing=0.1))
    grid = Real(a.rng.normal(size=(2, 3, 2, 2)))
    for wanted in (np.array([0, 2, -100, 1] * 2).reshape(2, 2, 2), np.full((2, 3, 2, 2), 1 / 3)):
        a.compare("loss.cross_entropy(x, t, 0.1, axis = 1)", smoothed, x=grid, t=wanted)
    a.compare("loss.onehot(i, 4)", lambda i: np.eye(4)[i], i=Labels(2))
    a.compare("loss.onehot_rows(t, 4)", lambda t: np.eye(4)[t], t=Labels([1, 0, 1]))
    a.refuses("loss.onehot(4, 4)", "0 to 3")


def focal(x: Any, t: Any) -> Any:
    wrong_way = x * (1 - 2 * t)
    return -(torch.sigmoid(wrong_way) ** 2 * F.logsigmoid(-wrong_way)).mean()


def two_classes(a: Audit) -> None:
    x, t = Real(a.rng.normal(size=8)), Labels([0, 1, 1, 0, 1, 0, 0, 1])
    with_logits = F.binary_cross_entropy_with_logits
    compare(a, "bce_with_logits(x, t)", lambda x, t: with_logits(x, t.double()), x=x, t=t)
    compare(a, "bce_with_logits(x, t)", with_logits, x=x, t=a.rng.uniform(size=8))
    compare(a, "focal(x, t, 2)", focal, x=x, t=t)
    for sides in (t, Labels(2 * np.array(t.values) - 1)):
        for name, power in (("hinge", 1), ("hinge_squared", 2)):

            def hinge(x: Any, t: Any, power: int = power) -> Any:
                return (F.relu(1 - torch.where(t > 0, x, -x)) ** power).mean()

            compare(a, f"{name}(x, t)", hinge, x=x, t=sides)
    for call in (
        "bce_with_logits(x, t)",
        "focal(x, t, 2)",
        "bce(sigmoid(x), t)",
        "hinge(x, t + 1)",
    ):
        a.refuses(f"loss.{call}", "found", x=np.ones(2), t=np.array([-1, 1]))


def probabilities(a: Audit) -> None:
    p, q = a.rng.dirichlet(np.ones(4), (2, 3))
    tiny = np.array([[1e-9, 1 - 1e-9, 0, 0]] * 3)
    compare(a, "bce(x, t)", F.binary_cross_entropy, x=p[0], t=q[0])
    references = {
        "bce": lambda x, t: -np.mean(special.xlogy(t, x) + special.xlog1py(1 - t, -x)),
        "kl_div": lambda p, q: special.rel_entr(p, q).sum(),
        "kl_div_batch": lambda p, q: special.rel_entr(p, q).sum(1).mean(),
        "js_div": lambda p, q: np.sum(jensenshannon(p, q, axis=1) ** 2),
        "cross_entropy_probs": lambda p, q: -special.xlogy(p, q).sum(),
    }
    for name, f in references.items():
        call = f"loss.{name}(p, q)"
        a.compare(call, f, p=Real(p), q=Real(q), aligned="p q", skip="scale narrow ties")
        a.compare(f"loss.{name}(p.to(f16), q.to(f16))", f, p=p, q=q, tolerance=4e-3)
        for first, second in ((tiny, q), (p, tiny), (tiny, tiny[:, [1, 0, 2, 3]])):
            a.compare(call, f, p=first, q=second)
        a.refuses(call, "probabilities", p=np.log(p), q=q)


def audit(a: Audit) -> None:
    for part in (regressions, many_classes, two_classes, probabilities):
        part(a)
