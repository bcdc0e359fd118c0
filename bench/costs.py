"""Measure the costs that need no peer: start-up, growth with size, and derivatives.

python3 bench/costs.py build/twill
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import measure, print_heading, print_row

Row = tuple[str, float, str, float]  # what, the figure, its unit, and the most it may be

BEST_OF = """
fn best_of(rounds, work) {
  let best = 1e30
  for round in range(rounds) {
    let start = mono_ns()
    work()
    best = minimum(best, f64(mono_ns() - start))
  }
  best
}
"""

GROWTH = {
    "append": "let xs = list(); for i in range(n) { xs = append(xs, i) }",
    "push": "let xs = list(); for i in range(n) { push(xs, i) }",
    "a dictionary": "let d = dict_new(); for i in range(n) { d[i] = i }; "
    "for i in range(n) { dict_del(d, i) }",
    "Bytes": "let b = bytes_new(); for i in range(n) { bytes_push(b, i) }; bytes_to_str(b)",
    "element writes under grad": "grad(fn(x) { for i in range(1, n) { x[i] = x[i - 1] * x[i] }; "
    "sum(x) })(ones(n))",
}

NETWORK = """
let X = randn(128, 256)
let w = [randn(256, 256) / 16, randn(128, 256) / 16, randn(13, 128) / 11]
fn loss(w) = mean(logsumexp(linear(tanh(linear(tanh(linear(X, w[0])), w[1])), w[2])))
let gradient = 1e30
let product = 1e30
for round in range(10) {
  gradient = minimum(gradient, best_of(10, fn() = grad(loss)(w)))
  product = minimum(product, best_of(10, fn() = hvp(loss)(w, w)))
}
print(product / gradient)
"""

CHAIN = """
fn chain(x) {{
  let y = x
  for i in range({count}) {{ y = {step} }}
  y
}}
grad(chain)(0.5)
"""

KEPT_LOSSES = """
let X = randn(64, 32)
let w = randn(32, 32) / 6
let kept = list()
fn loss(w) {
  let value = mean(square(tanh(X @ w) - X))
  push(kept, value)
  value
}
fn train(steps) { for step in range(steps) { w -= 0.01 * grad(loss)(w) } }
train(10)
let before = mem_live_bytes()
train(10000)
print(f64(mem_live_bytes() - before) / 10000)
"""


class Bench:
    def __init__(self, twill: str, folder: Path) -> None:
        self.twill, self.folder, self.files = twill, folder, 0

    def command(self, source: str) -> list[str]:
        self.files += 1
        path = self.folder / f"{self.files}.tw"
        path.write_text(source)
        return [self.twill, str(path)]

    def printed(self, source: str) -> float:
        return float(subprocess.check_output(self.command(BEST_OF + source)))

    def start_up(self) -> Iterator[Row]:
        empty = str(self.folder / "empty")
        subprocess.run(["cc", "-O2", "-xc", "-", "-o", empty], input=b"int main(){}", check=True)
        commands = [[empty], self.command("print(1)"), self.command('import "std/nn"\nprint(1)')]
        bare, printing, importing = least_milliseconds(commands)
        yield "`print(1)`, over an empty C program", printing - bare, "ms", 2
        yield "importing `std/nn`", importing - printing, "ms", 3

    def growth(self) -> Iterator[Row]:
        for name, work in GROWTH.items():
            small, large = (
                self.printed(f"let n = {n}\nprint(best_of(5, fn() {{ {work} }}))")
                for n in (100_000, 1_000_000)
            )
            yield f"{name}, at ten times the size", large / small, "times as long", 25

    def derivatives(self) -> Iterator[Row]:
        yield "hvp of 99,968 parameters", self.printed(NETWORK), "gradients", 4
        for step, operations in (("y * 1.000001", 1), ("sin(y) * x + 0.3", 3), ("2 / y", 1)):
            few, many = (
                measure(self.command(CHAIN.format(count=count // operations, step=step))).peak_bytes
                for count in (1_000_000, 2_000_000)
            )
            yield f"an operation of `y = {step}` under `grad`", (many - few) / 1e6, "bytes", 200
        yield (
            "a loss that is kept, at each of 10,000 steps",
            self.printed(KEPT_LOSSES),
            "bytes",
            256,
        )


def least_milliseconds(commands: Sequence[list[str]]) -> list[float]:
    least = [float("inf")] * len(commands)
    for _ in range(200):
        for i, command in enumerate(commands):
            start = time.perf_counter()
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            least[i] = min(least[i], (time.perf_counter() - start) * 1e3)
    return least


def main() -> int:
    over = 0
    print_heading("What", "Measured", "Limit")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(sys.argv[1], Path(folder))
        for group in (bench.start_up, bench.growth, bench.derivatives):
            for what, figure, unit, most in group():
                over += figure > most
                print_row(what, f"{figure:.2f} {unit}" + " OVER" * (figure > most), f"{most:g}")
    return 1 if over else 0


if __name__ == "__main__":
    sys.exit(main())
