"""Complex arithmetic and the Fourier transforms against NumPy, and their derivatives by PyTorch."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ..harness import Audit
from ..pytorch import DERIVATIVES, by_torch, derivatives

# Each is in z, and is given NumPy or PyTorch with it.
FUNCTIONS: dict[str, Callable[[Any, Any], Any]] = {
    "z * flip(z) / (z + 2)": lambda xp, z: z * xp.flip(z, (-1,)) / (z + 2),
    "exp(z)": lambda xp, z: xp.exp(z),
    "log(z)": lambda xp, z: xp.log(z),
    "sqrt(z)": lambda xp, z: xp.sqrt(z),
    "z ^ -3": lambda xp, z: z**-3,
    "z ^ conj(z)": lambda xp, z: z ** xp.conj(z),
    "abs(z) + angle(z) * z": lambda xp, z: xp.abs(z) + xp.angle(z) * z,
}

TRANSFORMS: dict[str, Callable[[Any, Any], Any]] = {
    "fft(z)": lambda xp, z: xp.fft.fft(z),
    "ifft(z)": lambda xp, z: xp.fft.ifft(z),
    "fft(z, 37, 0)": lambda xp, z: xp.fft.fft(z, 37, 0),
    "rfft(real(z))": lambda xp, z: xp.fft.rfft(z.real),
    "irfft(z, 2 * shape(z)[1] - 1)": lambda xp, z: xp.fft.irfft(z, 2 * z.shape[1] - 1) + 0j,
    "irfft(z, 2 * shape(z)[1])": lambda xp, z: xp.fft.irfft(z, 2 * z.shape[1]) + 0j,
}

PARTS = "fn parts(z) = stack([real(z), imag(z)])\n"


def compare(a: Audit, call: str, f: Callable[[Any, Any], Any], shape: tuple[int, int]) -> None:
    def of_parts(xp: Any, re: Any, im: Any) -> Any:
        w = f(xp, re + 1j * im)
        return xp.stack([w.real, w.imag])

    function = f"fn(p) = (fn(z) = parts({call}))(complex(p[0], p[1]))"
    p, t = (list(a.rng.normal(size=(2, *shape))) for _ in range(2))
    a.compare(f"({function})(p)", lambda p: of_parts(np, *p), tolerance=1e-12, floor=1, p=p)
    a.compare(
        f"derivatives({function}, p, t)",
        by_torch(lambda p, t: derivatives(lambda *p: of_parts(torch, *p), p, t)),
        tolerance=1e-9,
        floor=shape[1],
        p=p,
        t=t,
    )


def audit(a: Audit) -> None:
    a.define(DERIVATIVES + PARTS)
    for call, f in FUNCTIONS.items():
        compare(a, call, f, (5, 40))
    for length in [1, 2, 8, 31, 37, 100, 1009, 1024, 2310]:
        for call, f in TRANSFORMS.items():
            compare(a, call, f, (3, length))
