"""std/random: its samples against SciPy's distributions, by tests that a right sampler passes."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import stats

from ..harness import Audit

COUNT = 20000
LEVEL = 1e-4

DEFINITIONS = f"""
fn draws(draw) {{
  let r = random.new_rng(1)
  tensor(map(fn(_) = draw(r), range({COUNT})))
}}
fn shares(values, cuts) = mean(less_equal(unsqueeze(tensor(values), 1), cuts).to(f64), 0)
fn code(items) = tensor(items[:2]) @ [3, 1]
"""


def follows(a: Audit, sample: str, cuts: Any, shares: Any) -> None:
    """The Kolmogorov-Smirnov test, with the distribution's share at or below each cut."""
    bound = stats.kstwo.isf(LEVEL, COUNT)
    a.holds(
        f"max(abs(shares({sample}, cuts) - expected)) < {bound}",
        cuts=np.asarray(cuts, dtype=np.float64),
        expected=np.asarray(shares),
    )


def follows_law(a: Audit, sample: str, law: Any) -> None:
    cuts = law.ppf(np.linspace(0.001, 0.999, 60))
    follows(a, sample, cuts, law.cdf(cuts))


def audit(a: Audit) -> None:
    a.define(DEFINITIONS)
    laws = {
        "random.uniform(r)": stats.uniform(),
        "random.uniform_open(r)": stats.uniform(),
        "random.uniform(random.split_rng(r))": stats.uniform(),
        "f64(random.next_bits(r))": stats.uniform(0, 2**53),
        "random.normal(r)": stats.norm(),
        "if random.bernoulli(r, 0.3) { 1 } else { 0 }": stats.bernoulli(0.3),
        "random.below(r, 7)": stats.randint(0, 7),
        "random.int_range(r, -5, 6)": stats.randint(-5, 6),
        "f64(random.below(r, 6917529027641081856))": stats.uniform(0, 3 * 2.0**61),
        "random.below(r, 6917529027641081856) % 3": stats.randint(0, 3),
        "random.choice(r, range(5))": stats.randint(0, 5),
    }
    for scale in 1e-9, 1, 1e9:
        laws[f"random.uniform_range(r, {-scale}, {3 * scale})"] = stats.uniform(-scale, 4 * scale)
        laws[f"random.normal_with(r, {scale}, {2 * scale})"] = stats.norm(scale, 2 * scale)
    for draw, law in laws.items():
        follows_law(a, f"draws(fn(r) = {draw})", law)
    follows_law(a, f"random.uniforms(rng(2), {COUNT})", stats.uniform())
    follows_law(a, f"random.normals(random.new_rng(2), {COUNT})", stats.norm())
    follows_law(a, f"random.choices(rng(2), range(5), {COUNT})", stats.randint(0, 5))

    # The first two of three items tell the six orders apart.
    orders = ["shuffle(r, range(3))", "shuffled(r, range(3))", "sample(r, range(3), 2)"]
    for order in [*orders, "permutation(r, 3)"]:
        follows(a, f"draws(fn(r) = code(random.{order}))", [1, 2, 3, 5, 6, 7], np.arange(1, 7) / 6)

    for n in 1, 2, 3, 1024, 1025, 2**53:
        a.compare("f64(random.bits_for(n))", lambda n: (n - 1).bit_length(), n=n)

    # NumPy's Generator refuses each of these too.
    for call in (
        "uniform_range(rng(1), 1, 0)",
        "uniform_range(rng(1), 0, nan)",
        "uniform_range(rng(1), -1e308, 1e308)",
        "bernoulli(rng(1), -0.1)",
        "bernoulli(rng(1), nan)",
        "normal_with(rng(1), 0, -1)",
        "int_range(rng(1), 2, 2)",
        "choice(rng(1), list())",
        "choices(rng(1), [1, 2], -1)",
        "sample(rng(1), [1, 2], 3)",
        "uniforms(rng(1), -1)",
        "new_rng(0.5)",
    ):
        a.refuses(f"random.{call}")
