"""std/bert has a comparison of its own, since that needs models from the hub."""

from __future__ import annotations

from ..harness import Audit


def audit(a: Audit) -> None:
    a.exempt("bert", "*", "tools/compare_encoders.py compares them with `transformers`.")
