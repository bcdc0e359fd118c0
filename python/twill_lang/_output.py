"""Where a runtime's text, charts and progress bars go.

A runtime offers charts and bars only to an output that has the method for them.
"""

from __future__ import annotations

import codecs
import sys
import time
import uuid
from collections.abc import Callable
from typing import Any

Bundle = dict[str, str]

ERASE_LINE = "\r\x1b[K"
WRAP_OFF, WRAP_ON = "\x1b[?7l", "\x1b[?7h"
REDRAW_SECONDS = 0.1


class Output:
    """Writes to sys.stdout and sys.stderr, as they are at that moment."""

    def __init__(self) -> None:
        # A write may end in the middle of a character.
        self.decoders = [codecs.getincrementaldecoder("utf-8")("replace") for _ in range(2)]

    def write(self, data: bytes, is_error: bool) -> None:
        stream = sys.stderr if is_error else sys.stdout
        if stream is not None:
            stream.write(self.decoders[is_error].decode(data))


class TerminalOutput(Output):
    """Also draws the progress bar, on a line that no text is using."""

    is_drawn = is_mid_line = False

    def write(self, data: bytes, is_error: bool) -> None:
        self.draw("")
        super().write(data, is_error)
        self.is_mid_line = not data.endswith(b"\n")

    def show_progress(self, line: bytes, is_last: bool) -> None:
        self.draw("" if is_last or self.is_mid_line else line.decode(errors="replace"))

    def draw(self, line: str) -> None:
        if line or self.is_drawn:
            sys.stderr.write(f"{ERASE_LINE}{WRAP_OFF}{line}{WRAP_ON}")
            sys.stderr.flush()
        self.is_drawn = bool(line)


class NotebookOutput(Output):
    """Shows charts inline, and one progress bar for each cell.

    `publish` takes a bundle, the id of its display or None, and whether that is there already.
    `cell` gives a number that changes when another cell runs.
    """

    def __init__(
        self, publish: Callable[[Bundle, str | None, bool], None], cell: Callable[[], int]
    ) -> None:
        super().__init__()
        self.publish, self.cell = publish, cell
        self.bar_id, self.bar_cell = "", -1
        self.drawn_at, self.is_open = 0.0, False

    def show_chart(self, svg: bytes, _: bool) -> None:
        self.publish({"image/svg+xml": svg.decode(), "text/plain": "<chart>"}, None, False)

    def show_progress(self, line: bytes, is_last: bool) -> None:
        is_new = self.bar_cell != self.cell()
        is_due = time.monotonic() - self.drawn_at >= REDRAW_SECONDS
        if not (is_new or is_due or (is_last and self.is_open)):
            return
        if is_new:
            self.bar_id, self.bar_cell = uuid.uuid4().hex, self.cell()
        self.publish({"text/plain": line.decode(errors="replace")}, self.bar_id, not is_new)
        self.drawn_at, self.is_open = time.monotonic(), not is_last


def ipython_output(shell: Any) -> NotebookOutput:
    def publish(bundle: Bundle, display_id: str | None, is_update: bool) -> None:
        transient = {"display_id": display_id} if display_id else {}
        shell.display_pub.publish(bundle, transient=transient, update=is_update)

    return NotebookOutput(publish, lambda: int(shell.execution_count))


def default_output() -> Output:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        return ipython_output(shell)
    return TerminalOutput() if sys.stderr is not None and sys.stderr.isatty() else Output()
