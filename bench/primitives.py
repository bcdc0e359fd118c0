"""Time linear algebra and the FFT beside NumPy, SciPy, PyTorch and JAX, by race.py."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import race  # isort: skip (it sets up the peers before they load)
import numpy
import scipy.fft
import scipy.linalg
from workloads import AUTODIFF, WORKLOADS, Peer, Work, compiled, workload

WORKLOADS.clear()  # of the race's own
EVERYONE = (*AUTODIFF, "numpy", "scipy")

# The size of each matrix or signal, and how many there are.
MATRICES = [(8, 10000), (100, 1), (1000, 1)]
SIGNALS = [(8, 10000), (100, 1000), (1000, 1), (1000, 100), (1009, 100), (1 << 20, 1)]


def scattered(*shape: int) -> Any:
    """Elements that both sides can make alike, with no structure that a method could use."""
    i = numpy.arange(numpy.prod(shape), dtype=float)
    return numpy.sin(i * i % 100003).reshape(shape)


SCATTERED = (
    "fn scattered(sizes) = reshape(sin(square(arange(0, prod(tensor(sizes)), 1)) % 100003), sizes)"
)


def factorisation(
    name: str, call: str, answer: Callable[[Any, Any, Any], Any], target: float, symmetric: bool
) -> None:
    """The answer is one element of a result, and all of each result is computed."""
    for n, count in MATRICES:
        shape = [count, n, n] if count > 1 else [n, n]
        source = f"""{SCATTERED}
let (G, b) = [scattered({shape}), scattered({shape[:-1] + [1]})]
let A = {f"linear(G, G) + {n} * eye({n})" if symmetric else "G"}
fn work() = abs(reshape({call}, -1)[0])
"""

        def build(p: Peer, shape: list[int] = shape) -> Work:
            a, b = scattered(*shape), scattered(*shape[:-1], 1)
            a = a @ a.swapaxes(-1, -2) + shape[-1] * numpy.eye(shape[-1]) if symmetric else a
            run = compiled(p, lambda a, b: answer(p.xp.linalg, a, b), *map(p.array, (a, b)))
            return lambda: abs(numpy.asarray(run()[0]).flat[0])

        label = f"{count} of {n}" if count > 1 else str(n)
        workload(f"{name} {label}", target, EVERYONE, source)(build)


def cholesky(la: Any, a: Any, _: Any) -> Any:
    return [la.cholesky(a, check_finite=False) if la is scipy.linalg else la.cholesky(a)]


def solve(la: Any, a: Any, b: Any) -> Any:
    return [la.solve(a, b, check_finite=False) if la is scipy.linalg else la.solve(a, b)]


def qr(la: Any, a: Any, _: Any) -> Any:
    return la.qr(a, check_finite=False) if la is scipy.linalg else la.qr(a)


def eigh(la: Any, a: Any, _: Any) -> Any:
    return la.eigh(a, check_finite=False, driver="evd") if la is scipy.linalg else la.eigh(a)


def svd(la: Any, a: Any, _: Any) -> Any:
    u, s, vt = la.svd(a, full_matrices=False)
    return s, u, vt


def fourier(name: str, n: int, count: int) -> None:
    shape = [count, n]
    signal = "complex(x, flip(x))" if name == "fft" else "x"
    source = f"""{SCATTERED}
let x = scattered({shape})
let z = {signal}
fn work() = real({name}(z)[0, 1])
"""

    def build(p: Peer) -> Work:
        x = scattered(*shape)
        options = {"workers": -1} if p.xp is scipy else {}
        transform = getattr(p.xp.fft, name)
        z = p.array(x + 1j * x[:, ::-1] if name == "fft" else x)
        run = compiled(p, lambda z: transform(z, **options), z)
        return lambda: numpy.asarray(run())[0, 1].real

    label = f"{count} of {n}" if count > 1 else str(n)
    workload(f"{name} {label}", 0.6, EVERYONE, source)(build)


factorisation("cholesky", "cholesky(A)", cholesky, 1.0, symmetric=True)
factorisation("solve", "solve(A, b)", solve, 1.0, symmetric=False)
factorisation("qr", "qr(A)[0]", qr, 1.0, symmetric=False)
factorisation("eigh", "eigh(A)[0]", eigh, 0.6, symmetric=True)
factorisation("svd", "svd(A)[1]", svd, 0.6, symmetric=False)
for size, signals in SIGNALS:
    fourier("fft", size, signals)
fourier("rfft", 1000, 100)
fourier("rfft", 1 << 20, 1)

if __name__ == "__main__":
    sys.exit(race.main(WORKLOADS))
