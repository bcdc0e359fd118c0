"""One interpreter."""

from __future__ import annotations

import os
from typing import Any

from twill_lang import _native
from twill_lang._output import Output, default_output

# The order of twill_question in twill.h.
HELP, TYPE, SHAPE = range(3)


class Runtime(_native.Runtime):
    """An interpreter with its own global variables and random numbers.

    Threads that share one take turns. Separate runtimes run at once. With `check=False`, source
    runs without being checked first.
    """

    __module__ = "twill_lang"
    __slots__ = ("__weakref__",)

    def __new__(cls, *, check: bool = True, _output: Output | None = None) -> Runtime:
        runtime: Runtime = super().__new__(cls, _output or default_output(), check)
        return runtime

    @property
    def names(self) -> _native.Module:
        """The global variables and the builtins, as attributes."""
        return _native.Module(self)

    def load(self, path: str | os.PathLike[str]) -> None:
        """Check a file and run its top level."""
        self._load(os.fsencode(path))

    def run(self, source: str, name: str | None = None) -> Any:
        """Check and run text, and give the value of its last statement. Messages use the name."""
        return self._run(source, name, False)

    def get(self, name: str) -> Any:
        """A global variable, a builtin, or a field of one, such as "nn.dense"."""
        return self._get(name)

    def set(self, name: str, value: object) -> None:
        """Bind a global variable."""
        self._set(name, value)

    def hold(self, value: object) -> _native.Value:
        """Convert a value once, for any number of calls."""
        return self._hold(value)

    def help(self, name: str) -> str:
        """The documentation of a function, a builtin or a module of std."""
        return self._ask(HELP, name)

    def _with_builtins(self, expression: str) -> Any:
        """Evaluate text of ours, in which `core.sum` is the builtin whatever hides its name."""
        return self.run(f'(fn() {{\nimport "std/builtins" as core\n{expression}\n}})()', "<python>")
