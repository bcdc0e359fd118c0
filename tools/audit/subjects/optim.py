"""std/optim against PyTorch."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import optim
from torch.optim import lr_scheduler

from ..harness import Audit
from ..inputs import Real
from ..pytorch import by_torch

# Each step in terms of s, which is [params, state...], with the size of s and PyTorch's optimiser.
STEPS = {
    "list(optim.sgd_step(s[0], g, 0.1))": (1, optim.SGD),
    "optim.momentum_step(s[0], g, s[1], 0.1, 0.9)": (2, partial(optim.SGD, momentum=0.9)),
    "optim.sgd_momentum_step(s[0], g, s[1], 0.1, 0.9, false)": (
        2,
        partial(optim.SGD, momentum=0.9),
    ),
    "optim.nesterov_step(s[0], g, s[1], 0.1, 0.9)": (
        2,
        partial(optim.SGD, momentum=0.9, nesterov=True),
    ),
    "optim.adam_step(s[0], g, s[1], s[2], t, 0.1, 0.9, 0.999, 1e-8)": (3, optim.Adam),
    "optim.adamw_step(s[0], g, s[1], s[2], t, 0.1, 0.9, 0.999, 1e-8, 0.01)": (3, optim.AdamW),
    "optim.rmsprop_step(s[0], g, s[1], 0.1, 0.99, 1e-8)": (2, optim.RMSprop),
    "optim.rmsprop_momentum_step(s[0], g, s[1], s[2], 0.1, 0.99, 1e-8, 0.9)": (
        3,
        partial(optim.RMSprop, momentum=0.9),
    ),
    "optim.adagrad_step(s[0], g, s[1], 0.1, 1e-10)": (2, optim.Adagrad),
}

TRAIN = """
fn train(step, size, w, slopes) {
  let s = map(fn(i) = if i == 0 { w } else { optim.zeros_like(w) }, range(size))
  for (i, g) in enumerate(slopes) { s = step(s, g, i + 1) }
  s[0]
}
fn in_dict(x) {
  let tree = dict_new()
  tree["layer.w"] = x
  tree
}
"""


def train(make: Any, w: Any, *slopes: Any) -> Any:
    optimiser = make([w], lr=0.1)
    for w.grad in slopes:
        optimiser.step()
    return w


def steps(a: Audit) -> None:
    a.define(TRAIN)
    w, g, h = map(Real, a.rng.normal(size=(3, 5)))
    for step, (size, make) in STEPS.items():
        run, reference = f"train(fn(s, g, t) = {step}, {size}", by_torch(partial(train, make))
        a.compare(f"{run}, w, [g, h])", reference, w=w, g=g, h=h, aligned="w g h")
        a.compare(f"{run}, in_dict(w), [in_dict(g)])", reference, w=w.values, g=g.values)
        for dtype in ("f16", "bf16", "f32"):
            a.holds(f'dtype({run}, w.to({dtype}), [g, g.to(f32)])) == "{dtype}"', w=w, g=g)
    a.refuses("optim.adam_step(1, 1, 0, 0, 0, 0.1, 0.9, 0.999, 1e-8)", "from 1")
    a.refuses("optim.adam_step(1, 1, 0, 0, 1, 0.1, 0.9, 999, 1e-8)", "b2")
    a.refuses("optim.sgd_step(list(1, 2), list(1, 2, 3), 0.1)", "2", "3")


# Each optimiser as a value, with its twin. The rate changes at each step.
OPTIMISERS = {
    "sgd(w)": optim.SGD,
    "sgd(w, momentum = 0.9, weight_decay = 0.1)": partial(
        optim.SGD, momentum=0.9, weight_decay=0.1
    ),
    "sgd(w, momentum = 0.9, nesterov = true)": partial(optim.SGD, momentum=0.9, nesterov=True),
    "adam(w)": optim.Adam,
    "adam(w, weight_decay = 0.1)": partial(optim.Adam, weight_decay=0.1),
    "adamw(w)": optim.AdamW,
    "rmsprop(w)": optim.RMSprop,
    "rmsprop(w, momentum = 0.9)": partial(optim.RMSprop, momentum=0.9),
    "adagrad(w, weight_decay = 0.1)": partial(optim.Adagrad, weight_decay=0.1),
}

FOLLOW = """
fn follow(opt, w, g, h) {
  (w, opt) = optim.step(opt, w, g)
  (w, opt) = optim.step(opt, w, h, lr = 0.3)
  optim.step(opt, w, g)[0]
}
"""


def follow(make: Any, w: Any, g: Any, h: Any) -> Any:
    optimiser = make([w])
    default = optimiser.defaults["lr"]
    for w.grad, optimiser.param_groups[0]["lr"] in ((g, default), (h, 0.3), (g, default)):
        optimiser.step()
    return w


def optimisers(a: Audit) -> None:
    a.define(FOLLOW)
    w, g, h = map(Real, a.rng.normal(size=(3, 5)))
    for call, make in OPTIMISERS.items():
        reference = by_torch(partial(follow, make))
        a.compare(f"follow(optim.{call}, w, g, h)", reference, w=w, g=g, h=h, aligned="w g h")


def clipped(tree: Any, max_norm: float = 1.0) -> Any:
    """PyTorch's has an epsilon."""
    norm = np.linalg.norm(tree)
    return [x * max_norm / norm if norm > max_norm else x for x in tree]


