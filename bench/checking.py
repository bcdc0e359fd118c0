"""How fast the checker is: on our own twill, on large files, and ahead of a run."""

from __future__ import annotations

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


def best_ms(*command: str | Path) -> float:
    times = []
    for _ in range(15):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def report(name: str, lines: int, ms: float) -> float:
    speed = 1000 * lines / ms
    print_row(name, f"{lines:,}", f"{ms:.1f}", f"{round(speed, -3):,.0f}")
    return speed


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
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
