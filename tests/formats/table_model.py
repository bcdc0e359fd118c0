"""Random tables, the files that people might save them as, and what those must read as."""

import re
from typing import NamedTuple

MISSING = {"", "na", "n/a", "#n/a", "nan", "null"}


def number(cell, decimal):
    if cell.lower() in MISSING:
        return float("nan")
    if re.fullmatch(r"[0-9]{2,}", cell) and (cell[0] == "0" or int(cell) > 2**53):
        return None
    group = "," if decimal == "." else "."
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{3}})+"
    mantissa = rf"(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    if re.fullmatch(rf"[-+]?(?:(?:{mantissa})(?:e[-+]?[0-9]+)?|inf|infinity)", cell.lower()):
        return float(cell.replace(group, "").replace(decimal, "."))
    return None


def numbers(cells, decimal):
    read = [number(cell, decimal) for cell in cells]
    return None if None in read else read


WORDS = [
    "Oslo",
    "a, b",
    "x;y",
    'say "hi"',
    '3" nail',
    "two\nlines",
    "Zoë 東京",
    "#5",
    "a\tb",
    "é" * 40,
]
ODDITIES = ["007", "0", "-0", "1.", ".5", ".", "-", "1e5", "1e", "+2", "-Inf", "1e999", "0x1p4"]
ODDITIES += ["1_0", "1,5", "1,234", "0,123", "1.234.567", "12,34.5", "-07"]


def random_column(random, rows, decimal, is_odd):
    swap = str.maketrans(".,", ",." if decimal == "," else ".,")
    make = random.choice(
        [
            lambda: str(random.randrange(-99, 10 ** random.randint(1, 15))),
            lambda: f"{random.gauss(0, 100):.{random.randint(0, 9)}f}".translate(swap),
            lambda: repr(random.gauss(0, 1) * 10 ** random.randint(-40, 40)).translate(swap),
            lambda: f"{random.uniform(0, 1e7):,.2f}".translate(swap),
            lambda: random.choice(WORDS),
        ]
    )
    cells = [make() if random.random() < 0.9 else random.choice(["", "NA"]) for _ in range(rows)]
    if is_odd and random.random() < 0.3:
        cells[random.randrange(rows)] = random.choice(ODDITIES)
    return cells


class SavedTable(NamedTuple):
    text: str
    options: str  # which leave read_table nothing to find out
    has_header: bool
    columns: dict  # each a list of floats or of strings


def aligned(rows):
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(map(str.rjust, row, widths)) for row in rows]


def random_table(random, rows, is_odd):
    """An odd table has cells that would be numbers under other options."""
    separator, decimal = random.choice([",.", ",.", ";,", ";.", "\t.", "\t,", " ."])
    width, has_header = random.randint(1, 6), random.random() < 0.8
    names = [random.choice([f"c{i}"] * 9 + [f"größe, netto {i}"]) for i in range(width)]
    columns = [random_column(random, rows, decimal, is_odd) for _ in names]
    quoting = random.choice([0, 0.1, 1])

    def typed(cell):
        is_lost = not cell and (separator == " " or width == 1)
        is_cut = (
            re.search(f'[{separator}\n]|^["#]', cell)
            or (width == 1 or separator == " ")
            and re.search(r"[;,\s]", cell)
        )
        if is_lost or is_cut or random.random() < quoting:
            cell = '"' + cell.replace('"', '""') + '"'
        return (
            cell
            if separator == " "
            else random.choice(["{}"] * 20 + [" {} ", "{}\u00a0"]).format(cell)
        )

    body = [row for row in zip(*columns) if any(row)] or [["1"] * width]
    table = [list(map(typed, row)) for row in [names] * has_header + body]
    lines = aligned(table) if separator == " " else list(map(separator.join, table))
    for _ in range(random.choice([0, 0, 2]) if width > 1 else 0):
        lines.insert(random.randint(1, len(lines)), random.choice(["", " ", "# a note"]))
    above = [[], [], ["# Notes:", "#"], ["Report", ""], [f"By{separator}Ann", ""]]
    above = random.choice(above if has_header and width > 2 else above[:3])
    ending = random.choice(["\n", "\r\n", "\r"])
    text = random.choice(["", "\ufeff"]) + ending.join(above + lines) + random.choice(["", ending])

    names = names if has_header else [f"column_{i + 1}" for i in range(width)]
    options = f'sep = "{separator}", decimal = "{decimal}", skip = {len(above)}, comment = "#"'
    read = [numbers(cells, decimal) or list(cells) for cells in zip(*body)]
    if not has_header and width > 1 and not any(row[-1] for row in body):
        read.pop()
    return SavedTable(text, options, has_header, dict(zip(names, read)))
