"""std/json against Python's json, which is held to RFC 8259: no NaN, and UTF-8 only."""

from __future__ import annotations

import json
from typing import Any

from ..harness import Audit

HELPERS = """
fn bytes_of(codes) = fold(fn(s, code) = s + chr(code), "", codes)
fn parsed(src) = match json.parse(src) { Ok(v) => v, Err(e) => abort(e.msg) }
fn again(codes) = match json.parse(bytes_of(codes)) { Ok(v) => json.render(v), _ => "refused" }
fn built() {
  let (doc, items) = [json.object(), json.array()]
  for item in [json.null(), json.boolean(true), json.number(1e7), json.checked_number(0.5)] {
    json.push_item(items, item)
  }
  json.set_field(doc, "items", items)
  json.set_field(doc, "name", json.string("x"))
  doc
}
"""

SAMPLE = (
    '{"id":9007199254740993,"big":[-18446744073709551617,1048576,0.25,-7],'
    '"s":"é\\u00e9\\ud83e\\uddf5\\n\\"/€","t":[true,false,null,{},[]]}'
)


def refuse(word: str) -> None:
    raise ValueError(word)


def whole_if_so(written: str) -> float:
    x = float(written)
    return int(x) if x.is_integer() and abs(x) < 2**63 else x


def again(codes: list[int]) -> str:
    try:
        value = json.loads(bytes(codes).decode(), parse_constant=refuse, parse_float=whole_if_so)
        written = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    except ValueError:
        return "refused"
    return written.encode(errors="backslashreplace").decode()


def mutations(a: Audit, text: bytes, count: int) -> list[bytes]:
    """The text with one byte dropped, replaced or inserted."""
    pieces = [b"", *(bytes([byte]) for byte in b' \t\n\x0b\x00"\\,:[]{}+-.019udn\x80\xc0\xed\xff')]
    places = a.rng.integers(len(text), size=count)
    return [
        text[:at] + pieces[a.rng.integers(len(pieces))] + text[at + a.rng.integers(2) :]
        for at in places
    ]


def indented(src: str) -> Any:
    return json.dumps(json.loads(src), indent=2, ensure_ascii=False)


def audit(a: Audit) -> None:
    a.define(HELPERS)
    edges = [2**53, 2**53 + 1, 2**63 - 1, -(2**63), 2**63, 10**30, 1e300, 5e-324, 1e-9]
    documents = [SAMPLE.encode(), json.dumps(edges).encode(), b'"\\ud800"', b"NaN", b"1e999"]
    # Python switches a fraction to an exponent later than twill does.
    documents += [d for d in mutations(a, SAMPLE.encode(), 1500) if d.count(b".") <= 1]
    for document in documents:
        a.compare("again(codes)", again, codes=list(document))
    a.compare("json.render_indent(parsed(src), 2)", indented, src=SAMPLE)
    for x in (1e6, -123456789012, 0.1, 1e-9, 1e21):
        a.compare("json.number_str(x)", lambda x: str(whole_if_so(x)), x=x)
    a.refuses("json.render(json.number(nan))", "NaN")

    a.holds("json.render(built()) == text", text='{"items":[null,true,10000000,0.5],"name":"x"}')
    a.holds('json.as_number(parsed("9007199254740993")) == Some(9007199254740993)')
    a.holds('json.field(built(), "name") == Some(json.string("x"))')
    a.holds('json.as_string(json.string("x")) == Some("x") and json.as_bool(json.null()) == None')
    a.holds("json.as_array(json.array()) == Some([]) and json.as_object(json.array()) == None")
    a.holds('json.at(parsed("[1,2]"), 2) == None and json.is_null(parsed("null"))')
