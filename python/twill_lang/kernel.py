"""The Jupyter kernel.

Installing the package registers it with a Jupyter in the same environment. For any other, run
`python -m twill_lang.kernel install`.
"""

from __future__ import annotations

import json
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from ipykernel.kernelapp import IPKernelApp
from ipykernel.kernelbase import Kernel
from jupyter_client.kernelspec import KernelSpecManager

from twill_lang._cells import Cells
from twill_lang._native import version
from twill_lang._output import Bundle, NotebookOutput
from twill_lang._values import Error

Reply = dict[str, Any]

NAME = re.compile(r"[A-Za-z_][\w.]*")
TEXT_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\])*"|#[^\n]*', re.S)


def name_at(code: str, cursor: int) -> str | None:
    """The name under the cursor, or else that of the function whose brackets it is in."""
    for name in NAME.finditer(code):
        if name.start() <= cursor <= name.end():
            return name[0].rstrip(".")
    depth = 0
    for at in reversed(range(cursor)):
        depth += (code[at] == ")") - (code[at] == "(")
        if depth < 0:
            return next((each[0] for each in NAME.finditer(code) if each.end() == at), None)
    return None


def is_open(code: str) -> bool:
    """Whether a bracket or a string has yet to be closed."""
    rest = TEXT_OR_COMMENT.sub("", code)
    return '"' in rest or sum(map(rest.count, "([{")) > sum(map(rest.count, ")]}"))


class TwillKernel(Kernel):  # type: ignore[misc]
    implementation = "twill"
    implementation_version = version
    banner = f"Twill {version}. NAME? describes a function, and :shape EXPR gives a shape."
    language_info = {
        "name": "twill",
        "version": version,
        "mimetype": "text/x-twill",
        "file_extension": ".tw",
        # Of the modes that front ends have, Julia's is the nearest.
        "codemirror_mode": "julia",
        "pygments_lexer": "julia",
    }

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.cells = Cells(NotebookOutput(self.publish, lambda: int(self.execution_count)))

    def send(self, kind: str, content: Reply) -> None:
        """What has been printed goes first."""
        sys.stdout.flush()
        sys.stderr.flush()
        self.send_response(self.iopub_socket, kind, content)

    def publish(self, bundle: Bundle, display_id: str | None, is_update: bool) -> None:
        transient = {"display_id": display_id} if display_id else {}
        kind = "update_display_data" if is_update else "display_data"
        self.send(kind, {"data": bundle, "metadata": {}, "transient": transient})

    def report(self, name: str, message: str) -> Reply:
        error = {"ename": name, "evalue": message, "traceback": message.splitlines()}
        self.send("error", error)
        return {"status": "error", "execution_count": self.execution_count, **error}

    async def do_execute(self, code: str, silent: bool, *_: Any, **__: Any) -> Reply:
        for stream in sys.stdout, sys.stderr:
            stream.set_parent(self.get_parent())  # type: ignore[union-attr]
        count = self.execution_count
        try:
            bundle = self.cells.run(code, count)
        except Error as error:
            return self.report("Error", str(error))
        except KeyboardInterrupt:
            return self.report("KeyboardInterrupt", "interrupted")
        if bundle and not silent:
            self.send("execute_result", {"execution_count": count, "data": bundle, "metadata": {}})
        return {"status": "ok", "execution_count": count, "payload": [], "user_expressions": {}}

    async def do_complete(self, code: str, cursor_pos: int) -> Reply:
        # What has been typed of a word is ASCII, so its bytes count its characters.
        typed, words = self.cells.runtime._complete(code[:cursor_pos].replace("\0", " "))
        span = {"cursor_start": cursor_pos - typed, "cursor_end": cursor_pos}
        return {"status": "ok", "matches": words, "metadata": {}, **span}

    async def do_inspect(self, code: str, cursor_pos: int, *_: Any, **__: Any) -> Reply:
        name = name_at(code, cursor_pos)
        try:
            page = {"text/plain": self.cells.runtime.help(name)} if name else {}
        except Error:
            page = {}
        return {"status": "ok", "found": bool(page), "data": page, "metadata": {}}

    async def do_is_complete(self, code: str) -> Reply:
        return {"status": "incomplete", "indent": "  "} if is_open(code) else {"status": "complete"}


def install_for_user() -> None:
    spec = {
        "argv": [sys.executable, "-m", "twill_lang.kernel", "-f", "{connection_file}"],
        "display_name": "twill",
        "language": "twill",
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.json").write_text(json.dumps(spec))
        print("Installed in", KernelSpecManager().install_kernel_spec(folder, "twill", user=True))


if __name__ == "__main__":
    if sys.argv[1:] == ["install"]:
        install_for_user()
    else:
        IPKernelApp.launch_instance(kernel_class=TwillKernel)
