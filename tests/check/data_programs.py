"""Seeded programs for the checker that read data files, and compute with the sizes that they find.

A model holds each variable's true shape, so that the next statement can be made to fit, and then
one size is made wrong. Half of the programs hide their paths from the checker. The files have few
rows, so sizes often fit by accident, as n - 1 does n when it is 1: those programs must not be
refused. Sizes are never literals, for the reason that programs.py gives.
"""

import json
import random
from pathlib import Path

from harness import suites

ROWS = (1, 2, 3, 4, 6, 9, 70)
COLUMNS = (1, 2, 3, 4)
ENDINGS = ("npy", "npz", "safetensors", "bin")

PRELUDE = """\
let one = 1
fn hidden(x) = if rand() < 2 { x } else { x + x }
fn some(x) = match x { Some(y) => y, None => abort("absent") }
fn ok(x) = match x { Ok(y) => y, Err(_) => abort("unsound") }
"""

SAVING = f"""\
for rows in {list(ROWS)} {{
  for columns in {list(COLUMNS)} {{
    let (w, stem) = list(rand(rows, columns), format("{{}}x{{}}", rows, columns))
    save(w, stem + ".npy")
    save({{ w: w }}, stem + ".npz", compress = rows % 2)
    save({{ w: w }}, stem + ".safetensors")
    save({{ w: w }}, stem + ".bin")
  }}
}}
"""


def write_files(twill, folder):
    """The files that the programs read."""
    for rows in ROWS:
        Path(folder, f"{rows}.json").write_text(json.dumps({"name": "net", "size": rows}))
        for columns in COLUMNS:
            cells = "".join(
                ",".join(f"{row}.{column + 1}" for column in range(columns)) + "\n"
                for row in range(rows)
            )
            Path(folder, f"{rows}x{columns}.csv").write_text(cells)
            names = ",".join("abcd"[:columns])
            Path(folder, f"{rows}x{columns}.txt").write_text(f"{names}\n{cells}")
    Path(folder, "saving").write_text(SAVING)
    result = suites.run([twill, "run", "saving"], cwd=folder)
    assert result.returncode == 0, result.stderr


