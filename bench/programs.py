"""Time whole programs, written in twill as a user would, against each peer at its best, by race.py.

JAX compiles the loops too (`scan`), PyTorch has its fused attention and LAPACK, and C is `cc -O2`.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import race  # isort: skip (it sets up the peers before they load)
import jax
import jax.numpy as jnp
import torch
from workloads import AUTODIFF, WORKLOADS, Array, Peer, Work, compiled, workload

WORKLOADS.clear()  # of the race's own
JAX = ("jax",)


def repeat(steps: int, step: Callable[[Any], Any], state: Any) -> Any:
    return jax.lax.fori_loop(0, steps, lambda _, s: step(s), state)


def descent(n: int, steps: int, target: float) -> None:
    @workload(
        f"descent {n} x{steps}",
        target,
        JAX,
        f"""
let A = grid(0.37, {n}, {n})
let y = wave(0.9, {n})
fn loss(w) = mean(square(tanh(A @ w) - y))
fn work() {{
  let w = wave(0.2, {n}) + nudge
  for i in range({steps}) {{ w = w - 0.01 * grad(loss)(w) }}
  sum(w * w)
}}
""",
    )
    def _(p: Peer) -> Work:
        def run(a: Array, y: Array, w: Array) -> Array:
            slope = jax.grad(lambda w: jnp.square(jnp.tanh(a @ w) - y).mean())
            return jnp.square(repeat(steps, lambda w: w - 0.01 * slope(w), w)).sum()

        return compiled(p, run, p.wave(0.37, n, n), p.wave(0.9, n), p.wave(0.2, n))


def garch(days: int, target: float) -> None:
    @workload(
        f"garch grad {days}",
        target,
        JAX,
        f"""
let returns = wave(0.37, {days})
fn nll(q) {{
  let (omega, alpha, beta) = [q[0], q[1], q[2]]
  let variance = 0.5
  let total = 0.0
  for r in returns {{
    total += log(variance) + r * r / variance
    variance = omega + alpha * r * r + beta * variance
  }}
  total
}}
fn work() = sum(square(grad(nll)([0.1, 0.1, 0.8] + nudge)))
""",
    )
    def _(p: Peer) -> Work:
        def nll(q: Array, returns: Array) -> Array:
            def day(variance: Array, r: Array) -> Array:
                return q[0] + q[1] * r * r + q[2] * variance, jnp.log(variance) + r * r / variance

            return jax.lax.scan(day, 0.5, returns)[1].sum()

        q = jnp.array([0.1, 0.1, 0.8])
        return compiled(
            p, lambda q, r: jnp.square(jax.grad(nll)(q, r)).sum(), q, p.wave(0.37, days)
        )


def regimes(days: int, target: float) -> None:
    """The branches differ from one call to the next, so no recorded path serves twice."""

    @workload(
        f"branching grad {days}",
        target,
        JAX,
        f"""
let (returns, calls) = [wave(0.37, {days}), 0]
fn nll(q, level) {{
  let (calm, wild, keep) = [q[0], q[1], q[2]]
  let (variance, total) = [0.5, 0.0]
  for r in returns {{
    total += log(variance) + r * r / variance
    let shock = if r * variance > level {{ calm * r * r }} else {{ wild * r * r }}
    variance = 0.1 + keep * variance + shock
  }}
  total
}}
fn work() {{
  calls += 1
  sum(square(grad(nll)([0.1, 0.1, 0.7] + nudge, 0.3 * sin(calls))[2]))
}}
""",
    )
    def _(p: Peer) -> Work:
        def nll(q: Array, level: Array, returns: Array) -> Array:
            def day(variance: Array, r: Array) -> Array:
                shock = jnp.where(r * variance > level, q[0], q[1]) * r * r
                return 0.1 + q[2] * variance + shock, jnp.log(variance) + r * r / variance

            return jax.lax.scan(day, 0.5, returns)[1].sum()

        def run(q: Array, level: Array, returns: Array) -> Array:
            return jnp.square(jax.grad(nll)(q, level, returns)[2])

        return compiled(p, run, jnp.array([0.1, 0.1, 0.7]), jnp.array(0.1), p.wave(0.37, days))


def ode(steps: int, target: float) -> None:
    @workload(
        f"ode grad x{steps}",
        target,
        JAX,
        f"""
