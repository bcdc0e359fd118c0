"""Time read_table on 100 MB beside pandas.read_csv. Each side runs in a process of its own."""

from __future__ import annotations

import argparse
import math
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import NamedTuple

from harness import BENCH, measure, print_heading, print_row

FILE_BYTES = 100_000_000
DISTINCT_ROWS = 25_000
CITIES = ["Oslo", "Zürich", "São Paulo", "Lagos", "Perth", "Kyiv", "Lima", "Osaka"]

PANDAS = """
import sys, time, pandas
start = time.perf_counter()
table = pandas.read_csv(sys.argv[1])
print((time.perf_counter() - start) * 1e3, len(table), table.x.sum())
"""


def full_floats(random: Random) -> list[str]:
    return [repr(random.gauss(0, 1)) for _ in range(8)]


def short_numbers(random: Random) -> list[str]:
    prices = [f"{random.uniform(0, 1000):.2f}" for _ in range(4)]
    return prices + [str(random.randrange(10 ** random.randint(1, 5))) for _ in range(4)]


def mixed(random: Random) -> list[str]:
    return [
        f"{random.gauss(50, 20):.4f}",
        str(random.randrange(10**6)),
        f"2024-{random.randint(1, 12):02}-{random.randint(1, 28):02}",
        random.choice(CITIES),
        random.choice(["", "NA", *map(str, range(20))]),
        f"user{random.randrange(10**7)}",
        f"{random.random():.6f}",
        random.choice(["yes", "no"]),
    ]


def quoted(random: Random) -> list[str]:
    remark = random.choice(["late, but whole", 'marked ""fragile""', "two\nlines", "fine"])
    return [f'"{cell}"' for cell in [*mixed(random)[:-1], remark]]


FILES = {
    "floats of 17 digits": full_floats,
    "short numbers": short_numbers,
    "numbers, dates, text and gaps": mixed,
    "the same, all quoted": quoted,
}


def write_table(path: Path, make_row: Callable[[Random], list[str]]) -> None:
    random = Random(1)
    block = "".join(",".join(make_row(random)) + "\n" for _ in range(DISTINCT_ROWS)).encode()
    with path.open("wb") as file:
        file.write(b"x,b,c,d,e,f,g,h\n")
        while file.tell() < FILE_BYTES:
            file.write(block)


class Run(NamedTuple):
    milliseconds: float
    rows: float
    total: float
    peak_bytes: int


def read(command: list[str | Path]) -> Run:
    finished = measure(command)
    milliseconds, rows, total = map(float, finished.output.split())
    return Run(milliseconds, rows, total, finished.peak_bytes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill", help="the binary to time")
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    twill = [args.twill, "run", BENCH / "tables.tw"]
    pandas = [sys.executable, "-c", PANDAS]

    print_heading("100 MB of", "twill, ms", "pandas, ms", "Speed-up", "twill, MiB", "pandas, MiB")
    short = 0
    for name, make_row in FILES.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            write_table(path, make_row)
            rounds = [(read([*twill, path]), read([*pandas, path])) for _ in range(args.rounds)]
        ours, theirs = (min(runs) for runs in zip(*rounds))
        speedup = theirs.milliseconds / ours.milliseconds
        agree = ours.rows == theirs.rows and math.isclose(ours.total, theirs.total, rel_tol=1e-8)
        fault = " WRONG" if not agree else " slower" if speedup < 1 else ""
        short += bool(fault)
        times = (f"{run.milliseconds:.0f}" for run in (ours, theirs))
        peaks = (run.peak_bytes >> 20 for run in (ours, theirs))
        print_row(name, *times, f"{speedup:.2f}{fault}", *peaks)
    return 1 if short else 0


if __name__ == "__main__":
    sys.exit(main())
