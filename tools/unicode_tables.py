"""Write the Unicode tables of src/tokenizer, by asking the `tokenizers` package.

PYTHON_WITH_TOKENIZERS tools/unicode_tables.py

Its patterns, its normal forms and its rules for BERT follow different versions of Unicode, and a
model's ids depend on each. So every table is what the package itself does with each code point.
"""

from __future__ import annotations

import re
import textwrap
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import tokenizers
from tokenizers import normalizers, pre_tokenizers

FOLDER = Path(__file__).resolve().parent.parent / "src" / "tokenizer"

# The planes that hold characters, and the first code point of each uniform stretch beyond them.
CODES = [
    *range(0xD800),
    *range(0xE000, 0x34001),
    *range(0xE0000, 0xE1001),
    *(0xF0000, 0xFFFFE, 0x100000, 0x10FFFE),
]
HANGUL = range(0xAC00, 0xD7A4)


def names_in(macro: str) -> list[str]:
    """The header is the one list of the categories and the flags, and fixes their order."""
    header = (FOLDER / "properties.h").read_text()
    return re.findall(r"X\((\w+)\)", header.split(f"#define {macro}(X)")[1].split("\n\n")[0])


def matching(pattern: str) -> set[int]:
    runs = pre_tokenizers.Split(tokenizers.Regex(pattern + "+"), "removed", invert=True)
    found = runs.pre_tokenize_str("".join(map(chr, CODES)))
    return {ord(c) for run, _ in found for c in run}


def changes(normalizer: Any, before: str = "") -> dict[int, str]:
    """What the normaliser makes of each code point that it changes, after a fixed start."""
    pairs = ((code, normalizer.normalize_str(before + chr(code))) for code in CODES)
    return {code: result for code, result in pairs if result != before + chr(code)}


def cut_out(splitter: Any) -> set[int]:
    """The code points that the splitter parts from a letter."""
    return {code for code in CODES if splitter.pre_tokenize_str(f"a{chr(code)}")[0][0] == "a"}


def bert(**chosen: bool) -> dict[int, str]:
    off = dict.fromkeys(("clean_text", "handle_chinese_chars", "strip_accents", "lowercase"), False)
    return changes(normalizers.BertNormalizer(**off | chosen))


def removed(changed: dict[int, str]) -> set[int]:
    return {code for code, result in changed.items() if not result}


def flags() -> dict[str, set[int]]:
    spaces = matching(r"\s")
    assert spaces == cut_out(pre_tokenizers.WhitespaceSplit())
    return {
        "Space": spaces,
        "Word": matching(r"\w"),
        "WordPart": set(CODES) - cut_out(pre_tokenizers.Whitespace()),
        "Numeric": cut_out(pre_tokenizers.Digits()),
        "Accent": removed(changes(normalizers.StripAccents())),
        "BertAccent": removed(bert(strip_accents=True)),
        "BertControl": removed(bert(clean_text=True)),
        "BertIdeograph": set(bert(handle_chinese_chars=True)),
        "BertPunctuation": cut_out(pre_tokenizers.Punctuation()),
    }


def runs(values: dict[int, int]) -> list[tuple[int, int]]:
    """The first code point and the value of each run of one value."""
    found: list[tuple[int, int]] = []
    for code in CODES:
        if not found or found[-1][1] != values.get(code, 0):
            found.append((code, values.get(code, 0)))
    return found


def table(kind: str, name: str, rows: Iterable[int | tuple[int, ...]]) -> str:
    def cell(row: int | tuple[int, ...]) -> str:
        return f"{row:#x}" if isinstance(row, int) else "{" + ",".join(map(cell, row)) + "}"

    body = textwrap.fill(" ".join(cell(row) + "," for row in rows), width=100)
    return f"static const {kind} {name}[] = {{\n{body}\n}};\n"


def property_tables() -> list[str]:
    categories = names_in("CATEGORIES")
    packed = {code: i for i, name in enumerate(categories) for code in matching(rf"\p{{{name}}}")}
    assert len(packed) == len(CODES)
    members = flags()
    for i, name in enumerate(names_in("FLAGS")):
        for code in members[name]:
            packed[code] |= 1 << (len(categories).bit_length() + i)
    return [
        table("uint16_t", "ascii_properties", [packed[code] for code in range(128)]),
        table("CodeRun", "property_runs", runs(packed)),
    ]


def mapping_tables(mappings: dict[str, dict[int, str]]) -> list[str]:
    """An entry says where its code points start in one pool, and the next where they end."""
    pool: list[int] = []
    tables = []
    for name, mapping in mappings.items():
        entries = []
        for code, result in [*mapping.items(), (0x110000, "")]:
            entries.append((code, len(pool)))
            pool += map(ord, result)
        tables.append(table("CodeRun", name, entries))
    return [*tables, table("uint32_t", "mapped_codes", pool)]


def combining_classes(canonical: dict[int, str]) -> dict[int, int]:
    """U+0345 alone has the highest class, so any other mark that the package knows passes it."""
    marks = set(changes(normalizers.NFD(), before="\u0345")) - set(canonical) | {0x345}
    classes = {code: unicodedata.combining(chr(code)) for code in marks}
    assert all(classes.values()), "this Python's Unicode is older than the package's"
    return classes


def compositions(canonical: dict[int, str]) -> list[tuple[int, ...]]:
    composer = normalizers.NFC()
    return sorted(
        (*(int(part, 16) for part in unicodedata.decomposition(chr(code)).split()), code)
        for code, parts in canonical.items()
        if code not in HANGUL and composer.normalize_str(parts) == chr(code)
    )


def normal_form_tables() -> list[str]:
    canonical, compatible = changes(normalizers.NFD()), changes(normalizers.NFKD())
    mappings = {
        "canonical": {code: parts for code, parts in canonical.items() if code not in HANGUL},
        "compatible": {c: parts for c, parts in compatible.items() if parts != canonical.get(c)},
        "lower_case": changes(normalizers.Lowercase()),
    }
    return [
        *mapping_tables(mappings),
        table("CodeRun", "combining_classes", runs(combining_classes(canonical))),
        table("Composition", "compositions", compositions(canonical)),
    ]


def main() -> None:
    source = f"tools/unicode_tables.py from tokenizers {tokenizers.__version__}"
    for name, tables in (("properties", property_tables()), ("normalize", normal_form_tables())):
        (FOLDER / f"{name}.inc").write_text("\n".join([f"/* Generated by {source}. */", *tables]))


if __name__ == "__main__":
    main()
