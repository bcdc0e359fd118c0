"""Comparisons, and the judgement of their results.

    a.compare("metrics.r2(y, pred)", r2_score, y=Real(y), pred=Real(pred), aligned="y pred")

Each module of std is imported under its name, std/term/box as `term_box`.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .inputs import Inputs, misshapen, plain, rounded, source, variants
from .session import Outcome, evaluate

STD = Path(__file__).resolve().parents[2] / "std"
MODULES = {
    "_".join(path.relative_to(STD).with_suffix("").parts): path
    for path in sorted(STD.rglob("*.tw"))
    if path.parent.name != "internal"
}

# Relative to the largest element of the expected tensor. A few roundings in each dtype.
TOLERANCES = {"f64": 1e-10, "f32": 2e-5, "f16": 4e-3, "bf16": 3e-2}


@dataclass(frozen=True)
class Refusal:
    """An error that holds these words. Where the reference failed, a NaN will also do."""

    words: tuple[str, ...] = ()
    nan_will_do: bool = False


@dataclass(frozen=True)
class Trial:
    name: str
    expression: str
    expected: Any
    tolerance: float = 0
    floor: float = 0


def flatten(value: Any) -> list[Any]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        return [leaf for part in value for leaf in flatten(part)]
    return [np.asarray(value, dtype=np.float64)]


def is_text(expected: Any) -> bool:
    return isinstance(expected, (str, bool))


def has_nan(value: Any) -> bool:
    return any(np.isnan(leaf).any() for leaf in flatten(value))


def leaf_fault(found: Any, dtype: str, wanted: Any, trial: Trial) -> str | None:
    if found.shape != wanted.shape:
        return f"expected shape {wanted.shape}, found {found.shape}"
    size = np.max(np.abs(wanted), where=np.isfinite(wanted), initial=trial.floor)
    near = np.isclose(found, wanted, rtol=0, atol=trial.tolerance * size, equal_nan=True)
    wrong = ~(near | (found == rounded(wanted, dtype)))
    return f"expected {wanted[wrong][:4]}, found {found[wrong][:4]}" if wrong.any() else None


def value_fault(trial: Trial, outcome: Outcome) -> str | None:
    found, wanted = outcome.leaves(), flatten(trial.expected)
    if len(found) != len(wanted):
        return f"expected {len(wanted)} leaves, found {len(found)}"
    for i, ((dtype, values), leaf) in enumerate(zip(found, wanted)):
        if wrong := leaf_fault(values, dtype, leaf, trial):
            return f"leaf {i}, {dtype}: {wrong}"
    return None


def is_refusal(outcome: Outcome, refusal: Refusal) -> bool:
    if outcome.failed:
        return all(word in outcome.text for word in refusal.words)
    return refusal.nan_will_do and has_nan([values for _, values in outcome.leaves()])


def fault(trial: Trial, outcome: Outcome) -> str | None:
    """What is wrong with the outcome, if anything."""
    expected = trial.expected
    if isinstance(expected, Refusal):
        right = is_refusal(outcome, expected)
    elif is_text(expected):
        text = str(expected).lower() if isinstance(expected, bool) else expected
        right = not outcome.failed and outcome.text == text
    elif outcome.failed:
        right = has_nan(expected)
    else:
        return value_fault(trial, outcome)
    return None if right else f"expected {brief(expected)}, found {brief(outcome.text)}"


def call(expression: str, inputs: Inputs) -> str:
    return f"(fn({', '.join(inputs)}) = {expression})({', '.join(map(source, inputs.values()))})"


def answer(reference: Callable[..., Any], inputs: Inputs) -> Any:
    return reference(*plain(inputs).values())


class Audit:
    """The comparisons of one subject. `rng` is seeded, for making their inputs."""

    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)
        self.setup = [f'import "std/{name.replace("_", "/")}" as {name}' for name in MODULES]
        self.trials: list[Trial] = []
        self.covered: set[str] = set()

    def define(self, declarations: str) -> None:
        """Declare functions in twill, for the expressions to use."""
        self.setup.append(declarations)
        self.cover(declarations)

    def compare(
        self,
        expression: str,
        reference: Callable[..., Any],
        /,
        *,
        aligned: str = "",
        skip: str = "",
        tolerance: float = 0,
        floor: float = 0,
        **inputs: Any,
    ) -> None:
        """Expect of an expression in the inputs what reference(*inputs) gives, however they vary.

        A reference that gives a Str or a bool is compared with `str` of the value. Otherwise the
        leaves must agree in shape and value. Where the reference raises ValueError or gives a NaN,
        an error or a NaN is right.

        aligned    names the inputs whose shapes must agree: each is spoilt, and must be refused
        skip       names kinds of variation: scale narrow ties constant nan labels shape column
        tolerance  raises the relative tolerance to this
        floor      is the size below which errors are absolute, for results that cancel to 0
        """
        self.cover(expression)
        tried = set()
        for variant in variants(inputs):
            written = call(expression, variant.inputs)
            if variant.kind in skip.split() or written in tried:
                continue
            tried.add(written)
            try:
                expected = answer(reference, variant.inputs)
            except ValueError:
                if variant.kind == "plain":
                    raise
                expected = Refusal(nan_will_do=True)
            allowed = max(tolerance, TOLERANCES[variant.dtype])
            name = f"{expression}, {variant.name}"
            self.trials.append(Trial(name, written, expected, allowed, floor))
        for variant in misshapen(inputs, aligned.split()):
            if variant.kind not in skip.split():
                name = f"{expression}, {variant.name}"
                self.trials.append(Trial(name, call(expression, variant.inputs), Refusal()))

    def holds(self, condition: str, /, **inputs: Any) -> None:
        """Expect a condition to be true of the inputs as given."""
        self.cover(condition)
        self.trials.append(Trial(condition, call(condition, inputs), True))

    def refuses(self, expression: str, /, *words: str, **inputs: Any) -> None:
        """Expect an error that holds the words."""
        self.trials.append(Trial(expression, call(expression, inputs), Refusal(words)))

    def exempt(self, module: str, names: str, reason: str) -> None:
        """List functions, or "*" for all of a module, that have no reference, and say why."""
        assert reason
        chosen = public_functions(module) if names == "*" else names.split()
        self.covered |= {f"{module}.{name}" for name in chosen}

    def cover(self, text: str) -> None:
        self.covered |= set(re.findall(r"\b\w+\.\w+", text))

    def failures(self, twill: str) -> list[str]:
        entries = [(trial.expression, is_text(trial.expected)) for trial in self.trials]
        pairs = zip(self.trials, evaluate(twill, self.setup, entries))
        faults = [(trial.name, fault(trial, outcome)) for trial, outcome in pairs]
        return [f"{name}: {wrong}" for name, wrong in faults if wrong]


def brief(value: Any) -> str:
    return " ".join(str(value).split())[:120]


def public_functions(module: str) -> list[str]:
    return re.findall(r"^fn ([a-zA-Z]\w*)", MODULES[module].read_text("utf-8"), re.MULTILINE)