def clipping(a: Audit) -> None:
    tree = list(map(Real, a.rng.normal(size=(2, 5))))
    a.compare("optim.global_norm(g)", np.linalg.norm, g=tree)
    for scale in (1e-30, 1e30):
        g = tree[0].values * scale
        a.compare("optim.global_norm(g.to(f32))", np.linalg.norm, g=g, tolerance=1e-6)
    a.compare("optim.clip_by_global_norm(g, 1)", clipped, g=tree)
    a.compare("optim.clip_by_leaf_norm(g, 1)", lambda g: [clipped([x]) for x in g], g=tree)
    a.compare("optim.clip_by_value(g, 1)", lambda g: list(np.clip(g, -1, 1)), g=tree)
    for name in ("global_norm", "leaf_norm", "value"):
        a.refuses(f"optim.clip_by_{name}([3, 4], -1)", "-1")


def rates(make: Any) -> Any:
    optimiser = optim.SGD([torch.zeros(1)], lr=2)
    schedule = make(optimiser)
    found = []
    for _ in range(11):
        found += schedule.get_last_lr()
        schedule.step()
    return found


def warmup(optimiser: Any) -> Any:
    return lr_scheduler.LinearLR(optimiser, start_factor=1 / 4, total_iters=3)


def warmup_cosine(optimiser: Any) -> Any:
    parts = [warmup(optimiser), lr_scheduler.CosineAnnealingLR(optimiser, 6, 0.5)]
    return lr_scheduler.SequentialLR(optimiser, parts, milestones=[4])


def schedules(a: Audit) -> None:
    for call, make in {
        "const_schedule(2, t)": lambda o: lr_scheduler.ConstantLR(o, 1),
        "step_schedule(2, t, 3, 0.5)": lambda o: lr_scheduler.StepLR(o, 3, 0.5),
        "exp_schedule(2, t, 0.3)": lambda o: lr_scheduler.ExponentialLR(o, np.exp(-0.3)),
        "inv_time_schedule(2, t, 3)": lambda o: lr_scheduler.LambdaLR(o, lambda t: 1 / (1 + 3 * t)),
        "cosine_schedule(2, t, 10, 0.5)": lambda o: lr_scheduler.CosineAnnealingLR(o, 10, 0.5),
        "warmup_schedule(2, t, 4)": warmup,
        "warmup_cosine_schedule(2, t, 4, 10, 0.5)": warmup_cosine,
        "one_cycle_schedule(2, t, 10, 0.4, 0.5)": warmup_cosine,
    }.items():
        for times in ("range(11)", "map(i64, range(11))"):
            a.compare(f"map(fn(t) = f64(optim.{call}), {times})", partial(rates, make))


def audit(a: Audit) -> None:
    for part in (steps, optimisers, clipping, schedules):
        part(a)
