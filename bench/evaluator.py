"""Time the workloads of evaluator.tw beside the same in this Python, and compare their results."""

from __future__ import annotations

import argparse
import math
import sys
import time
from collections.abc import Callable
from functools import reduce
from typing import Any

from harness import BENCH, measure, print_heading, print_row

ROUNDS = 3


def gcd(a: int, b: int) -> int:
    while b != 0:
        a, b = b, a % b
    return a


def integers(n: int) -> float:
    total = 0
    for i in range(1, n):
        total += gcd(i, 5040) + (i & 7)
    return total


def maths(n: int) -> float:
    total = 0
    for i in range(n):
        total += math.floor(math.sqrt(i)) + abs(i - 5) + max(i, 3)
    return total


def counter() -> Callable[[], int]:
    count = 0

    def step() -> int:
        nonlocal count
        count += 1
        return count

    return step


def closures(n: int) -> float:
    total = 0
    for i in range(n):
        step = counter()
        total += step() + step() + reduce(lambda so_far, x: so_far + x * i, range(4), 0)  # noqa: B023
    return total


class Point:
    __slots__ = ("x", "y", "z")

    def __init__(self, x: float, y: float, z: float) -> None:
        self.x, self.y, self.z = x, y, z


class Body:
    at, steps = Point(0.0, 0.0, 0.0), 0


def moved(a: Point, b: Point) -> Point:
    return Point(a.x + b.x, a.y + b.y, a.z + b.z)


def fields(n: int) -> float:
    body, velocity = Body(), Point(1.0, 2.0, 3.0)
    for _ in range(n):
        body.at = moved(body.at, velocity)
        body.steps += 1
    return body.at.y + body.steps


def strings(n: int) -> float:
    text = ""
    for i in range(n):
        text += "w" + str(i) + " "
    words, word = [], ""
    for i in range(len(text)):
        letter = text[i]
        if letter == " ":
            words.append(word)
            word = ""
        else:
            word += letter
    return len(words)


def lists(n: int) -> float:
    is_prime = [True for _ in range(n)]
    count = 0
    for i in range(2, n):
        if is_prime[i]:
            count += 1
            for j in range(2 * i, n, i):
                is_prime[j] = False
    return count


def elements(n: int) -> float:
    paths = [[1.0] * n for _ in range(n)]
    for i in range(1, n):
        for j in range(1, n):
            paths[i][j] = (paths[i - 1][j] + paths[i][j - 1]) % 1009
    return paths[n - 1][n - 1]


def dicts(n: int) -> float:
    numbers = {}
    for i in range(n):
        numbers["k" + str(i)] = i
    total = 0
    for i in range(n):
        total += numbers.get("k" + str(2 * i), 0)
    return total


def term(depth: int) -> tuple[Any, ...]:
    if depth == 0:
        return ("number", 1.0)
    return ("sum", term(depth - 1), ("negation", ("negation", term(depth - 1))))


def value_of(t: tuple[Any, ...]) -> Any:
    if t[0] == "number":
        return t[1]
    return -value_of(t[1]) if t[0] == "negation" else value_of(t[1]) + value_of(t[2])


def enums(n: int) -> float:
    total = 0.0
    for _ in range(n):
        total += value_of(term(10))
    return total


WORKLOADS = [
    (integers, 100_000),
    (maths, 300_000),
    (closures, 100_000),
    (fields, 300_000),
    (strings, 100_000),
    (lists, 500_000),
    (elements, 700),
    (dicts, 100_000),
    (dicts, 1_000_000),
    (enums, 100),
]


def race(twill: str, work: Callable[[int], float], size: int) -> tuple[float, float]:
    """The seconds that each side takes."""
    command = [twill, str(BENCH / "evaluator.tw"), work.__name__, str(size)]
    result, seconds = map(float, measure(command).output.split())
    start = time.perf_counter()
    expected = work(size)
    if result != expected:
        sys.exit(f"{work.__name__}: twill gives {result}, and Python {expected}")
    return seconds, time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill", help="the binary to time")
    twill = parser.parse_args().twill
    print_heading("Work", "Size", "twill, ms", "CPython, ms", "Speed-up")
    for work, size in WORKLOADS:
        ours, theirs = map(min, zip(*(race(twill, work, size) for _ in range(ROUNDS))))
        times = (f"{seconds * 1e3:.0f}" for seconds in (ours, theirs))
        print_row(work.__name__, f"{size:,}", *times, f"{theirs / ours:.1f}x")
    return 0


if __name__ == "__main__":
    sys.exit(main())
