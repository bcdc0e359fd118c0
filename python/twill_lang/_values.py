"""The Python classes of twill values that no plain Python value stands for."""

from __future__ import annotations

from typing import Any


class Error(Exception):
    """A failure in twill, with the message that the command line would show."""

    __module__ = "twill_lang"


class Dict(dict[Any, Any]):
    """A twill dict. A plain dict with keys of text stands for a record."""

    __module__ = "twill_lang"


class Case(tuple[Any, ...]):
    """A case of an enum: `Case("Red")`, or with a payload `Case("Circle", 2.0)`."""

    __module__ = "twill_lang"
    __slots__ = ()

    def __new__(cls, name: str, *payload: object) -> Case:
        if not isinstance(name, str) or len(payload) > 1:
            raise TypeError("a Case takes a name and at most one payload")
        return super().__new__(cls, (name, *payload))

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        return f"Case({', '.join(map(repr, self))})"

    @property
    def name(self) -> str:
        return str(self[0])

    @property
    def payload(self) -> Any:
        """None if it has none."""
        return self[1] if len(self) > 1 else None
