"""read_table against a plain model of its rules, and against Python's `float` on hard numbers."""

from decimal import Decimal, localcontext
from functools import partial
from math import inf, nextafter
from random import Random

from harness import suites

from formats import table_model

# A line for each cell, in a form that hides no difference.
SHOW = """
fn show(table) {
  for name in columns(table) {
    let column = field(table, name)
    print("column", name)
    for cell in column {
      print(if str(column[:0]) == "[]" { "text " + cell } else { f64_to_str(cell) })
    }
  }
}
"""


def first_difference(done, expected):
    """`expected` holds lines, and floats for the lines that are to read as them."""
    lines = iter(done.stdout.split("\n"))
    for item in expected:
        if isinstance(item, str):
            found = "\n".join(next(lines, "") for _ in item.split("\n"))
            agree = found == item
        else:
            found = next(lines, "")
            agree = found[:1] not in "tc=" and repr(float(found)) == repr(item)
        if not agree:
            return f"expected {item!r}, found {found!r} {done.stderr}"
    return None if done.returncode == 0 and list(lines) == [""] else done.stderr or "more lines"


def shown(table):
    for name, cells in table.items():
        yield f"column {name}"
        yield from (f"text {cell}" if isinstance(cell, str) else cell for cell in cells)


def check_random_tables(twill, seeds, most_rows, **environment):
    files, source, expected = {}, SHOW, []
    for seed in seeds:
        random = Random(seed)
        text = table_model.random_file(random, random.randint(most_rows // 8, most_rows))
        decimal = random.choice([None, None, None, ".", ","])
        call = f'read_table("{seed}.csv"' + (f', decimal = "{decimal}")' if decimal else ")")
        files[f"{seed}.csv"] = text.encode()
        try:
            expected += [f"= {seed}", *shown(table_model.read_table(text, decimal))]
            source += f'print("= {seed}")\nshow({call})\n'
        except table_model.Refused as cause:
            done = suites.run_among(twill, {f"{seed}.csv": text.encode()}, call)
            if done.returncode != 1 or str(cause) not in done.stderr:
                return f"seed {seed} should fail for {cause}: {text[:500]!r} {done.stderr}"
    return first_difference(suites.run_among(twill, files, source, **environment), expected)


def hard_numbers(random):
    """Every length of digits, and the points halfway between floats with their neighbours."""
    for length in list(range(1, 30)) * 60:
        digits = str(random.randint(1, 9)) + "".join(random.choices("0123456789", k=length - 1))
        point = random.randint(0, length)
        exponent = random.choice(["", "", f"e{random.randint(-330, 310)}"])
        yield f"{random.choice(['', '-'])}{digits[:point]}.{digits[point:]}{exponent}"
    with localcontext() as exact:
        exact.prec = 2000
        for power in [-323, -310, -308, 300, *range(-30, 30)]:
            low = random.uniform(1, 10) * 10.0**power
            half = (Decimal(low) + Decimal(nextafter(low, inf))) / 2
            yield from (f"{half * (1 + side * Decimal('1e-900')):.1000e}" for side in (-1, 0, 1))


def check_rounding(twill):
    cells = list(hard_numbers(Random(1)))
    files = {"t.csv": "\n".join(["x", *cells]).encode()}
    done = suites.run_among(twill, files, SHOW + 'show(read_table("t.csv"))')
    return first_difference(done, shown({"x": map(float, cells)}))


def tests(build):
    twill = build.twill
    for first in range(0, 400, 100):
        seeds = range(first, first + 100)
        yield (
            f"random tables from {first}",
            partial(check_random_tables, twill, seeds, 7),
        )
    for seed, threads in [(1009, "2"), (1002, "7")]:
        yield (
            f"a long table on {threads} threads",
            partial(check_random_tables, twill, [seed], 20000, TWILL_THREADS=threads),
        )
    yield "numbers are rounded correctly", partial(check_rounding, twill)
