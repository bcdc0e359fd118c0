"""std/text against Python's bytes and str."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ..harness import Audit

HELPERS = """
fn bytes_of(codes) = fold(fn(s, code) = s + chr(code), "", codes)
fn appended(s) { let b = bytes_new(); text.push_str(b, s); bytes_to_str(b) }
"""

TEXTS = ("", " ", "a,b,,ab,", "\t Two  wörds\r\n€2 🧵\n\nend \n", "aaaa")
NEEDLES = ("", "a", "aa", ",", "ö", "\n")
MALFORMED = (
    b"caf\xe9 au",
    b"\xc0\x80",
    b"\xed\xa0\x80",
    b"\xf4\x90\x80\x80",
    b"\xe2\x82",
    b"\x80a",
)


def shown(pieces: Any) -> str:
    return "[" + ", ".join(p if isinstance(p, str) else p.decode() for p in pieces) + "]"


OF_TEXT: dict[str, Callable[[str], Any]] = {
    "appended(s)": str,
    "text.upper(s)": lambda s: s.encode().upper().decode(),
    "text.lower(s)": lambda s: s.encode().lower().decode(),
    "text.repeat(s, 3)": lambda s: s * 3,
    "text.slice(s, 1, 4)": lambda s: s.encode()[1:4].decode(),
    'text.pad_left(s, 30, ".")': lambda s: s.rjust(30, "."),
    'text.pad_right(s, 30, ".")': lambda s: s.ljust(30, "."),
    "text.trim(s)": str.strip,
    "text.trim_start(s)": str.lstrip,
    "text.trim_end(s)": str.rstrip,
    "text.split_whitespace(s)": lambda s: shown(s.split()),
    'text.split_any(s, ", ")': lambda s: shown(re.findall("[^, ]+", s)),
    "text.tokens(s)": lambda s: shown(re.findall("[0-9A-Za-z]+", s)),
    "text.lines(s)": lambda s: shown(s.splitlines()),
    "text.chars(s)": shown,
    "text.char_slice(s, 2, 19)": lambda s: s[2:19],
    "text.char_reverse(s)": lambda s: s[::-1],
    "map(fn(at) = f64(text.char_code(s, at)), text.char_starts(s)[:-1])": lambda s: [*map(ord, s)],
}

OF_PAIR: dict[str, Callable[[str, str], Any]] = {
    "text.concat(s, t)": lambda s, t: s + t,
    "text.equal(s, t)": lambda s, t: s == t,
    "text.join([s, s], t)": lambda s, t: t.join([s, s]),
    "f64(text.find(s, t))": lambda s, t: s.encode().find(t.encode()),
    "f64(text.rfind(s, t))": lambda s, t: s.encode().rfind(t.encode()),
    'f64(text.find_from("a" + s, t, 1))': lambda s, t: f"a{s}".encode().find(t.encode(), 1),
    "text.contains(s, t)": lambda s, t: t in s,
    "text.starts_with(s, t)": str.startswith,
    "text.ends_with(s, t)": str.endswith,
    "text.trim_prefix(s, t)": str.removeprefix,
    "text.trim_suffix(s, t)": str.removesuffix,
    'text.split(s, t + "a")': lambda s, t: shown(s.split(t + "a")),
    'text.replace(s, t, "<>")': lambda s, t: s.replace(t, "<>") if t else s,
}


def audit_bytes(a: Audit) -> None:
    for kind in ("space", "digit", "upper", "lower", "alpha", "alnum"):
        members = [c for c in range(256) if getattr(bytes([c]), f"is{kind}")()]
        test = f"fn(c) = text.is_{kind}(c) == text.byte_in(c, bytes_of(members))"
        a.holds(f"map({test}, range(256)) == map(fn(_) = true, range(256))", members=members)
    for character in "aö€🧵":
        lead = character.encode()[0]
        a.holds("text.char_size(text.from_byte(c)[0]) == n", c=lead, n=len(character.encode()))
    for data in (*MALFORMED, *(text.encode() for text in TEXTS)):
        length = len(data.decode(errors="surrogateescape"))
        is_valid = data.decode(errors="replace").encode() == data
        a.holds("text.char_len(bytes_of(codes)) == length", codes=list(data), length=length)
        a.holds("text.char_valid(bytes_of(codes)) == valid", codes=list(data), valid=is_valid)


def audit(a: Audit) -> None:
    a.define(HELPERS)
    audit_bytes(a)
    for s in TEXTS:
        for call, of_text in OF_TEXT.items():
            a.compare(call, of_text, s=s)
        for call, of_pair in OF_PAIR.items():
            for t in NEEDLES:
                a.compare(call, of_pair, s=s, t=t)