fn rate(z, q) = stack([q[0] * z[0] - q[1] * z[0] * z[1], q[2] * z[0] * z[1] - q[3] * z[1]])
fn miss(q) {{
  let z = [1.0, 0.5]
  let h = 0.01
  for i in range({steps}) {{
    let a = rate(z, q)
    let b = rate(z + h / 2 * a, q)
    let c = rate(z + h / 2 * b, q)
    z = z + h / 6 * (a + 2 * b + 2 * c + rate(z + h * c, q))
  }}
  sum(square(z - 1))
}}
fn work() = sum(square(grad(miss)([1.1, 0.4, 0.1, 0.4] + nudge)))
""",
    )
    def _(p: Peer) -> Work:
        def miss(q: Array, h: float = 0.01) -> Array:
            def rate(z: Array) -> Array:
                return jnp.stack(
                    [q[0] * z[0] - q[1] * z[0] * z[1], q[2] * z[0] * z[1] - q[3] * z[1]]
                )

            def step(z: Array) -> Array:
                a = rate(z)
                b = rate(z + h / 2 * a)
                c = rate(z + h / 2 * b)
                return z + h / 6 * (a + 2 * b + 2 * c + rate(z + h * c))

            return jnp.square(repeat(steps, step, jnp.array([1.0, 0.5])) - 1).sum()

        return compiled(
            p, lambda q: jnp.square(jax.grad(miss)(q)).sum(), jnp.array([1.1, 0.4, 0.1, 0.4])
        )


def leapfrog(rows: int, cols: int, steps: int, target: float) -> None:
    @workload(
        f"leapfrog {rows}x{cols} x{steps}",
        target,
        JAX,
        f"""
let X = grid(0.37, {rows}, {cols})
let y = greater(wave(0.9, {rows}), 0)
fn energy(w) {{
  let z = X @ w
  sum(log1p(exp(z)) - y * z) + sum(square(w)) / 2
}}
fn work() {{
  let (w, m) = [zeros({cols}), wave(0.2, {cols}) + nudge]
  for i in range({steps}) {{
    m = m - 0.002 * grad(energy)(w)
    w = w + 0.002 * m
  }}
  sum(w * w)
}}
""",
    )
    def _(p: Peer) -> Work:
        def run(x: Array, y: Array, m: Array) -> Array:
            slope = jax.grad(
                lambda w: (jnp.log1p(jnp.exp(x @ w)) - y * (x @ w)).sum() + (w * w).sum() / 2
            )

            def step(s: Array) -> Array:
                m = s[1] - 0.002 * slope(s[0])
                return s[0] + 0.002 * m, m

            return jnp.square(repeat(steps, step, (jnp.zeros(cols), m))[0]).sum()

        return compiled(
            p, run, p.wave(0.37, rows, cols), 1.0 * (p.wave(0.9, rows) > 0), p.wave(0.2, cols)
        )


def lstm(steps: int, batch: int, width: int, target: float) -> None:
    @workload(
        f"lstm grad {steps}x{batch}x{width}",
        target,
        JAX,
        f"""
