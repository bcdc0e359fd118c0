"""The work that race.py times: each once in twill and once for the peers, on equal inputs."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

Peer = SimpleNamespace
Array = Any  # of whichever peer is running
Work = Callable[[], Any]
Build = Callable[[Peer], Work]

WORKLOADS: list[SimpleNamespace] = []
AUTODIFF = ("torch", "jax")
ARRAYS = (*AUTODIFF, "numpy")
NARROW = {"f64": "float64", "f32": "float32", "bf16": "bfloat16"}
TOLERANCE = {"f64": 1e-8, "f32": 2e-3, "bf16": 2e-2}


def workload(
    name: str, target: float, peers: tuple[str, ...], twill: str, dtype: str = "f64"
) -> Callable[[Build], None]:
    """`target` is the speed-up to reach over the fastest of `peers`."""

    def register(build: Build) -> None:
        WORKLOADS.append(
            SimpleNamespace(
                name=name,
                target=target,
                peers=peers,
                twill=twill,
                build=build,
                tolerance=TOLERANCE[dtype],
            )
        )

    return register


def compiled(p: Peer, f: Callable[..., Array], *args: Array) -> Work:
    run = p.jit(f)
    return lambda: run(*args)


def matmul(m: int, k: int, n: int, dt: str, target: float) -> None:
    @workload(
        f"matmul {m}x{k}x{n} {dt}",
        target,
        ARRAYS,
        f"""
let A = grid(0.37, {m}, {k}).to({dt})
let B = grid(0.71, {k}, {n}).to({dt})
fn work() = mean(square(A @ B))
""",
        dt,
    )
    def _(p: Peer) -> Work:
        a, b = p.wave(0.37, m, k, dtype=NARROW[dt]), p.wave(0.71, k, n, dtype=NARROW[dt])
        return compiled(p, lambda a, b: p.xp.square(a @ b).mean(), a, b)


def decode(rows: int, cols: int, dt: str, target: float) -> None:
    @workload(
        f"decode {rows}x{cols} {dt}",
        target,
        AUTODIFF if dt == "bf16" else ARRAYS,
        f"""
let W = grid(0.37, {rows}, {cols}).to({dt})
let x = grid(0.371, 1, {cols}).to({dt})
fn work() = mean(square(linear(x, W).to(f32)))
""",
        dt,
    )
    def _(p: Peer) -> Work:
        w, x = p.wave(0.37, rows, cols, dtype=NARROW[dt]), p.wave(0.371, 1, cols, dtype=NARROW[dt])
        return compiled(p, lambda x, w: p.xp.square(p.wide(p.linear(x, w))).mean(), x, w)


def chain(n: int, target: float) -> None:
    @workload(
        f"chain {n}",
        target,
        ARRAYS,
        f"""
let x = wave(0.37, {n})
fn work() = mean(tanh(exp(x / 4.0) * x))
""",
    )
    def _(p: Peer) -> Work:
        return compiled(p, lambda x: p.xp.tanh(p.xp.exp(x / 4.0) * x).mean(), p.wave(0.37, n))


def option(paths: int, target: float) -> None:
    @workload(
        f"option greeks {paths}",
        target,
        AUTODIFF,
        f"""
let Z = wave(0.37, {paths}) * 1.4
fn price(s, v) = exp(-0.05) * mean(relu(s * exp(0.05 - 0.5 * v * v + v * Z) - 100.0))
fn work() {{
  let g = grads(price)(100.0, 0.2)
  g[0] + g[1]
}}
""",
    )
    def _(p: Peer) -> Work:
        def price(q: Array, z: Array) -> Array:
            s, v = q
            return 0.951229424500714 * p.relu(s * p.xp.exp(0.05 - 0.5 * v * v + v * z) - 100).mean()

        q = [p.xp.asarray(v, dtype=p.xp.float64) for v in (100.0, 0.2)]
        return compiled(p, lambda q, z: sum(p.grad(price)(q, z)), q, p.wave(0.37, paths) * 1.4)


def mlp(batch: int, width: int, dt: str, target: float) -> None:
    sizes = [(2 * width, width), (width, 2 * width), (10, width)]
    weights = ", ".join(
        f"(grid(0.{3 + i}1, {r}, {c}) * 0.05).to({dt})" for i, (r, c) in enumerate(sizes)
    )

    @workload(
        f"mlp step {batch}x{width} {dt}",
        target,
        AUTODIFF,
        f"""
let X = grid(0.311, {batch}, {width}).to({dt})
let Y = square(grid(0.9, {batch}, 10)).to({dt})
let W = list({weights})
fn loss(w) {{
  let logits = linear(relu(linear(relu(linear(X, w[0])), w[1])), w[2])
  -mean(Y * (logits - reshape(logsumexp(logits, 1), {batch}, 1)))
}}
fn work() {{
  let g = grad(loss)(W)
  sum(square(g[0])) + sum(square(g[1])) + sum(square(g[2]))
}}
""",
        dt,
    )
    def _(p: Peer) -> Work:
        def loss(w: Array, x: Array, y: Array) -> Array:
            logits = p.linear(p.relu(p.linear(p.relu(p.linear(x, w[0])), w[1])), w[2])
            return -(y * (logits - p.logsumexp(logits, 1)[:, None])).mean()

        def step(w: Array, x: Array, y: Array) -> Array:
            return sum(p.xp.square(g).sum() for g in p.grad(loss)(w, x, y))

        kind = NARROW[dt]
        w = [p.wave(float(f"0.{3 + i}1"), *s, dtype=kind) * 0.05 for i, s in enumerate(sizes)]
        x, y = p.wave(0.311, batch, width, dtype=kind), p.wave(0.9, batch, 10, dtype=kind) ** 2
        return compiled(p, step, w, x, y)


def attention(length: int, width: int, dt: str, target: float) -> None:
    @workload(
        f"attention grad {length} {dt}",
        target,
        AUTODIFF,
        f"""
