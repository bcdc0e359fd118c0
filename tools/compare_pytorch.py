"""Compare twill with PyTorch in f64 on random programs: values, first and second derivatives.

PYTHON_WITH_TORCH tools/compare_pytorch.py build/twill [--count 2000] [--first-seed 0]
"""

from __future__ import annotations

import argparse
import functools
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

GENERATOR = runpy.run_path(str(Path(__file__).parent.parent / "tests/transforms/expressions.py"))
QUANTITIES = ("value", "gradient", "jvp", "hvp")
TOLERANCE = 1e-9

# PyTorch's trigamma, the second derivative of lgamma, is good to about 1e-9 and no better.
TRIGAMMA_TOLERANCE = 1e-7

TWILL_PRELUDE = """
fn wave(x, phase) = reshape(cos(arange(0, numel(x), 1) * 1.7 + phase), shape(x))
fn show(tree) {
  for leaf in leaves(tree) { for x in arr_of_tensor(leaf) { write_out(f64_to_str(x) + " ") } }
  print()
}
fn report(f, point) {
  let direction = map_leaves(fn(x) = wave(x, 0.3), point)
  let weights = wave(f(point), 1.1)
  let loss = fn(p) = sum(weights * sin(f(p)))
  show(f(point))
  show(grad(loss)(point))
  show(jvp(f)(point, direction)[1])
  show(hvp(loss)(point, direction))
}
"""


def with_row(x: torch.Tensor, row: int, value: torch.Tensor) -> torch.Tensor:
    y = x.clone()
    y[row] = value
    return y


def pad(x: torch.Tensor, axis: int, before: int, after: int, value: float) -> torch.Tensor:
    return torch.nn.functional.pad(x, [0, 0] * (x.dim() - 1 - axis) + [before, after], value=value)


def fold(f: Callable[..., torch.Tensor], rows: torch.Tensor) -> torch.Tensor:
    return functools.reduce(f, rows, torch.zeros(()))


def evaluate(program: Any, *point: torch.Tensor) -> torch.Tensor:
    scope = {"torch": torch, "F": torch.nn.functional}
    scope |= {helper.__name__: helper for helper in (with_row, pad, fold)}
    values = list(point)
    for step in program.steps:
        values.append(eval(step.torch, scope | {f"x{i}": x for i, x in enumerate(values)}))
    return values[-1] + sum(x.mean() for x in values[len(point) :])


def wave(x: torch.Tensor, phase: float) -> torch.Tensor:
    return torch.cos(torch.arange(x.numel()) * 1.7 + phase).reshape(x.shape)


def flat(tensors: Sequence[torch.Tensor]) -> torch.Tensor:
    return torch.cat([x.reshape(-1) for x in tensors])


def torch_report(program: Any) -> list[torch.Tensor]:
    f = functools.partial(evaluate, program)
    point = tuple(torch.tensor(values).reshape(shape) for shape, values in program.inputs)
    direction = tuple(wave(x, 0.3) for x in point)
    weights = wave(f(*point), 1.1)

    def loss(*p: torch.Tensor) -> torch.Tensor:
        return (weights * torch.sin(f(*p))).sum()

    functional = torch.autograd.functional
    return [
        flat([f(*point)]),
        flat(functional.vjp(loss, point)[1]),
        flat([functional.jvp(f, point, direction)[1]]),
        flat(functional.vhp(loss, point, direction)[1]),
    ]


def twill_reports(twill: str, programs: Sequence[Any]) -> list[torch.Tensor]:
    calls = [f"report({program.twill()}, list({program.point()}))" for program in programs]
    with tempfile.NamedTemporaryFile("w", suffix=".tw") as file:
        file.write("\n".join([TWILL_PRELUDE, GENERATOR["TWILL_HELPERS"], *calls]))
        file.flush()
        output = subprocess.check_output([twill, file.name], text=True)
    return [torch.tensor([float(word) for word in line.split()]) for line in output.splitlines()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(1)

    seeds = range(args.first_seed, args.first_seed + args.count)
    programs = [GENERATOR["generate"](seed) for seed in seeds]
    ours = iter(twill_reports(args.twill, programs))
    worst, differences = dict.fromkeys(QUANTITIES, 0.0), 0
    for seed, program in zip(seeds, programs):
        for quantity, theirs in zip(QUANTITIES, torch_report(program)):
            gap = float((next(ours) - theirs).abs().max() / (1 + theirs.abs().max()))
            worst[quantity] = max(worst[quantity], gap)
            uses_trigamma = quantity == "hvp" and "lgamma" in program.twill()
            if not gap <= (TRIGAMMA_TOLERANCE if uses_trigamma else TOLERANCE):
                differences += 1
                print(f"seed {seed}: the {quantity} differs by {gap:.3g}\n{program.twill()}")
    print("largest relative gaps:", ", ".join(f"{name} {gap:.1e}" for name, gap in worst.items()))
    print(f"{args.count} programs, {differences} differences")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
