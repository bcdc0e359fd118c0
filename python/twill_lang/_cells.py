"""Runs the cells of a notebook, for the kernel and for `%%twill`."""

from __future__ import annotations

import html
import re
from typing import Any

import numpy as np

from twill_lang._convert import is_column
from twill_lang._native import Value
from twill_lang._output import Bundle, Output
from twill_lang._runtime import HELP, SHAPE, TYPE, Runtime
from twill_lang._values import Error

EDGE_ROWS = 10
SECOND = 10**9
DAY = 86400 * SECOND
COMMANDS = {":help": HELP, ":type": TYPE, ":shape": SHAPE}
COMMAND = re.compile(r"\s*(:help|:type|:shape)\s+(\S.*?)\s*", re.S)
QUESTION = re.compile(r"\s*(?:\?([\w./]+)|([\w./]+)\?)\s*")

# For each field of a record: its name and length, and its first and last cells.
EDGES = f"""fn(table) = core.map(fn(name) {{
  let column = core.field(table, name)
  let n = core.len(column)
  let head = if n > {2 * EDGE_ROWS} {{ {EDGE_ROWS} }} else {{ n }}
  let tail = if n > head {{ n - {EDGE_ROWS} }} else {{ n }}
  core.list(name, n, column[0:head], column[tail:n])
}}, core.columns(table))"""


def with_dates(head: Any, tail: Any) -> tuple[Any, Any]:
    """As for print_table, times are i64s of whole seconds that reach three years from 1970."""
    if getattr(head, "dtype", None) != np.int64:
        return head, tail
    times = np.concatenate([head, tail]).view("M8[ns]")
    known = times[~np.isnat(times)].view(np.int64)
    if (known % SECOND).any() or not (abs(known) >= 1096 * DAY).any():
        return head, tail
    texts = np.datetime_as_string(times, "s" if (known % DAY).any() else "D").tolist()
    return texts[: len(head)], texts[len(head) :]


class Cells:
    def __init__(self, output: Output) -> None:
        self.runtime = Runtime(_output=output)
        self.edges_of = self.runtime._with_builtins(EDGES)
        self.text_of = self.runtime.get("str")
        self.is_unit = self.runtime._with_builtins("fn(value) = core.is_same(value, core.unit)")

    def run(self, source: str, number: int) -> Bundle | None:
        """What to show for the cell's value, if it has one."""
        if command := COMMAND.fullmatch(source):
            return {"text/plain": self.runtime._ask(COMMANDS[command[1]], command[2]).rstrip()}
        if question := QUESTION.fullmatch(source):
            return {"text/plain": self.runtime.help(question[1] or question[2]).rstrip()}
        value: Value = self.runtime._run(source, f"<cell {number}>", True)
        if self.is_unit(value):
            return None
        text = str(value).encode(errors="surrogateescape").decode(errors="replace")
        table = self.table_of(value)
        return {"text/plain": text, **({"text/html": table} if table else {})}

    def table_of(self, value: Value) -> str | None:
        """HTML, if the value is a frame."""
        try:
            fields = self.edges_of(value)
        except Error:
            return None
        names, lengths, heads, tails = zip(*fields) if fields else ((), (), (), ())
        if len(set(lengths)) != 1 or not all(map(is_column, heads + tails)):
            return None
        heads, tails = zip(*map(with_dates, heads, tails))
        rows = [self.row("td", cells) for cells in zip(*heads)]
        if len(tails[0]):
            rows.append(self.row("td", ["…"] * len(names)))
            rows += [self.row("td", cells) for cells in zip(*tails)]
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><thead>{self.row("th", names)}</thead>'
            f"<tbody>{''.join(rows)}</tbody></table>"
            f"<p>{lengths[0]:,.0f} rows × {len(names)} columns</p>"
        )

    def row(self, tag: str, cells: Any) -> str:
        texts = (self.text_of(cell).encode(errors="replace").decode() for cell in cells)
        return f"<tr>{''.join(f'<{tag}>{html.escape(text)}</{tag}>' for text in texts)}</tr>"
