"""How fast the checker is: on our own twill, on large files, on large data, and ahead of a run."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import BENCH, print_heading, print_row

ROOT = BENCH.parent
LINES_A_SECOND = 300_000
MOST_GROWTH = 12
MOST_ADDED_MS = 20
MOST_SHARE_OF_READING = 0.2

# One of many in a large file. The top level calls each.
LAYER = """\
fn layer{n}(p, x: [batch, 8]) -> [batch, 8] {{
  let h = relu(x @ p.w + p.b)
  for i in range(2) {{ h = h - mean(h, 1, keepdims = true) }}
  if len(x) > 1000 {{ h * 2 }} else {{ h }}
}}
let p{n} = {{ w: randn(width, width), b: zeros(width) }}
x = layer{n}(p{n}, x)
"""


# Generated code. Every second piece is written many times over.
WIDE = {
    "fields of a struct": ["struct S {{", "a{n}: I64,", "}}\nlet s = S {{", "a{n}: {n},", "}}"],
    "matches on one enum": [
        "enum E {{",
        "A{n},",
        "}}",
        "fn f{n}(e) = match e {{ A{n} => 1, _ => 0 }}",
        "",
    ],
    "enums of one name": ["", "fn f{n}() {{ enum E {{ A, B }} }}", ""],
}


def wide_source(pieces: list[str], count: int) -> str:
    return "".join(
        piece.format(n=n) + "\n"
        for i, piece in enumerate(pieces)
        for n in range(count if i % 2 else 1)
    )


def best_ms(*command: str | Path, runs: int = 15) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def report(name: str, lines: int, ms: float) -> float:
    speed = 1000 * lines / ms
    print_row(name, f"{lines:,}", f"{ms:.1f}", f"{round(speed, -3):,.0f}")
    return speed


def write_checkpoint(path: Path) -> None:
    """300 matrices of 10 GB in all. Their elements are a hole in the file."""
    side, size = 4096, 2 * 4096 * 4096
    entries = {
        f"layers.{i}.weight": {
            "dtype": "BF16",
            "shape": [side, side],
            "data_offsets": [i * size, (i + 1) * size],
        }
        for i in range(300)
    }
    header = json.dumps(entries).encode()
    with path.open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        file.truncate(8 + len(header) + len(entries) * size)


def write_table(path: Path, has_text: bool) -> None:
    """100 MB of prices."""
    rows = "".join(
        f"{f'2031-01-{i % 28 + 1:02}' if has_text else i},{i * 0.37 % 97:.4f},{i * 0.11 % 89:.4f},"
        f"{i * 7919 % 100_000}\n"
        for i in range(10_000)
    )
    path.write_text("day,open,close,volume\n" + rows * (100_000_000 // len(rows)))


def data_is_met(twill: str) -> bool:
    print_heading("`twill check` of a program that reads", "Adds, ms", "Reading takes, ms", "Share")
    with tempfile.TemporaryDirectory() as folder:
        program, data = Path(folder, "main.tw"), Path(folder, "data")
        program.write_text("")
        idle = best_ms(twill, "check", program)
        write_checkpoint(data)
        program.write_text('let w = load("data")\nlinear(ones(4096, bf16), w["layers.9.weight"])')
        added = best_ms(twill, "check", program) - idle
        print_row("A checkpoint of 10 GB", f"{added:.1f}", "", "")
        shares = []
        for reader in ("read_table", "read_frame"):
            write_table(data, reader == "read_table")
            program.write_text(f'let t = {reader}("data")\nt.close[1:] / t.open[:-1]')
            checking = best_ms(twill, "check", program, runs=3) - idle
            program.write_text(f'let t = {reader}("data")')
            reading = best_ms(twill, "run", "--no-check", program, runs=2) - idle
            shares.append(checking / reading)
            row = f"{checking:.1f}", f"{reading:.0f}", f"{shares[-1]:.0%}"
            print_row(f"A table of 100 MB, by `{reader}`", *row)
    return added < MOST_ADDED_MS and max(shares) < MOST_SHARE_OF_READING


def main() -> int:
    twill = sys.argv[1]
    print_heading("`twill check` of", "Lines", "ms", "Lines a second")
    folders = [ROOT / "std", ROOT / "examples"]
    files = [path for folder in folders for path in folder.rglob("*.tw")]
    lines = sum(path.read_text().count("\n") for path in files)
    speed = report("`std/` and `examples/`", lines, best_ms(twill, "check", *folders))

    times = []
    with tempfile.TemporaryDirectory() as folder:
        for layers in (1000, 10_000):
            source = "let width = 8\nlet x = randn(4, width)\n" + "".join(
                LAYER.format(n=n) for n in range(layers)
            )
            path = Path(folder, "layers.tw")
            path.write_text(source)
            times.append(best_ms(twill, "check", path))
            report(f"One file of {layers:,} layers", source.count("\n"), times[-1])
        growths = [times[1] / times[0]]
        for name, pieces in WIDE.items():
            for count in (2000, 20_000):
                source = wide_source(pieces, count)
                path.write_text(source)
                times.append(best_ms(twill, "check", path))
            report(f"{count:,} {name}", source.count("\n"), times[-1])
            growths.append(times[-1] / times[-2])

    added = best_ms(twill, "check", ROOT / "examples" / "gpt.tw") - best_ms(twill, "version")
    print(
        f"\nChecking adds {added:.1f} ms to `examples/gpt.tw`, the parsing of its imports included."
    )
    is_met = speed >= LINES_A_SECOND and max(growths) <= MOST_GROWTH and added < MOST_ADDED_MS
    return 0 if data_is_met(twill) and is_met else 1


if __name__ == "__main__":
    sys.exit(main())
