"""The builtin `format` against Python's own, on seeded fields and values."""

import random
from functools import partial

from harness import suites

WORDS = ["", "a", "Zoë", "-1", "日本語", "longer than most"]


def random_float(rng):
    return rng.choice(
        [
            rng.uniform(-1, 1) * 10 ** rng.randint(-12, 20),
            rng.uniform(-1, 1) * 10 ** rng.randint(-300, 300),
            rng.randint(-2000, 2000) / 8,  # ties
            rng.choice([0.0, 5e-324, 999999.5, 0.0001, 0.00001, 9.9999995]),
        ]
    )


def random_value(rng, kind):
    """The value for Python, and the same as twill source."""
    if kind in ("s", ""):
        word = rng.choice(WORDS)
        return word, f'"{word}"'
    if kind in "dx":
        whole = rng.randint(-(2**62), 2**62) >> rng.randint(0, 62)
        large = rng.uniform(-1, 1) * 2.0 ** rng.randint(120, 400)
        return rng.choice([(whole, f"i64({whole})"), (int(large), repr(large))])
    number = random_float(rng)
    return number, repr(number)


def random_field(rng, kind):
    def maybe(*choices):
        return rng.choice(choices) if rng.random() < 0.5 else ""

    is_number = kind not in ("s", "")
    align = maybe(*("<>^=" if is_number else "<>^"))
    fill = maybe(*"*0 <é:") if align else ""
    sign_and_zero = maybe(*"+- ") + maybe("0") if is_number else ""
    width = maybe(str(rng.randint(1, 24)))
    precision = "" if kind in ("d", "x") else maybe(f".{rng.randint(0, 20)}")
    grouping = maybe(*("_" if kind == "x" else ",_")) if is_number else ""
    return "[{:" + fill + align + sign_and_zero + width + grouping + precision + kind + "}]"


def check_fields(twill, seed, count):
    rng = random.Random(seed)
    calls, expected = [], []
    for _ in range(count):
        kind = rng.choice([*"feg%dxs", ""])
        field, (value, source) = random_field(rng, kind), random_value(rng, kind)
        calls.append(f'print(format("{field}", {source}))')
        expected.append(field.format(value))
    done = suites.run_source(twill, "\n".join(calls))
    found = done.stdout.splitlines()
    for call, want, got in zip(calls, expected, found):
        if want != got:
            return f"{call} gives {got}, and Python {want}"
    return None if len(found) == count else done.stderr


def tests(build):
    twill = build.twill
    yield "it agrees with Python's", partial(check_fields, twill, seed=1, count=5000)
