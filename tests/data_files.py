"""Tests of the readers of data files that need files of their own making."""

import os
import struct
import tempfile
from decimal import Decimal, localcontext
from functools import partial
from json import dumps
from math import inf, nextafter, prod
from pathlib import Path
from random import Random

import suites
import table_model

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


def run_among(twill, files, source, **environment):
    with tempfile.TemporaryDirectory() as folder:
        for name, contents in {**files, "test.tw": source.encode()}.items():
            Path(folder, name).write_bytes(contents)
        return suites.run([twill, "test.tw"], cwd=folder, env={**os.environ, **environment})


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
            done = run_among(twill, {f"{seed}.csv": text.encode()}, call)
            if done.returncode != 1 or str(cause) not in done.stderr:
                return f"seed {seed} should fail for {cause}: {text[:500]!r} {done.stderr}"
    return first_difference(run_among(twill, files, source, **environment), expected)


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
    done = run_among(twill, files, SHOW + 'show(read_table("t.csv"))')
    return first_difference(done, shown({"x": map(float, cells)}))


# Large enough for fusion, threads and the tiles of a product.
LARGE_SHAPES = {"A": [70, 90], "B": [90, 70], "ids": [50]}
LARGE_SAMPLES = """exp(A) * A - s; A @ B; linear(A[0], A); A[0] @ B; B @ A[:, 0]; transpose(A) @ A;
    sum(A, 0); max(A, 1); sum(A * A); A[ids]; A[:, ids]; gather(A, ids); sort(A); argsort(A);
    argmax(A); cumsum(A); softmax(A); A.to(f64); A.to(f32); A.to(bf16); A.to(i8); ids + 1; A == A;
    concat([A, A], 1); linear(A, quantize(A)); gbm_predict(gbm_fit(m, m[:, 0]), m); median(A);
    take_along(A[0], ids, 0); where(greater(A, 1), A, 0); topk(A, 3); v[1]; sum(ids); v @ v;
    gbm_fit(w, v); plot(v); reshape(ids, 5, 10) @ reshape(ids, 10, 5); cumsum(ids); sort(ids)"""
PACKERS = {
    "F64": partial(struct.pack, "<d"),
    "F32": partial(struct.pack, "<f"),
    "F16": partial(struct.pack, "<e"),
    "BF16": lambda x: struct.pack("<f", x)[2:],
    "I32": lambda x: struct.pack("<i", int(40 * x)),
}


def safetensors_file(shapes, dtype, misalignment):
    random, header, elements = Random(1), {}, b""
    for name, shape in sorted(shapes.items(), key=lambda item: item[0] == "ids"):
        stored = "I32" if name == "ids" else dtype
        start = len(elements)
        elements += b"".join(PACKERS[stored](random.uniform(0.3, 1.7)) for _ in range(prod(shape)))
        header[name] = {"dtype": stored, "shape": shape, "data_offsets": [start, len(elements)]}
    text = dumps(header).encode()
    text += b" " * (-len(text) % 8 + misalignment)
    return struct.pack("<Q", len(text)) + text + elements


def check_unaligned(twill, list_builtins, dtype):
    """Every builtin's samples give the same on a mapped file at an odd offset as at an even one."""
    shapes = {**suites.SAMPLE_SHAPES, **LARGE_SHAPES}
    lines = ['let file = load("p.safetensors")', "let axis = 1"]
    lines += [f"let {name} = file.{name}" for name in shapes]
    for entry in suites.run([list_builtins], check=True).stdout.splitlines():
        *_, derivative, samples = entry.split("\t")
        for sample in filter(None, samples.split("; ")):
            lines.append(f"print({sample})")
            if derivative == "rules":
                names = ", ".join(suites.SAMPLE_SHAPES)
                body = f"let ({names}) = p; sum(leaves({sample})[0])"
                lines.append(f"print(grad(fn(p) {{ {body} }})(list({names})))")
    lines += [f"print({sample.strip()})" for sample in LARGE_SAMPLES.split(";")]
    even, odd = (
        run_among(twill, {"p.safetensors": safetensors_file(shapes, dtype, by)}, "\n".join(lines))
        for by in (0, 1)
    )
    if even.returncode or odd.returncode:
        return (even.stderr + odd.stderr)[:3000]
    return None if even.stdout == odd.stdout else "the results differ"


def tests(twill, list_builtins):
    for first in range(0, 400, 100):
        seeds = range(first, first + 100)
        yield (
            f"data files: random tables from {first}",
            partial(check_random_tables, twill, seeds, 7),
        )
    for seed, threads in [(1009, "2"), (1002, "7")]:
        yield (
            f"data files: a long table on {threads} threads",
            partial(check_random_tables, twill, [seed], 20000, TWILL_THREADS=threads),
        )
    yield "data files: numbers are rounded correctly", partial(check_rounding, twill)
    for dtype in ("F64", "F32", "F16", "BF16"):
        yield (
            f"data files: unaligned {dtype}",
            partial(check_unaligned, twill, list_builtins, dtype),
        )
