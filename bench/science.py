"""Time fits against arch and SciPy, and the sampler against NumPyro.

Each run is a new process. "Fit" is the time from the data to the answer, with all of twill's
compiling in it, and "process" adds starting up and imports. NumPyro's time to compile is left out.
"""

from __future__ import annotations

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from harness import measure, print_heading, print_row

DAYS, ROWS, FEATURES = 2500, 1000, 25
TIMES = np.linspace(0, 20, 41)
RATES, GUESS = [1.1, 0.4, 0.1, 0.4], [1.2, 0.45, 0.11, 0.38]
EFFECTS, ERRORS = [28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]

Answer = Callable[[], Any]

PROGRAM = """
import "std/integrate" as integrate
import "std/mcmc" as mcmc
import "std/optimize" as optimize
let data = load("data.npz")
{source}
let start = mono_ns()
let found = answer()
print(f64(mono_ns() - start) / 1e9)
save(found, "answer.npy")
"""

GARCH_FIT = """
let (lower, upper) = [[-inf, 1e-6, 0, 0], [inf, inf, 1, 1]]
fn answer() = optimize.minimize(nll, [0, 0.1, 0.1, 0.8], lower = lower, upper = upper).x
"""
GARCH_LOOP = """
fn nll(q) {
  let (mu, omega, alpha, beta) = q
  let (variance, total) = [var(data.returns), 0]
  for r in data.returns {
    let shock = square(r - mu)
    total += log(variance) + shock / variance
    variance = omega + alpha * shock + beta * variance
  }
  total / 2
}
"""
GARCH_TENSORS = """
fn nll(q) {
  let shocks = square(data.returns - q[0])
  let variance = recurrence(pad(q[1] + q[2] * shocks[:-1], 0, 1, 0, var(data.returns)), q[3])
  sum(log(variance) + shocks / variance) / 2
}
"""
ODE_FIT = f"""
fn path(q) {{
  fn rate(z, t) = [q[0] * z[0] - q[1] * z[0] * z[1], q[2] * z[0] * z[1] - q[3] * z[1]]
  integrate.odeint(rate, [10, 5], data.times, rtol = 1e-8, atol = 1e-8)
}}
fn answer() = optimize.least_squares(fn(q) = path(q) - data.counts, {GUESS}).x
"""
SCHOOLS = f"""
fn logp(p) {{
  let misses = ({EFFECTS} - p.mu - p.tau * p.z) / {ERRORS}
  -log1p(square(p.tau / 5)) - (square(p.mu / 5) + sum(square(p.z)) + sum(square(misses))) / 2
}}
fn answer() {{
  let p = mcmc.nuts(logp, {{ mu: 0, tau: 1, z: zeros(8) }}, lower = {{ tau: 0 }}).draws
  concat([stack([p.mu, p.tau], 2), p.z], 2)
}}
"""
LOGISTIC = f"""
fn logp(w) {{
  let z = data.X @ w
  sum(data.y * z - logaddexp(0, z)) - sum(square(w)) / 2
}}
fn answer() = mcmc.nuts(logp, zeros({FEATURES})).draws
"""


# The peers. Each is given the data, imports what it needs, and gives the work to be timed.


def rate(z: Any, q: Any) -> list[float]:
    return [q[0] * z[0] - q[1] * z[0] * z[1], q[2] * z[0] * z[1] - q[3] * z[1]]


def arch_garch(data: Any) -> Answer:
    from arch import arch_model

    returns = data["returns"]
    return lambda: arch_model(returns).fit(disp="off", backcast=returns.var()).params.to_numpy()


def scipy_odeint(data: Any) -> Answer:
    from scipy import integrate, optimize

    def misses(q: Any) -> Any:
        path = integrate.odeint(lambda z, _: rate(z, q), [10, 5], TIMES, rtol=1e-8, atol=1e-8)
        return (path - counts).ravel()

    counts = data["counts"]
    return lambda: optimize.least_squares(misses, GUESS).x


def scipy_solve_ivp(data: Any) -> Answer:
    from scipy import integrate, optimize

    def misses(q: Any) -> Any:
        options = {"t_eval": TIMES, "rtol": 1e-8, "atol": 1e-8}
        path = integrate.solve_ivp(lambda _, z: rate(z, q), (0, 20), [10, 5], **options)
        return (path.y.T - counts).ravel()

    counts = data["counts"]
    return lambda: optimize.least_squares(misses, GUESS).x


def numpyro_chains(model: Callable[[Any, Any], None]) -> Answer:
    """Four chains at once, each compiled whole, in f64. The first run does the compiling."""
    import jax
    import numpyro

    numpyro.set_host_device_count(4)
    numpyro.enable_x64()

    def chain(key: Any) -> Any:
        kernel = numpyro.infer.NUTS(lambda: model(numpyro.sample, numpyro.distributions))
        run = numpyro.infer.MCMC(kernel, num_warmup=1000, num_samples=1000, progress_bar=False)
        run.run(key)
        return jax.numpy.column_stack(jax.tree.leaves(run.get_samples()))

    keys = jax.random.split(jax.random.key(1), 4)
    chains = jax.pmap(chain)
    chains(keys).block_until_ready()
    return lambda: np.asarray(chains(keys))


def numpyro_schools(_: Any) -> Answer:
    def model(sample: Any, dist: Any) -> None:
        mu, tau = sample("mu", dist.Normal(0, 5)), sample("tau", dist.HalfCauchy(5))
        z = sample("z", dist.Normal(0, 1).expand([8]))
        sample("y", dist.Normal(mu + tau * z, np.array(ERRORS)), obs=np.array(EFFECTS))

    return numpyro_chains(model)