let xs = reshape(wave(0.37, {steps * batch * width}), {steps}, {batch}, {width}).to(f32)
let W = (grid(0.71, {4 * width}, {2 * width}) * 0.1).to(f32)
fn loss(w) {{
  let (h, c) = [zeros({batch}, {width}, f32), zeros({batch}, {width}, f32)]
  for x in xs {{
    let (i, f, g, o) = split(linear(concat([x, h], 1), w), 4, 1)
    c = sigmoid(f) * c + sigmoid(i) * tanh(g)
    h = sigmoid(o) * tanh(c)
  }}
  sum(square(h))
}}
fn work() = sum(square(grad(loss)(W + nudge)))
""",
        "f32",
    )
    def _(p: Peer) -> Work:
        def loss(w: Array, xs: Array) -> Array:
            def cell(s: Array, x: Array) -> Array:
                i, f, g, o = jnp.split(p.linear(jnp.concatenate([x, s[0]], 1), w), 4, 1)
                c = jax.nn.sigmoid(f) * s[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
                return (jax.nn.sigmoid(o) * jnp.tanh(c), c), None

            zero = jnp.zeros((batch, width), "float32")
            return jnp.square(jax.lax.scan(cell, (zero, zero), xs)[0][0]).sum()

        w = p.wave(0.71, 4 * width, 2 * width, dtype="float32") * 0.1
        xs = p.wave(0.37, steps, batch, width, dtype="float32")
        return compiled(p, lambda w, xs: jnp.square(jax.grad(loss)(w, xs)).sum(), w, xs)


def asian(paths: int, days: int, target: float) -> None:
    """Each side draws its own numbers, so the answers agree only to the simulation's error."""

    @workload(
        f"asian delta {paths}x{days}",
        target,
        JAX,
        f"""
fn price(spot) {{
  let (s, total) = [spot * ones({paths}), zeros({paths})]
  for day in range({days}) {{
    s = s * exp(0.0004 + 0.02 * randn({paths}))
    total += s
  }}
  mean(relu(total / {days} - 100))
}}
fn work() = grad(price)(100.0 + nudge)
""",
        "bf16",
    )
    def _(p: Peer) -> Work:
        def price(spot: Array, key: Array) -> Array:
            def day(state: Array, key: Array) -> Array:
                s = state[0] * jnp.exp(0.0004 + 0.02 * jax.random.normal(key, (paths,)))
                return (s, state[1] + s), None

            start = (spot * jnp.ones(paths), jnp.zeros(paths))
            total = jax.lax.scan(day, start, jax.random.split(key, days))[0][1]
            return jax.nn.relu(total / days - 100).mean()

        return compiled(p, jax.grad(price), 100.0, jax.random.key(1))


def pairs(n: int, target: float) -> None:
    @workload(
        f"pair forces {n}",
        target,
        AUTODIFF,
        f"""
let X = grid(0.37, {n}, 3) * reshape(wave(0.011, {n}), {n}, 1)
fn energy(x) = sum(1 / sqrt(sum(square(unsqueeze(x, 1) - unsqueeze(x, 0)), 2) + 0.01))
fn work() = sum(square(grad(energy)(X + nudge)))
""",
    )
    def _(p: Peer) -> Work:
        def energy(q: Array) -> Array:
            return (1 / p.xp.sqrt(p.xp.square(q[0][:, None] - q[0][None]).sum(2) + 0.01)).sum()

        x = p.wave(0.37, n, 3) * p.wave(0.011, n, 1)
        return compiled(p, lambda x: p.xp.square(p.grad(energy)([x])[0]).sum(), x)


def causal_attention(heads: int, length: int, width: int, target: float) -> None:
    @workload(
        f"causal attention {heads}x{length}",
        target,
        ("torch",),
        f"""
let X = reshape(wave(0.37, {heads * length * width}), {heads}, {length}, {width}).to(f32)
let at = arange(0, {length}, 1)
let mask = where(greater(unsqueeze(at, 0), unsqueeze(at, 1)), -1e30, 0).to(f32)
fn loss(x) = sum(square(softmax(x @ transpose(x, 0, 2, 1) / {width**0.5} + mask, 2) @ x))
fn work() = sum(square(grad(loss)(X)))
""",
        "f32",
    )
    def _(p: Peer) -> Work:
        def loss(q: Array) -> Array:
            attend = torch.nn.functional.scaled_dot_product_attention
            return attend(q[0], q[0], q[0], is_causal=True).square().sum()

        x = p.wave(0.37, 1, heads, length, width, dtype="float32")
        return lambda: p.grad(loss)([x])[0].square().sum()


def product_bf16(n: int, target: float) -> None:
    @workload(
        f"linear {n} bf16",
        target,
        ("torch",),
        f"""
let A = grid(0.37, {n}, {n}).to(bf16)
let B = grid(0.371, {n}, {n}).to(bf16)
fn work() = mean(square(linear(A, B).to(f32)))
""",
        "bf16",
    )
    def _(p: Peer) -> Work:
        a, b = p.wave(0.37, n, n, dtype="bfloat16"), p.wave(0.371, n, n, dtype="bfloat16")
        return lambda: p.linear(a, b).float().square().mean()


