"""The diagnostics of std/mcmc against ArviZ, and its draws against SciPy's distributions."""

from __future__ import annotations

from functools import partial
from typing import Any

import arviz
import numpy as np
from scipy import signal, stats

from ..harness import Audit

# Whether the share of the draws below each quantile is within 4 Monte Carlo errors of its level.
HELPERS = """
fn follows(draws, quantiles, levels) {
  let table = mcmc.summary((unsqueeze(draws, 2) < quantiles).to(f64))
  max(abs(table.mean - levels) / table.mcse) < 4 and max(table.mcse) < 0.01
}
"""

# The logarithm of the density of x, with a start and any bounds; and its distribution.
POSTERIORS = [
    ("-square((x - 3) / 1e-4) / 2, 0", stats.norm(3, 1e-4)),
    ("-3 * log1p(x * x / 5), 0", stats.t(5)),
    ("-0.5 * log(x) - x, 1, lower = 0, target_accept = 0.9", stats.gamma(0.5)),
    ("log(x) + 4 * log1p(-x), 0.5, lower = 0, upper = 1", stats.beta(2, 5)),
    ("-x - exp(-x), 0, dense = true", stats.gumbel_r()),
]


def summary(x: Any) -> Any:
    tail = arviz.ess(x, method="tail", prob=(0.05, 0.95))
    spread = [np.mean(x), arviz.mcse(x), np.std(x, ddof=1), *np.quantile(x, [0.05, 0.5, 0.95])]
    return [np.reshape(each, 1) for each in (*spread, arviz.ess(x), tail, arviz.rhat(x))]


def audit(a: Audit) -> None:
    a.define(HELPERS)
    for chains, draws, memory in (
        (4, 500, 0),
        (2, 101, 0.9),
        (4, 300, -0.6),
        (3, 9, 0.3),
        (2, 40, 1),
    ):
        smooth = signal.lfilter([1], [1, -memory], a.rng.standard_t(3, (chains, draws)))
        for x in (smooth, np.round(smooth)):
            a.compare("mcmc.rhat(x)", arviz.rhat, x=x)
            a.compare("mcmc.ess(x)", arviz.ess, x=x)
            a.compare('mcmc.ess(x, "mean")', partial(arviz.ess, method="mean"), x=x)
        a.compare("mcmc.summary(x)", summary, x=smooth)

    levels = np.array([0.02, 0.2, 0.5, 0.8, 0.98])
    for arguments, distribution in POSTERIORS:
        draws_of = f"mcmc.nuts(fn(x) = {arguments}, draws = 5000, warmup = 300).draws"
        a.holds(f"follows({draws_of}, q, levels)", q=distribution.ppf(levels), levels=levels)

    # Neal's funnel is hard on a sampler, and its neck shows any bias in the choice of draws.
    funnel = "-square(p.v) / 2 - sum(square(p.x)) / 2 / exp(p.v) - 1.5 * p.v"
    call = (
        f"mcmc.nuts(fn(p) = {funnel}, {{ v: 0, x: zeros(3) }}, draws = 5000, target_accept = 0.9)"
    )
    a.holds(f"follows({call}.draws.v, q, levels)", q=stats.norm.ppf(levels), levels=levels)
