"""The `%%twill` cell of a Python notebook."""

from __future__ import annotations

import argparse
from typing import Any, NoReturn

from IPython import get_ipython
from IPython.core.error import UsageError
from IPython.display import display

from twill_lang._cells import Cells
from twill_lang._convert import is_frame, restore_frames, to_plain
from twill_lang._output import default_output
from twill_lang._values import Error


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; write %%twill [-i NAME ...] [-o NAME ...]")


def parse(line: str) -> argparse.Namespace:
    parser = Parser(add_help=False)
    for flag, name in ("-i", "input"), ("-o", "output"):
        parser.add_argument(flag, f"--{name}", nargs="+", action="extend", default=[])
    return parser.parse_args(line.replace(",", " ").split())


class TwillCells:
    def __init__(self) -> None:
        self.cells = Cells(default_output())

    def run(self, line: str, cell: str) -> None:
        """Run the cell as twill: %%twill [-i NAME ...] [-o NAME ...]

        Python's variables that follow -i are copied in first, and twill's that follow -o are
        copied out afterwards. All such cells share one runtime.
        """
        shell, names = get_ipython(), parse(line)
        try:
            frames = self.copy_in(names.input, shell.user_ns)
            # The first line is the one with %%twill.
            bundle = self.cells.run("\n" + cell, shell.execution_count - 1)
            values = {name: self.cells.runtime.get(name) for name in names.output}
        except Error as error:
            lines = str(error).splitlines()
            vars(error)["_render_traceback_"] = lambda: lines
            raise
        for name, value in values.items():
            shell.user_ns[name] = restore_frames(value, frames) if frames else value
        if bundle:
            display(bundle, raw=True)

    def copy_in(self, names: list[str], variables: dict[str, Any]) -> list[Any]:
        """Gives the pandas frames among them."""
        frames: list[Any] = []
        for name in names:
            if name not in variables:
                raise UsageError(f"Python has no variable named {name}")
            value = variables[name]
            self.cells.runtime.set(name, to_plain(value, frames) if is_frame(value) else value)
        return frames
