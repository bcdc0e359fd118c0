"""read_table on random tables saved in many ways, and against Python's `float` on hard numbers."""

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


def check_with_options(twill, seeds, rows, **environment):
    files, source, expected = {}, SHOW, []
    for seed in seeds:
        table = table_model.random_table(Random(seed), rows, is_odd=True)
        files[f"{seed}.csv"] = table.text.encode()
        options = f"{table.options}, header = {str(table.has_header).lower()}"
        source += f'print("= {seed}")\nshow(read_table("{seed}.csv", {options}))\n'
        expected += [f"= {seed}", *shown(table.columns)]
    return first_difference(suites.run_among(twill, files, source, **environment), expected)


def check_without_options(twill, seeds):
    """Each file is read rightly, also once write_frame has written it again, or else refused."""
    refused = 0
    for seed in seeds:
        table = table_model.random_table(Random(seed), 7, is_odd=False)
        source = f"""
            let table = read_table("t.csv"{"" if table.has_header else ", header = false"})
            show(table)
            write_frame(table, "again.csv")
            show(read_table("again.csv"))"""
        done = suites.run_among(twill, {"t.csv": table.text.encode()}, SHOW + source)
        if done.returncode == 1 and "t.csv, line" in done.stderr:
            refused += 1
        elif difference := first_difference(done, [*shown(table.columns)] * 2):
            return f"seed {seed}: {difference} in {table.text!r}"
    return f"{refused} files were refused" if refused > len(seeds) / 10 else None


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
    yield "random tables with options", partial(check_with_options, twill, range(400), 7)
    yield "random tables without options", partial(check_without_options, twill, range(300))
    for seed, threads in [(1009, "2"), (1002, "7")]:
        yield (
            f"a long table on {threads} threads",
            partial(check_with_options, twill, [seed], 20000, TWILL_THREADS=threads),
        )
    yield "numbers are rounded correctly", partial(check_rounding, twill)
