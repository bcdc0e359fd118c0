"""Write the reference pages from the table of builtins and the doc comments in std/.

python3 tools/reference.py [--check] build/tools/list_builtins
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GENERATED = "`make reference` writes this page from {source}."


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def prose(text: str) -> str:
    """Escape what Markdown would take for emphasis or HTML, outside code spans."""
    parts = text.split("`")
    parts[::2] = [re.sub(r"([*<\\])", r"\\\1", part) for part in parts[::2]]
    return "`".join(parts)


def builtins_page(list_builtins: str) -> str:
    lines = [
        "# Builtins",
        "",
        GENERATED.format(source="the table in `src/builtins/`")
        + " `twill help NAME` prints one entry.",
        "",
        "`[p]` is optional, `p = v` has a default, `p...` takes any number of arguments, and those",
        "after `;` are given only by name. A `Count` is",
        "[a size or an index](language.md#indexing),",
        "a `Flag` is a Bool or a number, `Text` is a `Str` or `Bytes`, and a `Seq` is a list or a",
        "tensor's rows. ∂ marks the builtins that derivatives pass through.",
        "",
        row("Call", "Result", "∂", "Does"),
        row(*["---"] * 4),
    ]
    for entry in sorted(subprocess.check_output([list_builtins], text=True).splitlines()):
        name, params, result, doc, derivative, _ = entry.split("\t")
        mark = "∂" if derivative == "rules" else ""
        head = name if derivative == "constant" else f"{name}({params})"
        lines.append(row(f"`{head}`", f"`{result}`", mark, prose(doc)))
    return "\n".join(lines) + "\n"


def std_page(list_builtins: str) -> str:
    lines = ["# Standard library reference", ""]
    lines.append(GENERATED.format(source="the doc comments in `std/`"))
    lines.append("[std.md](std.md) is the guide, and `twill help nn.dense` prints one entry.")
    for entry in subprocess.check_output([list_builtins, "std"], encoding="utf-8").splitlines():
        head, is_member, doc = entry.partition("\t")
        if doc:
            lines.append(row(f"`{head}`", prose(doc)))
        elif head == "std/builtins":
            lines += ["", f"## {head}", "", "Every one of [the builtins](builtins.md)."]
        elif not is_member:
            lines += ["", f"## {head}", "", row("Declaration", "Does"), row("---", "---")]
    return "\n".join(lines) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list_builtins")
    parser.add_argument("--check", action="store_true", help="fail if a page is out of date")
    args = parser.parse_args()
    pages = {
        "builtins.md": builtins_page(args.list_builtins),
        "std-reference.md": std_page(args.list_builtins),
    }
    for name, text in pages.items():
        path = ROOT / "docs" / name
        if not args.check:
            path.write_text(text, encoding="utf-8")
        elif path.read_text(encoding="utf-8") != text:
            print(f"docs/{name} is out of date: run `make reference`")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
