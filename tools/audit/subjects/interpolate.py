"""std/interpolate against NumPy and SciPy."""

from __future__ import annotations

import numpy as np
from scipy.interpolate import CubicSpline

from ..harness import Audit
from ..inputs import SCALES, Real


def audit(a: Audit) -> None:
    for n in (2, 3, 4, 9, 300):
        xs = np.cumsum(a.rng.lognormal(0, 1.5, n))
        x = a.rng.uniform(xs[0] - 1, xs[-1] + 1, (3, 7))
        a.compare(
            "interpolate.interp(x, xs, ys)",
            np.interp,
            x=x,
            xs=xs,
            ys=Real(a.rng.normal(size=n)),
            skip="nan",
        )
        for nu, scale in enumerate(SCALES):
            a.compare(
                "interpolate.spline(xs, ys)(x, nu)",
                lambda xs, ys, x, nu: CubicSpline(xs, ys, bc_type="natural")(x, nu),
                xs=xs * scale,
                ys=Real(a.rng.normal(size=(n, 2))),
                x=x * scale,
                nu=nu,
                skip="constant" if n > 2 else "scale narrow ties constant nan",
                floor=0 if n > 2 else 1,
            )
    a.refuses("interpolate.interp(1, [0, 0], [1, 2])", "ascend")
    a.refuses("interpolate.spline([0, 1], [1, 2, 3])", "[2] and [3]")