def numpyro_logistic(data: Any) -> Answer:
    def model(sample: Any, dist: Any) -> None:
        w = sample("w", dist.Normal(0, 1).expand([FEATURES]))
        sample("y", dist.Bernoulli(logits=data["X"] @ w), obs=data["y"])

    return numpyro_chains(model)


FITS = [
    ("GARCH, with `recurrence`", GARCH_TENSORS + GARCH_FIT, "arch", arch_garch),
    ("GARCH, as a loop", GARCH_LOOP + GARCH_FIT, "arch", arch_garch),
    ("Predator and prey", ODE_FIT, "SciPy's `solve_ivp`", scipy_solve_ivp),
    ("Predator and prey", ODE_FIT, "SciPy's `odeint`", scipy_odeint),
]
POSTERIORS = [
    ("Eight schools", SCHOOLS, numpyro_schools),
    (f"Logistic regression, {ROWS} x {FEATURES}", LOGISTIC, numpyro_logistic),
]
FIT_TARGET, SAMPLER_TARGET = 3.0, 1.5


def write_data(folder: Path) -> None:
    from scipy import integrate

    rng = np.random.default_rng(1)
    returns, variance = rng.normal(size=DAYS), 1.0
    for day in range(DAYS):
        returns[day] *= np.sqrt(variance)
        variance = 0.02 + 0.08 * returns[day] ** 2 + 0.9 * variance
    path = integrate.odeint(lambda z, _: rate(z, RATES), [10, 5], TIMES)
    x = rng.normal(size=(ROWS, FEATURES))
    y = 1.0 * (rng.logistic(size=ROWS) < x @ rng.normal(0, 0.3, FEATURES))
    counts = path + rng.normal(0, 0.15, path.shape)
    np.savez(folder / "data.npz", returns=returns + 0.05, times=TIMES, counts=counts, X=x, y=y)


class Run(NamedTuple):
    fit_seconds: float
    process_seconds: float
    answer: Any


def best_run(command: list[str | Path], folder: Path, times: int) -> Run:
    runs = []
    for _ in range(times):
        start = time.perf_counter()
        seconds = json.loads(measure(command).output)
        runs.append((seconds, time.perf_counter() - start))
    fit_seconds, process_seconds = np.min(runs, 0)
    return Run(fit_seconds, process_seconds, np.load(folder / "answer.npy"))


def run_twill(twill: str, source: str, folder: Path, times: int) -> Run:
    (folder / "program.tw").write_text(PROGRAM.format(source=source))
    return best_run([twill, "run", folder / "program.tw"], folder, times)


def run_peer(peer: Callable[[Any], Answer], folder: Path, times: int) -> Run:
    return best_run([sys.executable, __file__, "--peer", peer.__name__, folder], folder, times)


def be_peer(name: str, folder: Path) -> None:
    work = globals()[name](dict(np.load(folder / "data.npz")))
    start = time.perf_counter()
    answer = work()
    print(time.perf_counter() - start)
    np.save(folder / "answer.npy", answer)


def verdict(ratio: float, target: float) -> str:
    return f"{ratio:.1f}" + (" short" if ratio < target else "")


def compare_fits(twill: str, folder: Path) -> bool:
    print_heading(
        "Fit",
        "Peer",
        "twill, ms",
        "Peer, ms",
        "Speed-up",
        "twill's process, ms",
        "Peer's process, ms",
    )
    peers = {peer: run_peer(peer, folder, 2) for peer in {each[3] for each in FITS}}
    ratios = []
    for name, source, peer_name, peer in FITS:
        ours, theirs = run_twill(twill, source, folder, 2), peers[peer]
        np.testing.assert_allclose(ours.answer, theirs.answer, rtol=0.01)
        ratios.append(theirs.fit_seconds / ours.fit_seconds)
        fits = [f"{run.fit_seconds * 1e3:.1f}" for run in (ours, theirs)]
        processes = [f"{run.process_seconds * 1e3:.0f}" for run in (ours, theirs)]
        print_row(name, peer_name, *fits, verdict(ratios[-1], FIT_TARGET), *processes)
    return min(ratios) >= FIT_TARGET


def least_effective_draws(twill: str, draws: Any, folder: Path) -> float:
    np.save(folder / "draws.npy", draws)
    source = 'fn answer() = min(mcmc.ess(load("draws.npy")))'
    return float(run_twill(twill, source, folder, 1).answer)


def compare_samplers(twill: str, folder: Path) -> bool:
    print_heading(
        "Posterior", "twill, s", "NumPyro, s", "twill's draws", "NumPyro's draws", "Speed-up"
    )
    ratios = []
    for name, source, peer in POSTERIORS:
        runs = [run_twill(twill, source, folder, 1), run_peer(peer, folder, 1)]
        ours, theirs = (run.answer.mean((0, 1)) for run in runs)
        assert np.all(np.abs(ours - theirs) < 0.15 * runs[1].answer.std((0, 1)))
        sizes = [least_effective_draws(twill, run.answer, folder) for run in runs]
        ratios.append(sizes[0] / runs[0].fit_seconds / (sizes[1] / runs[1].fit_seconds))
        seconds = [f"{run.fit_seconds:.2f}" for run in runs]
        print_row(name, *seconds, *map(round, sizes), verdict(ratios[-1], SAMPLER_TARGET))
    return min(ratios) >= SAMPLER_TARGET


def main() -> int:
    if sys.argv[1] == "--peer":
        be_peer(sys.argv[2], Path(sys.argv[3]))
        return 0
    twill = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as name:
        write_data(Path(name))
        are_fits_quick = compare_fits(twill, Path(name))
        print()
        return 0 if compare_samplers(twill, Path(name)) and are_fits_quick else 1


if __name__ == "__main__":
    sys.exit(main())
