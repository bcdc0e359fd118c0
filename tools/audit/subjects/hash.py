"""std/hash against hashlib."""

from __future__ import annotations

import hashlib

from ..harness import Audit


def audit(a: Audit) -> None:
    for n in (0, 1, 55, 56, 63, 64, 119, 120, 1000):
        a.compare("hash.hash_str(s)", lambda s: hashlib.sha256(s.encode()).hexdigest(), s="x" * n)
        a.compare("f64(hash.padded_len(n))", lambda n: n + 9 + (55 - n) % 64, n=n)
    for n in (0, 10, 255, 256, -1, 2**32 + 5):
        a.compare("hash.hex_byte(n)", lambda n: f"{n % 256:02x}", n=n)
        a.compare("hash.hex32(n)", lambda n: f"{n % 2**32:08x}", n=n)
