"""Time elementwise expressions and reductions beside PyTorch and JAX, to see what fusion gives.

These are more workloads for race.py. In each, x and y are matrices, r is a row and c a column.
"""

import sys
from collections.abc import Callable
from types import SimpleNamespace

from workloads import AUTODIFF, NARROW, TOLERANCE, Array, Peer, Work, compiled

Formula = Callable[[Peer, SimpleNamespace], Array]
WORKLOADS: list[SimpleNamespace] = []


def norm(p: Peer, v: SimpleNamespace) -> Array:
    centred = v.x - v.x.mean(1)[:, None]
    return centred / p.xp.sqrt(p.xp.square(centred).mean(1)[:, None] + 1e-5) * v.r + v.r


def gelu(p: Peer, v: SimpleNamespace) -> Array:
    return 0.5 * v.x * (1 + p.xp.tanh(0.79788 * (v.x + 0.044715 * v.x**3)))


def adam(p: Peer, v: SimpleNamespace) -> Array:
    mean, power = 0.9 * v.x + 0.1 * v.y, 0.999 * v.x * v.x + 0.001 * v.y * v.y
    return v.x - 0.01 * mean / (p.xp.sqrt(power) + 1e-8)


NORM = """{
  let centred = x - mean(x, 1, keepdims = true)
  centred / sqrt(mean(square(centred), 1, keepdims = true) + 1e-5) * r + r
}"""
ADAM = "x - 0.01 * (0.9 * x + 0.1 * y) / (sqrt(0.999 * x * x + 0.001 * y * y) + 1e-8)"

FORMULAS: dict[str, tuple[str, Formula]] = {
    "layer norm": (NORM, norm),
    "gelu": ("0.5 * x * (1 + tanh(0.79788 * (x + 0.044715 * x ^ 3)))", gelu),
    "Adam": (ADAM, adam),
    "broadcast": ("x * r + c", lambda p, v: v.x * v.r + v.c),
    "where": (
        "where(greater(x, 0), x * y, 0.1 * x)",
        lambda p, v: p.xp.where(v.x > 0, v.x * v.y, 0.1 * v.x),
    ),
    "softmax": ("softmax(x, 1) * y", lambda p, v: p.softmax(v.x, 1) * v.y),
    "logsumexp": ("logsumexp(x, 1)", lambda p, v: p.logsumexp(v.x, 1)),
    "column sums": ("sum(x * y, 0)", lambda p, v: (v.x * v.y).sum(0)),
    "cumsum": ("cumsum(x, 1)", lambda p, v: v.x.cumsum(1)),
    "pow": ("(x + 2) ^ 1.7", lambda p, v: (v.x + 2) ** 1.7),
}


def expression(name: str, rows: int, columns: int, dt: str, gradient: bool = False) -> None:
    source, formula = FORMULAS[name]
    sizes = {"x": (rows, columns), "y": (rows, columns), "r": (1, columns), "c": (rows, 1)}
    waves = {key: (0.37 + i / 8, *size) for i, (key, size) in enumerate(sizes.items())}
    twill = "".join(f"let {key} = grid{wave}.to({dt})\n" for key, wave in waves.items())
    twill += f"fn f(x) = {source}\nfn size(x) = sum(square(x))\n"
    twill += f"fn work() = size({'grad(fn(x) = size(f(x)))' if gradient else 'f'}(x))\n"

    def build(p: Peer) -> Work:
        def loss(q: list[Array], y: Array, r: Array, c: Array) -> Array:
            return p.xp.square(formula(p, SimpleNamespace(x=q[0], y=y, r=r, c=c))).sum()

        def slope(*operands: Array) -> Array:
            return p.xp.square(p.grad(loss)(*operands)[0]).sum()

        x, *others = (p.wave(*wave, dtype=NARROW[dt]) for wave in waves.values())
        return compiled(p, slope if gradient else loss, [x], *others)

    title = f"{name}{' grad' * gradient} {rows}x{columns} {dt}"
    WORKLOADS.append(
        SimpleNamespace(
            name=title, target=1, peers=AUTODIFF, twill=twill, build=build, tolerance=TOLERANCE[dt]
        )
    )


for each in FORMULAS:
    expression(each, 1024, 1024, "f32")
for each in ("layer norm", "gelu", "softmax"):
    expression(each, 1024, 1024, "f32", gradient=True)
expression("gelu", 1024, 1024, "bf16")
expression("gelu", 256, 256, "f64")
expression("softmax", 20000, 10, "f64")
expression("broadcast", 100000, 3, "f64")

if __name__ == "__main__":
    import race

    sys.argv[1:1] = ["--workloads", __file__, "--rounds", "1"]
    sys.exit(race.main())
