"""The widths of std/term against the C library's, and its wrapping against textwrap."""

from __future__ import annotations

import ctypes
import locale
import textwrap

import numpy as np

from ..harness import MODULES, Audit
from .text import shown

LIBC = ctypes.CDLL(None)

# The C library takes these for wide, and Unicode 14 does not.
HEXAGRAMS = range(0x4DC0, 0x4E00)

TEXTS = ("plain", "é and e\u0301", "表と한글", "✅⭐🧵", "\U00020bb7￥", "ภาษาไทยที่", "שָׁלוֹם")
PROSE = "A line of  words that is long enough\nto be broken several times"


def width(s: str) -> int:
    return int(LIBC.wcswidth(s, len(s)))


def audit(a: Audit) -> None:
    locale.setlocale(locale.LC_CTYPE, "C.UTF-8")
    for s in TEXTS:
        a.compare("f64(term_width.display_width(s))", width, s=s)
        a.compare("f64(term_width.cells_before(s, 99, 4))", width, s=s)
        a.compare("term_width.pad_left(s, 20)", lambda s: " " * (20 - width(s)) + s, s=s)
        a.compare("term_width.pad_right(s, 20)", lambda s: s + " " * (20 - width(s)), s=s)
        a.compare("f64(term_width.decode_at(s, 0).value)", lambda s: ord(s[0]), s=s)
        a.holds("term_width.display_width(term_width.truncate(s, 4)) <= 4", s=s)
    known = [c for c in range(32, 0x30000, 97) if chr(c).isprintable() and width(chr(c)) >= 0]
    codes = [c for c in known if c not in HEXAGRAMS]
    a.compare(
        "tensor(map(fn(c) = f64(term_width.cell_width(c)), codes))",
        lambda codes: np.array([width(chr(c)) for c in codes]),
        codes=codes,
    )
    a.compare("term_width.expand_tabs(s, 4)", lambda s: s.expandtabs(4), s="a\tbcde\t\tf")
    a.compare("term_width.repeat(s, 3) + term_width.spaces(2)", lambda s: s * 3 + "  ", s="é")
    a.compare(
        'term_width.wrap(s, 16, "")',
        lambda s: shown(textwrap.wrap(" ".join(s.split()), 16)),
        s=PROSE,
    )

    reason = "Escape codes, colours and boxes have no peer. tests/std/term.cases has their bytes."
    a.exempt("term_width", "skip_escape", reason)
    for module in MODULES:
        if module.startswith("term_") and module != "term_width":
            a.exempt(module, "*", reason)
