"""The rules of read_table in docs/files.md, written for plainness, and random files to try."""

import re
from itertools import accumulate, count

MISSING = {"", "na", "n/a", "#n/a", "nan", "null"}
QUOTED = r'"(?:[^"]|"")*"(?!")'


class Refused(Exception):
    pass


def commonest_separator(text):
    bare = re.sub(rf"(?:^|(?<=[\t;,\r\n])) *{QUOTED}", "", text)
    lines = re.split(r"\r\n|\r|\n", bare)
    best = max("\t;,", key=lambda mark: sum(mark in line for line in lines))
    return best if best in bare else ""


def cut(text, separator):
    """Rows of cells, blank ones too."""
    mark = re.escape(separator)
    space = rf"[^\S{mark}\r\n]*"
    cell = re.compile(rf"(?:{space}({QUOTED}){space}|([^{mark}\r\n]*))(\r\n|[{mark}\r\n])")
    rows = [[]]
    for quoted, bare, ending in cell.findall(text + "\n"):
        if bare.strip().startswith('"'):
            raise Refused("quote")
        rows[-1].append((quoted[1:-1].replace('""', '"') or bare).strip())
        if ending != separator:
            rows.append([])
    return rows


def filled(row):
    return sum(map(bool, row))


def header_index(rows):
    fills = [filled(row) for row in rows]
    most = list(accumulate(fills, max))
    below_gaps = [k for k in range(1, len(rows)) if not fills[k - 1] and fills[k] > most[k - 1]]
    for i in range(max(below_gaps, default=0), len(rows)):
        is_title = fills[i] == 1 and rows[i][0] and max(fills[i:]) > 1
        if fills[i] and not is_title:
            return i
    raise Refused("expected a header")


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


def decimal_mark(columns, separator):
    by_comma = [column for column in columns if numbers(column, ",")]
    if separator != "," and any(not numbers(column, ".") for column in by_comma):
        return ","
    if any("," in cell for column in by_comma for cell in column):
        raise Refused("ambiguous")
    return "."


def read_table(text, decimal=None):
    """A dict of columns, each a list of floats or of strings."""
    text = text.removeprefix("\ufeff")
    separator = commonest_separator(text)
    rows = cut(text, separator)
    start = header_index(rows)
    header, *body = filter(filled, rows[start:])
    is_numbers = all(numbers([cell], ".") or numbers([cell], ",") for cell in header)
    if any(map(filled, rows[:start])) and is_numbers and {c.lower() for c in header} - MISSING:
        raise Refused("row of numbers")
    if any(len(row) != len(header) for row in body):
        raise Refused("as in the header")

    columns = [[row[i] for row in body] for i in range(len(header))]
    decimal = decimal or decimal_mark(columns, separator)
    table = {}
    for place, name, cells in zip(count(1), header, columns):
        if name or any(cells):
            name = name or f"column_{place}"
            if name in table:
                raise Refused("comes twice")
            table[name] = numbers(cells, decimal) or cells
    return table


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
ODDITIES += ["1_0", "1,5", "1,234", "0,123", "1.234.567", "12,34.5", "9007199254740993", "-07"]


def random_column(random, rows, decimal):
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
    if cells and random.random() < 0.3:
        cells[random.randrange(rows)] = random.choice(ODDITIES)
    return cells


def random_file(random, rows):
    separator, decimal = random.choice([",.", ",.", ";,", ";.", "\t.", "\t,"])
    width, ending = random.randint(1, 6), random.choice(["\n", "\r\n", "\r"])
    names = [random.choice([f"c{i}"] * 9 + ["", "größe, netto", "2024"]) for i in range(width)]
    table = [names, *map(list, zip(*(random_column(random, rows, decimal) for _ in names)))]
    blanks = [[""], [" "], [""] * width, [""] * 9]
    for _ in range(random.choice([0, 0, 2])):
        table.insert(random.randint(1, len(table)), random.choice(blanks))
    titles = random.choice([[], [], [["Report"]], [["By", "Ann"], [""]], [["A"], [""], ["B", ""]]])
    quoting = random.choice([0, 0.1, 1])

    def typed(cell):
        if re.search(f'[{separator}\n]|^"', cell) or random.random() < quoting:
            cell = '"' + cell.replace('"', '""') + '"'
        return random.choice(["{}"] * 20 + [" {} ", "{}\u00a0"]).format(cell)

    lines = [separator.join(map(typed, row)) for row in titles + table]
    return random.choice(["", "\ufeff"]) + ending.join(lines) + random.choice(["", ending])
