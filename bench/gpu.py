"""Check twill's digests on a GPU, and time it there beside PyTorch and JAX, with TF32 off.

Every call ends by reading one number, so that it waits for the device. The first calls, which
compile, do not count. `--rehearse` runs tiny sizes with the peers on the CPU, to try the script.
"""

from __future__ import annotations

import argparse
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib import util
from pathlib import Path
from typing import Any, NamedTuple

from harness import BENCH, BEST_SECONDS, NOT_RUN, best_seconds, measure, print_heading, print_row

BUDGET, BATCH = 1.0, 0.05  # seconds
TRANSFORMER = {False: "20 transformer 16 512 32768 768 12 6", True: "3 transformer 2 16 32 32 2 1"}


class Workload(NamedTuple):
    name: str
    target: float  # of the speed of the peer that follows
    peer: str
    size: int
    dtype: str
    program: str  # in twill, of the tensors a and b
    formula: Callable[[Any, Any, Any, Any], Any]  # of an array module, its grad, a and b

    def shape(self, rehearses: bool) -> tuple[int, int]:
        return (300, 300) if rehearses else (self.size, self.size)


def product(xp: Any, grad: Any, a: Any, b: Any) -> Any:
    return (a @ b).sum()


def gelu(xp: Any, grad: Any, a: Any, b: Any) -> Any:
    x = a + b[0]
    return (0.5 * x * (1 + xp.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))).sum()


def distance(xp: Any, grad: Any, a: Any, b: Any) -> Any:
    return xp.sqrt(((a - b) * (a - b)).sum(1)).sum()


def greeks(xp: Any, grad: Any, a: Any, b: Any) -> Any:
    def price(q: Any) -> Any:
        gain = q[0] * xp.exp(0.05 - 0.5 * q[1] * q[1] + q[1] * a) - 100
        return math.exp(-0.05) * xp.where(gain > 0, gain, 0).mean()

    return grad(price)(xp.asarray([100.0, 0.2], dtype=a.dtype)).sum()


GELU = "let x = a + b[0]\nsum(0.5 * x * (1 + tanh(0.7978845608 * (x + 0.044715 * x * x * x))))"
GREEKS = """
let price = fn(s, v) = exp(-0.05) * mean(relu(s * exp(0.05 - 0.5 * v * v + v * a) - 100))
let g = grads(price)(100, 0.2)
g[0] + g[1]"""

WORKLOADS = [
    Workload("product, 2048", 0.7, "PyTorch", 2048, "f32", "sum(a @ b)", product),
    Workload("product, 8192", 0.7, "PyTorch", 8192, "f32", "sum(a @ b)", product),
    Workload("product, 4096", 0, "PyTorch", 4096, "f64", "sum(a @ b)", product),
    Workload("bias and gelu", 1, "JAX", 8192, "f32", GELU, gelu),
    Workload("distances", 1, "JAX", 8192, "f32", "sum(sqrt(sum(square(a - b), 1)))", distance),
    Workload("the option's Greeks", 1, "JAX", 4096, "f64", GREEKS, greeks),
]


class Timing(NamedTuple):
    seconds: float
    answer: float


def time_twill(twill: list[str], workload: Workload, shape: tuple[int, int]) -> Timing:
    wave = f"reshape(sin(arange(0, {math.prod(shape)}, 1) * step) + 0.1, {list(shape)})"
    source = f"""{BEST_SECONDS}
let (a, b) = map(fn(step) = {wave}.to({workload.dtype}), [0.37, 0.91])
fn result() {{\n{workload.program}\n}}
let answer = item(result())
print(format("{{}} {{}}", best_seconds(fn() = item(result()), {BUDGET}, {BATCH}) * 1e6, answer))
"""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "work.tw").write_text(source)
        microseconds, answer = measure([*twill, Path(folder, "work.tw")]).output.split()
    return Timing(float(microseconds) / 1e6, float(answer))


def time_peer(xp: Any, function: Any, workload: Workload, shape: tuple[int, int]) -> Timing:
    dtype = xp.float32 if workload.dtype == "f32" else xp.float64
    counts = xp.arange(math.prod(shape), dtype=xp.float64).reshape(shape)
    a, b = (xp.asarray(xp.sin(counts * step) + 0.1, dtype=dtype) for step in (0.37, 0.91))
    answer = float(function(a, b))
    return Timing(best_seconds(lambda: float(function(a, b)), BUDGET, BATCH), answer)


def time_peers(workload: Workload, rehearses: bool) -> dict[str, Timing]:
    """A peer that is not installed is left out."""
    timings, shape = {}, workload.shape(rehearses)
    if util.find_spec("torch"):
        import torch

        torch.set_default_device("cpu" if rehearses else "cuda")
        torch.set_float32_matmul_precision("highest")
        timings["PyTorch"] = time_peer(
            torch, lambda a, b: workload.formula(torch, torch.func.grad, a, b), workload, shape
        )
    if util.find_spec("jax"):
        import jax

        jax.config.update("jax_platforms", "cpu" if rehearses else "cuda")
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_matmul_precision", "highest")
        compiled = jax.jit(lambda a, b: workload.formula(jax.numpy, jax.grad, a, b))
        timings["JAX"] = time_peer(jax.numpy, compiled, workload, shape)
    return timings


def time_training(command: list[str], rehearses: bool) -> Timing:
    milliseconds, loss = measure([*command, *TRANSFORMER[rehearses].split()]).output.split()
    return Timing(float(milliseconds) / 1e3, float(loss))


def report(name: str, target: float, peer: str, ours: Timing, peers: dict[str, Timing]) -> bool:
    """Prints a row, and says whether it is right and meets its target."""
    ratio = peers[peer].seconds / ours.seconds if peer in peers else math.nan
    is_right = all(math.isclose(ours.answer, each.answer, rel_tol=0.01) for each in peers.values())
    timings = [ours, peers.get("PyTorch"), peers.get("JAX")]
    times = (f"{timing.seconds * 1e3:.3f}" if timing else "" for timing in timings)
    print_row(name, *times, f"{ratio:.2f} of {peer}" + ("" if is_right else " WRONG"), target or "")
    return is_right and ratio >= target


def digests_agree(twill: str, device: str) -> bool:
    tests = BENCH.parent / "tests"
    command = [sys.executable, "-m", "gpu.on_devices", str(Path(twill).parent), "--on", device]
    return subprocess.call(command, env={**os.environ, "PYTHONPATH": str(tests)}) == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill", help="the binary to time")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--rehearse", action="store_true")
    parser.add_argument("--no-digests", action="store_true")
    args = parser.parse_args()
    twill = [args.twill, "run", "--device", args.device]
    if subprocess.call([*twill, os.devnull]) != 0:
        return NOT_RUN
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # the three share the device's memory

    verdicts = [args.no_digests or digests_agree(args.twill, args.device)]
    print_heading("Workload", "twill, ms", "PyTorch, ms", "JAX, ms", "Speed", "Target")
    for workload in WORKLOADS:
        ours = time_twill(twill, workload, workload.shape(args.rehearse))
        name, peers = f"{workload.name}, {workload.dtype}", time_peers(workload, args.rehearse)
        verdicts.append(report(name, workload.target, workload.peer, ours, peers))

    ours, peers = time_training([*twill, str(BENCH / "training.tw")], args.rehearse), {}
    if util.find_spec("torch"):
        torch = [sys.executable, str(BENCH / "training_torch.py")]
        peers["PyTorch"] = time_training(torch + ["--cuda"] * (not args.rehearse), args.rehearse)
    verdicts.append(report("transformer step, f32", 0.6, "PyTorch", ours, peers))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