class Generator:
    def __init__(self, seed):
        self.seed = seed
        self.random = random.Random(seed)
        self.is_determined = seed % 2 == 0
        self.sizes_until_fault = self.random.randrange(1, 9) if self.chance(0.85) else -1
        self.shapes = {}  # of the matrices
        self.numbers = {}
        self.lines = []
        self.imports = set()

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def hidden(self, text):
        return text if self.is_determined or self.chance(0.15) else f"hidden({text})"

    def module(self, name):
        self.imports.add(f'import "std/{name}" as {name}\n')
        return name

    def bind(self, text, rows, columns):
        name = f"t{len(self.shapes)}"
        self.lines.append(f"let {name} = {text}")
        self.shapes[name] = (rows, columns)
        return name

    def bind_number(self, text, value):
        name = f"k{len(self.numbers)}"
        self.lines.append(f"let {name} = {text}")
        self.numbers[name] = value
        return name

    def matrix(self):
        name = self.pick(*list(self.shapes)[-3:])
        return name, *self.shapes[name]

    def size(self, wanted):
        """An expression that is `wanted`, unless this is the one to be wrong."""
        self.sizes_until_fault -= 1
        if self.sizes_until_fault == 0:
            wanted += self.pick(1, 2, -1)
        name, rows, columns = self.matrix()
        text, value = self.pick(
            (f"len({name})", rows),
            (f"len({name})", rows),
            (f"shape({name})[1]", columns),
            (f"2 * len({name})", 2 * rows),
            (f"numel({name})", rows * columns),
            ("one", 1),
            *list(self.numbers.items())[-2:],
        )
        if self.chance(0.1):
            return f"({wanted + value} - {text})"
        return f"({text} + {wanted - value})" if value != wanted else text

    def fresh(self, *sizes):
        return f"{self.pick('zeros', 'randn')}({', '.join(map(self.size, sizes))})"

    # Reading

    def read(self):
        rows, columns = self.pick(*ROWS), self.pick(*COLUMNS)
        ending = self.pick("csv", "csv", "csv", "txt", "txt", *ENDINGS)
        path = self.hidden(f'"{rows}x{columns}.{ending}"')
        if ending == "txt":
            table = f"{self.pick('read_table', 'read_frame')}({path})"
            names = json.dumps(list("abcd"[:columns]))
            text = f"{self.module('frame')}.to_tensor({table}, {names})"
        else:
            text = {"csv": f"read_csv({path})", "npy": f"load({path})"}.get(
                ending, f"load({path}).w"
            )
        self.bind(text, rows, columns)

    def configuration(self):
        size, module = self.pick(*ROWS), self.module("json")
        document = f"ok({module}.parse(ok(read_file({self.hidden(json.dumps(f'{size}.json'))}))))"
        self.bind_number(
            f'some({module}.as_number(some({module}.field({document}, "size"))))', size
        )

    def round_trip(self):
        """The file may be written again, perhaps in a way that the checker cannot follow."""
        (first, *_), (second, *shape) = self.matrix(), self.matrix()
        name = f"{self.seed}.{self.pick(*ENDINGS[1:])}"
        self.lines.append(f'save({{ w: {first} }}, "{name}")')
        again = f"save({{ w: {second} }}, {self.hidden(json.dumps(self.pick('', './') + name))})"
        self.lines.append(self.pick(again, f"if {self.hidden('one')} {{ {again} }}"))
        self.bind(f'load("{name}").w', *shape)

    # Operations

    def cut(self):
        x, rows, columns = self.matrix()
        start = self.random.randrange(rows + 1) if self.chance(0.5) else min(1, rows)
        stop = self.random.randrange(start, rows + 1)
        form = self.random.randrange(5)
        if form == 0:
            self.bind(f"{x}[{start} * one:]", rows - start, columns)
        elif form == 1:
            self.bind(f"{x}[{self.size(start)}:{self.size(stop)}]", stop - start, columns)
        elif form == 2:
            self.bind(f"{x}[:{self.size(stop - rows or rows)}]", stop, columns)
        elif form == 3:
            cut = self.bind_number(f"floor(len({x}) * 0.6)", int(rows * 0.6))
            self.bind(f"{x}[{cut}:]", rows - int(rows * 0.6), columns)
        else:
            wraps = start < rows and self.chance(0.4)
            first = start - rows * wraps
            i = self.bind_number(f"{self.hidden(str(first))} * one", first)
            self.bind(f"{x}[{i}:{i} + {stop - first}]", stop - start, columns)

    def rearrange(self):
        x, rows, columns = self.matrix()
        forms = [
            lambda: (f"transpose({x})", columns, rows),
            lambda: (f"concat([{x}, {x}], 0)", 2 * rows, columns),
            lambda: (f"concat([{x}, {self.fresh(rows, 1)}], 1)", rows, columns + 1),
            lambda: (f"pad({x}, 0, 1, 1)", rows + 2, columns),
            lambda: (f"tile({x}, 2, 1)", 2 * rows, columns),
            lambda: (f"{x}[::2]", (rows + 1) // 2, columns),
            lambda: (f"reshape({x}, {self.size(columns)}, {self.size(rows)})", columns, rows),
            lambda: (f"gather({x}, range({self.size(rows)}))", rows, columns),
            lambda: (f"{x}[arange(0, {self.size(rows)}, 1)]", rows, columns),
            lambda: (f"tanh({x} - mean({x}, -1, keepdims = true))", rows, columns),
        ]
        if rows and columns:
            least = min(rows, columns)
            forms += [
                lambda: (f"diff({x}, 0)", rows - 1, columns),
                lambda: (f"reshape({x}, {self.size(rows)}, -1)", rows, columns),
                lambda: (f"reshape({x}, -1, {self.size(rows)})", columns, rows),
                lambda: (f"qr({x})[0]", rows, least),
            ]
        self.bind(*self.pick(*forms)())

    def combine(self):
        x, rows, columns = self.matrix()
        other, other_rows, other_columns = self.matrix()
        width = self.pick(1, 2, 5)
        forms = [
            lambda: (f"{x} + {self.fresh(rows, columns)}", rows, columns),
            lambda: (f"maximum({x}, {self.fresh(columns)})", rows, columns),
            lambda: (f"{x} @ {self.fresh(columns, width)}", rows, width),
            lambda: (f"linear({x}, {self.fresh(width, columns)})", rows, width),
            lambda: (f"{self.fresh(width, rows)} @ {x}", width, columns),
            lambda: (f"vmap(fn(a, b) = a * b)({x}, {self.fresh(rows)})", rows, columns),
        ]
        if columns:
            weight = lambda: f"quantize({self.fresh(width, columns)})"  # noqa: E731
            forms.append(lambda: (f"linear({x}, {weight()})", rows, width))
        if columns == other_columns and (rows == other_rows or 1 in (rows, other_rows)):
            stretched = other_rows if rows == 1 else rows
            forms += [lambda: (f"{x} * {other}", stretched, columns)] * 6
        self.bind(*self.pick(*forms)())

    def probe(self):
        x, rows, columns = self.matrix()
        self.lines.append(
            self.pick(
                lambda: f"stack([{x}, {self.fresh(rows, columns)}])",
                lambda: f"{x}[:] = {self.fresh(rows, columns)}",
                lambda: f"if len({x}) != {self.size(rows)} {{ {x}[len({x})] }}",
                lambda: f"if len({x}) < {self.size(rows)} {{ {x}[len({x})] }}",
                lambda: f"for i in range({self.size(rows)}) {{ {x}[i] }}",
            )()
        )

    # Loops

    def repeated(self, turns, body):
        count = self.size(turns)
        if self.chance(0.6):
            return f"for i in range({count}) {{ {body} }}"
        i = f"i{len(self.lines)}"
        test = self.pick(f"{i} < turns", f"turns >= {i} + 1")
        return (
            f"let (turns, {i}) = list({count}, 0)\nwhile {test} {{ let i = {i}; {i} += 1; {body} }}"
        )

    def growth(self):
        x, rows, columns = self.matrix()
        turns = self.pick(0, 1, 2, rows, 300)
        table, grown = self.fresh(rows + turns), self.bind(x, rows, columns)
        step = f"{grown} = concat([{grown}, zeros(1, shape({grown})[1])], 0)"
        if self.chance(0.3):
            step, turns_grown = f"if i < 5 {{ {step} }}", min(turns, 5)
        else:
            turns_grown = turns
        self.lines.append(f"let table = {table}")
        self.lines.append(self.repeated(turns, f"{step}; table[:len({grown})]"))
        self.shapes[grown] = (rows + turns_grown, columns)

    def once_only(self):
        """A second turn would fail."""
        x, rows, columns = self.matrix()
        name = self.bind(x, rows, columns)
        self.lines.append(f"let w = {self.fresh(columns, columns + 1)}")
        self.lines.append(self.repeated(1, f"{name} = {name} @ w"))
        self.shapes[name] = (rows, columns + 1)

    def batches(self):
        x, rows, columns = self.matrix()
        size, drops = self.pick(1, 2, 3), self.chance(0.5)
        check = self.fresh(size if drops or rows % size == 0 else 1, columns)
        batches = f"{self.module('batch')}.epoch_batches({x}, {x}, {size}, {int(drops)}, 1)"
        self.lines.append(f"for (xb, _) in {batches} {{ xb + {check} }}")

    def training(self):
        x, rows, columns = self.matrix()
        optim = self.module("optim")
        self.lines.append(f"let p = [{{ w: {self.fresh(columns, 2)} }}]\nlet opt = {optim}.adam(p)")
        step = f"(p, opt) = {optim}.step(opt, p, grad(fn(p) = sum({x} @ p[0].w))(p))"
        self.lines.append(self.repeated(self.pick(1, 2, rows), step))
        self.bind("p[0].w", columns, 2)

    def program(self):
        self.read()
        usual = [self.read, self.cut, self.cut, self.rearrange, self.combine, self.combine]
        usual += [self.rearrange, self.probe]
        rare = [self.configuration, self.round_trip, self.growth, self.growth, self.once_only]
        rare += [self.batches, self.training]
        for _ in range(self.random.randrange(3, 8)):
            self.pick(*(rare if self.chance(0.15) else usual))()
        self.probe()
        return "".join(sorted(self.imports)) + PRELUDE + ";\n".join(self.lines) + "\n"


def generate(seed):
    """The source, and whether it and the files' shapes determine every size and condition."""
    generator = Generator(seed)
    return generator.program(), generator.is_determined
