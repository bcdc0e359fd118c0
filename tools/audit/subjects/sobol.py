"""std/sobol against SciPy."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.stats import qmc

from ..harness import Audit


def plain_points(n: int, dims: int, first: int) -> Any:
    engine = qmc.Sobol(dims, scramble=False, bits=32)
    return (engine.fast_forward(first) if first else engine).random(n)


def audit(a: Audit) -> None:
    for n, dims, first in ((64, 40, 0), (4, 1111, 21845), (8, 5, 2**24 - 3)):
        call = "sobol.sobol(n, dims, scramble = false, skip = first)"
        a.compare(call, plain_points, n=n, dims=dims, first=first)

    # Scrambling keeps one point in each of n equal parts of every axis.
    cells = "sort(floor(256 * sobol.sobol(256, 30, rng = rng(1))), 0)"
    a.compare(cells, lambda: np.tile(np.arange(256)[:, None], 30))
    a.refuses("sobol.sobol(4, 1112)", "1111")
