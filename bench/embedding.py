"""Calls from Python: their fixed cost, a GARCH gradient beside JAX's, and large arrays.

It times the twill_lang that is installed, not the binary that it is given.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from harness import best_seconds, let_threads_sleep, print_heading, print_row

import twill_lang

MOST_SECONDS_A_CALL = 5e-6

SOURCE = """
fn doubled(x) = 2 * x
fn first(x) = x[0]
fn nll(q, returns) {
  let (omega, alpha, beta) = [q[0], q[1], q[2]]
  let variance = 0.5
  let total = 0.0
  for r in returns {
    total += log(variance) + r * r / variance
    variance = omega + alpha * r * r + beta * variance
  }
  total
}
"""


def nll(q: Any, returns: Any) -> Any:
    def day(variance: Any, r: Any) -> tuple[Any, Any]:
        return q[0] + q[1] * r * r + q[2] * variance, jnp.log(variance) + r * r / variance

    return jax.lax.scan(day, 0.5, returns)[1].sum()


def seconds(work: Callable[[], object]) -> float:
    let_threads_sleep()
    return best_seconds(work, budget=0.6, batch=0.02)


def compare(name: str, ours: Callable[[], Any], theirs: Callable[[], Any]) -> tuple[float, float]:
    np.testing.assert_allclose(ours(), theirs(), rtol=1e-9)
    own, peer = seconds(ours), seconds(theirs)
    print_row(name, f"{own * 1e6:,.1f}", f"{peer * 1e6:,.1f}", f"{peer / own:.1f}")
    return own, peer


def small_call(m: twill_lang.Module) -> bool:
    x, doubled = np.arange(8.0), jax.jit(lambda x: 2 * x)
    own, _ = compare("`2 * x`, 8 numbers", lambda: m.doubled(x), lambda: np.asarray(doubled(x)))
    return own < MOST_SECONDS_A_CALL


def garch(m: twill_lang.Module, days: int) -> bool:
    """Both take and give NumPy's arrays, as for SciPy. Only JAX has the returns in place."""
    q, returns = np.array([0.1, 0.1, 0.8]), np.sin(0.37 * np.arange(days))
    ours, theirs, placed = twill_lang.grad(m.nll), jax.jit(jax.grad(nll)), jnp.asarray(returns)
    own, peer = compare(
        f"GARCH gradient, {days:,} days",
        lambda: ours(q, returns),
        lambda: np.asarray(theirs(q, placed)),
    )
    return own <= peer


def large_argument(m: twill_lang.Module) -> None:
    x = np.ones(1_000_000)
    for name, argument in ("an array", x), ("held", twill_lang.hold(m, x)):
        took = seconds(lambda argument=argument: m.first(argument))  # type: ignore[misc]
        print_row(f"`x[0]`, a million numbers, {name}", f"{took * 1e6:,.1f}", "", "")


def main() -> int:
    jax.config.update("jax_enable_x64", True)
    m = twill_lang.run(SOURCE)
    print_heading("Call", "twill, µs", "`jax.jit`, µs", "Ratio")
    met = [small_call(m), garch(m, 2000)]
    garch(m, 100_000)  # too long to be recorded, so it has no target
    large_argument(m)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
