"""std/tokenizer has a comparison of its own, since that needs files from the hub."""

from __future__ import annotations

from ..harness import Audit


def audit(a: Audit) -> None:
    a.exempt("tokenizer", "*", "tools/compare_tokenizers.py compares them with `tokenizers`.")