def gaussian_process(n: int, target: float) -> None:
    @workload(
        f"gaussian process grad {n}",
        target,
        AUTODIFF,
        f"""
let (t, y) = [wave(0.37, {n}), wave(0.9, {n})]
fn nll(q) {{
  let K = q[0] * exp(-square(unsqueeze(t, 1) - unsqueeze(t, 0)) / q[1]) + q[2] * eye({n})
  let L = cholesky(K)
  sum(square(solve_triangular(L, y, lower = true))) / 2 + sum(log(diagonal(L)))
}}
fn work() = sum(square(grad(nll)([1.0, 0.3, 0.1] + nudge)))
""",
    )
    def _(p: Peer) -> Work:
        def nll(qs: Array, t: Array, y: Array) -> Array:
            q = qs[0]
            k = q[0] * p.xp.exp(-p.xp.square(t[:, None] - t) / q[1]) + q[2] * p.xp.eye(
                n, dtype=t.dtype
            )
            low = p.xp.linalg.cholesky(k)
            if p.xp is torch:
                z = torch.linalg.solve_triangular(low, y[:, None], upper=False)
            else:
                z = jax.scipy.linalg.solve_triangular(low, y, lower=True)
            return p.xp.square(z).sum() / 2 + p.xp.log(p.xp.diagonal(low)).sum()

        q = p.xp.asarray([1.0, 0.3, 0.1], dtype=p.xp.float64)
        return compiled(
            p,
            lambda q, *d: p.xp.square(p.grad(nll)([q], *d)[0]).sum(),
            q,
            p.wave(0.37, n),
            p.wave(0.9, n),
        )


def per_example(batch: int, width: int, target: float) -> None:
    @workload(
        f"per-example grads {batch}x{width}",
        target,
        JAX,
        f"""
let X = grid(0.37, {batch}, {width}).to(f32)
let W = (grid(0.71, {width}, {width}) * 0.1).to(f32)
fn loss(w, x) = sum(square(tanh(w @ tanh(w @ x))))
fn work() = sum(vmap(fn(x) = sqrt(sum(square(grad(loss)(W, x)))))(X))
""",
        "f32",
    )
    def _(p: Peer) -> Work:
        def norm(w: Array, x: Array) -> Array:
            return jnp.linalg.norm(
                jax.grad(lambda w: jnp.square(jnp.tanh(w @ jnp.tanh(w @ x))).sum())(w)
            )

        w, x = (
            p.wave(0.71, width, width, dtype="float32") * 0.1,
            p.wave(0.37, batch, width, dtype="float32"),
        )
        return compiled(p, lambda w, x: jax.vmap(norm, (None, 0))(w, x).sum(), w, x)


def lattice(steps: int, target: float) -> None:
    """An American put on a binomial tree, one element at a time."""

    @workload(
        f"scalar lattice {steps}",
        target,
        ("c",),
        f"""
fn work() {{
  let (n, up, p) = [{steps}, 1.01, 0.499 + nudge]
  let (value, spot) = [zeros(n + 1), 100 * up ^ arange(-n, n + 1, 1)]
  for step in range(n - 1, -1, -1) {{
    for j in range(step + 1) {{
      let held = 0.9999 * (p * value[j + 1] + (1 - p) * value[j])
      let now = 100 - spot[n - step + 2 * j]
      value[j] = if now > held {{ now }} else {{ held }}
    }}
  }}
  value[0]
}}
""",
    )
    def _(p: Peer) -> Work:
        work: Work = p.build(f"""
double work(void) {{
    enum {{ n = {steps} }};
    static double value[n + 1], spot[2 * n + 1];
    for (int j = 0; j <= n; j++) value[j] = 0;
    for (int j = 0; j <= 2 * n; j++) spot[j] = 100 * __builtin_pow(1.01, j - n);
    for (int step = n - 1; step >= 0; step--)
        for (int j = 0; j <= step; j++) {{
            double held = 0.9999 * (0.499 * value[j + 1] + (1 - 0.499) * value[j]);
            double now = 100 - spot[n - step + 2 * j];
            value[j] = now > held ? now : held;
        }}
    return value[0];
}}""")
        return work


descent(16, 1000, 1.0)
garch(2000, 1.0)
regimes(2000, 0.5)
ode(500, 3.0)
leapfrog(500, 20, 200, 1.0)
lstm(100, 16, 64, 2.0)
asian(100_000, 64, 4.0)
pairs(1500, 3.0)
causal_attention(8, 1024, 64, 1.2)
product_bf16(1024, 0.9)
gaussian_process(800, 1.2)
per_example(256, 64, 1.2)
lattice(1000, 0.5)

if __name__ == "__main__":
    sys.exit(race.main(WORKLOADS))