let X = (grid(0.37, {length}, {width}) * 0.3).to({dt})
fn loss(x) = sum(square(softmax(x @ transpose(x), 1) @ x))
fn work() = sum(square(grad(loss)(X)))
""",
        dt,
    )
    def _(p: Peer) -> Work:
        def loss(q: Array) -> Array:
            return p.xp.square(p.softmax(q[0] @ q[0].T, 1) @ q[0]).sum()

        x = p.wave(0.37, length, width, dtype=NARROW[dt]) * 0.3
        return compiled(p, lambda x: p.xp.square(p.grad(loss)([x])[0]).sum(), x)


def conv(channels: int, side: int, dt: str, target: float) -> None:
    c = channels

    @workload(
        f"conv grad {c}x{side} {dt}",
        target,
        AUTODIFF,
        f"""
let X = reshape(wave(0.37, {c * side * side}), {c}, {side}, {side}).to({dt})
let W = reshape(wave(0.71, {2 * c * c * 9}), {2 * c}, {c}, 3, 3).to({dt})
fn loss(x, w) = mean(square(conv2d(x, w)))
fn work() {{
  let g = grads(loss)(X, W)
  sum(square(g[0])) + sum(square(g[1]))
}}
""",
        dt,
    )
    def _(p: Peer) -> Work:
        def step(q: Array) -> Array:
            grads = p.grad(lambda q: p.xp.square(p.conv2d(*q)).mean())(q)
            return sum(p.xp.square(g).sum() for g in grads)

        kind = NARROW[dt]
        x, w = p.wave(0.37, c, side, side, dtype=kind), p.wave(0.71, 2 * c, c, 3, 3, dtype=kind)
        return compiled(p, step, [x, w])


def descent(n: int, steps: int, target: float) -> None:
    """Small tensors in a loop of the host language: the cost is per operation."""

    @workload(
        f"host descent {n} x{steps}",
        target,
        AUTODIFF,
        f"""
let A = grid(0.37, {n}, {n})
let y = wave(0.9, {n})
fn loss(w) = mean(square(tanh(A @ w) - y))
fn work() {{
  let w = wave(0.2, {n})
  for i in range({steps}) {{ w = w - 0.01 * grad(loss)(w) }}
  sum(w * w)
}}
""",
    )
    def _(p: Peer) -> Work:
        a, y, start = p.wave(0.37, n, n), p.wave(0.9, n), p.wave(0.2, n)
        slope = p.grad(lambda q: p.xp.square(p.xp.tanh(a @ q[0]) - y).mean())
        step = p.jit(lambda w: w - 0.01 * slope([w])[0])

        def work() -> Array:
            w = start
            for _ in range(steps):
                w = step(w)
            return (w * w).sum()

        return work


def scalar_loop(n: int, target: float) -> None:
    @workload(
        f"host scalar loop {n}",
        target,
        ("python",),
        f"""
fn work() {{
  let total = 0.0
  let i = 0
  while i < {n} {{
    total = total + i * 0.5 / (1.0 + i)
    i = i + 1
  }}
  total
}}
""",
    )
    def _(p: Peer) -> Work:
        def work() -> Array:
            total, i = 0.0, 0
            while i < n:
                total = total + i * 0.5 / (1.0 + i)
                i = i + 1
            return total

        return work


def calls(depth: int, target: float) -> None:
    @workload(
        f"host calls fib {depth}",
        target,
        ("python",),
        f"""
fn fib(n) = if n < 2 {{ n }} else {{ fib(n - 1) + fib(n - 2) }}
fn work() = fib({depth})
""",
    )
    def _(p: Peer) -> Work:
        def fib(n: int) -> int:
            return n if n < 2 else fib(n - 1) + fib(n - 2)

        return lambda: fib(depth)


matmul(1024, 1024, 1024, "f64", 1.0)
matmul(1024, 1024, 1024, "f32", 1.0)
matmul(128, 128, 128, "f64", 1.2)
decode(8192, 4096, "f32", 1.0)
decode(8192, 4096, "bf16", 1.0)
chain(10_000, 1.5)
chain(4_000_000, 1.1)
option(200_000, 1.0)
mlp(64, 256, "f64", 1.2)
mlp(256, 512, "f32", 1.0)
attention(256, 64, "f32", 1.2)
conv(32, 56, "f32", 1.0)
descent(16, 1000, 3.0)
scalar_loop(300_000, 2.0)
calls(25, 1.5)
