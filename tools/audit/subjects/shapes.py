"""std/shapes against NumPy."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..harness import Audit
from ..inputs import Real

CALLS: dict[str, Callable[[Any], Any]] = {
    "shapes.numel(x)": np.size,
    "shapes.rank(x)": np.ndim,
    "shapes.prod_dims(shape(x), 1)": lambda x: x[0].size,
    "shapes.axis_of(-1, 3, 1)": lambda _: 3,
    "shapes.insert_dim(shape(x), -2, 1)": lambda x: np.expand_dims(x, -2).shape,
    "shapes.drop_dim(shape(x), -1)": lambda x: x.shape[:-1],
    "shapes.unsqueeze(x, -1)": lambda x: x[..., None],
    "shapes.squeeze_at(x, 1)": lambda x: x.squeeze(1),
    "shapes.flatten(x)": np.ravel,
    "shapes.flatten_from(x, 1)": lambda x: x.reshape(len(x), -1),
    "shapes.as_row(x)": lambda x: x[None],
    "shapes.as_col(x)": lambda x: x[..., None],
    "shapes.stack([x, -x], 2)": lambda x: np.stack([x, -x], 2),
    "shapes.stack_rows([x, -x])": lambda x: np.stack([x, -x]),
    "shapes.stack_cols([x, -x])": lambda x: np.stack([x, -x], -1),
    "shapes.tile(x, 3, -1)": lambda x: np.tile(x, 3),
    "shapes.tile(x, 0, -1)": lambda x: np.tile(x, 0),
    "shapes.tile1(x, 2)": lambda x: np.tile(x, (2, 1, 1)),
}

REFUSED = (
    "unsqueeze(x, 4)",
    "squeeze_at(x, 0)",
    "squeeze_at(x, -4)",
    "insert_dim(shape(x), 4, 1)",
    "drop_dim(shape(x), 3)",
    "flatten_from(x, 4)",
    "tile(x, 1, 3)",
    "tile1(x, -1)",
    "tile1(x, 1.5)",
    "stack_rows([x, x[0]])",
)


def audit(a: Audit) -> None:
    x = Real(a.rng.normal(size=(2, 1, 3)))
    for call, reference in CALLS.items():
        a.compare(call, reference, x=x, skip="scale ties constant")
    for call in REFUSED:
        a.refuses(f"shapes.{call}", x=x)
