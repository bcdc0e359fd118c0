"""std/sample against NumPy and SciPy. A draw is compared at the uniform number that it uses."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import softmax

from ..harness import Audit
from ..inputs import Real

# The first uniform draw of rng(1).
UNIFORM = 0.8946847163350924


def finite(logits: Any) -> Any:
    return np.asarray_chkfinite(logits)


def penalize(logits: Any) -> Any:
    moved = np.where(finite(logits) > 0, logits / 1.5, logits * 1.5)
    return np.where(np.isin(np.arange(len(logits)), [1, 3]), moved, logits)


def top_k(logits: Any, k: int) -> Any:
    return finite(logits) >= np.sort(logits)[-k]


def top_p(logits: Any, p: float) -> Any:
    """A token stays if those that are strictly likelier fall short of p."""
    probs = softmax(finite(logits))
    return np.array([probs[logits > logit].sum() < p for logit in logits])


def categorical(weights: Any) -> Any:
    return np.searchsorted(np.cumsum(finite(weights)) / weights.sum(), UNIFORM, side="right")


def sample_token(logits: Any) -> Any:
    scaled = np.where(top_k(logits, 6), logits / 0.7, -np.inf)
    kept = top_p(np.maximum(scaled, -1e300), 0.9)
    return categorical(softmax(np.where(kept, scaled, -np.inf)))


def audit(a: Audit) -> None:
    def of_logits(expression: str, reference: Callable[[Any], Any]) -> None:
        for offset in 0, -8:
            a.compare(expression, reference, z=Real(a.rng.normal(size=12) + offset))
        a.refuses(expression, "[1, 3]", z=np.ones((1, 3)))

    a.compare("sample.temperature(z, 0.7)", lambda z: z / 0.7, z=Real(a.rng.normal(size=12)))
    of_logits("sample.greedy(z)", lambda z: np.argmax(finite(z)))
    of_logits("equal(sample.top_k_filter(z, 4), z)", lambda z: top_k(z, 4))
    of_logits("equal(sample.top_p_filter(z, 0.8), z)", lambda z: top_p(z, 0.8))
    of_logits("argmax(sample.top_k_filter(z, 4))", lambda z: np.argmax(finite(z)))
    of_logits("sample.sample_logits(rng(1), z)", lambda z: categorical(softmax(z)))
    of_logits("sample.sample_token(rng(1), z, 0.7, 6, 0.9)", sample_token)
    of_logits("sample.penalize(z, [3, 1, 3], 1.5)", penalize)
    a.compare("sample.categorical(rng(1), w)", categorical, w=Real(a.rng.random(40)))
    for temp in "0", "-1", "nan":
        a.refuses(f"sample.temperature([1, 2], {temp})")
    a.refuses("sample.sample_token(rng(1), [1, 2], nan, 0, 1)")
    a.refuses("sample.sample_token(rng(1), [1, 2], 1, nan, 1)")
    a.refuses("sample.sample_token(rng(1), [1, 2], 1, 0, nan)")
