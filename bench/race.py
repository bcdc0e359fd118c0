"""Time twill beside PyTorch, JAX and NumPy on the same work, in one run.

docs/performance.md says how to install the peers and how to read the table.
"""

from __future__ import annotations

import argparse
import ctypes
import math
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from harness import BEST_SECONDS, best_seconds, let_threads_sleep, print_heading, print_row

for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they hold a current NumPy back
    os.environ.pop(name, None)

import jax  # noqa: E402
import numpy  # noqa: E402
import scipy  # noqa: E402
import torch  # noqa: E402

jax.config.update("jax_enable_x64", True)
Function = Callable[..., Any]
NAMES = {
    "torch": "PyTorch",
    "jax": "JAX",
    "numpy": "NumPy",
    "scipy": "SciPy",
    "python": "CPython",
    "c": "C",
}
BUDGET_S, BATCH_S = 0.4, 0.01

PRELUDE = """
let nudge = 0.0  # differs at every call, so that no answer can be remembered
fn wave(c, n) = sin(arange(0.0, n, 1.0) * c)
fn grid(c, rows, cols) = reshape(wave(c, rows * cols), rows, cols)
"""
DRIVER = f"""
let answer = item(work())
fn nudged_work() {{
  nudge += 1e-17
  item(work())
}}
print(best_seconds(nudged_work, {BUDGET_S}, {BATCH_S}) * 1e9, f64_to_str(answer))
"""


def build_c(source: str) -> Function:
    """The `double work(void)` that the source defines."""
    with tempfile.TemporaryDirectory() as folder:
        library = str(Path(folder, "work.so"))
        command = ["cc", "-O2", "-shared", "-fPIC", "-xc", "-", "-lm", "-o", library]
        subprocess.run(command, input=source, text=True, check=True)
        work = ctypes.CDLL(library).work
    work.restype = ctypes.c_double
    return work


def peers() -> dict[str, SimpleNamespace]:
    """Each peer behind one small vocabulary, so a workload is written once."""

    def wave(convert: Function) -> Function:
        return lambda c, *shape, dtype="float64": convert(
            numpy.sin(numpy.arange(math.prod(shape)) * c).reshape(shape), dtype
        )

    def torch_grad(f: Function) -> Function:
        def gradient(params: list[Any], *rest: object) -> Any:
            leaves = [p.detach().requires_grad_() for p in params]
            return torch.autograd.grad(f(leaves, *rest), leaves)

        return gradient

    return {
        "torch": SimpleNamespace(
            xp=torch,
            array=torch.from_numpy,
            wave=wave(lambda a, dtype: torch.from_numpy(a).to(getattr(torch, dtype))),
            jit=lambda f: f,
            grad=torch_grad,
            relu=torch.relu,
            softmax=torch.softmax,
            logsumexp=torch.logsumexp,
            conv2d=torch.nn.functional.conv2d,
            linear=torch.nn.functional.linear,
            wide=lambda x: x.float(),
        ),
        "jax": SimpleNamespace(
            xp=jax.numpy,
            array=jax.numpy.asarray,
            wave=wave(jax.numpy.asarray),
            jit=jax.jit,
            grad=jax.grad,
            relu=jax.nn.relu,
            softmax=jax.nn.softmax,
            logsumexp=jax.nn.logsumexp,
            conv2d=lambda x, w: jax.lax.conv(x[None], w, (1, 1), "VALID")[0],
            linear=lambda x, w: jax.numpy.einsum("mk,nk->mn", x, w),  # `x @ w.T` copies w
            wide=lambda x: x.astype("float32"),
        ),
        "numpy": SimpleNamespace(
            xp=numpy,
            array=numpy.asarray,
            wave=wave(lambda a, dtype: a.astype(dtype)),
            jit=lambda f: f,
            linear=lambda x, w: x @ w.T,
            wide=lambda x: x,
        ),
        "scipy": SimpleNamespace(xp=scipy, array=numpy.asarray, jit=lambda f: f),
        "python": SimpleNamespace(),
        "c": SimpleNamespace(build=build_c),
    }


def time_peer(work: Function) -> tuple[float, float]:
    answer = float(work())
    best = best_seconds(lambda: float(work()), BUDGET_S, BATCH_S)
    let_threads_sleep()
    return best, answer


def time_twill(twill: str, source: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "work.tw")
        path.write_text(BEST_SECONDS + PRELUDE + source + DRIVER)
        done = subprocess.run([twill, "run", path], capture_output=True, text=True, timeout=300)
    if done.returncode:
        raise RuntimeError(done.stderr.strip()[:300])
    nanoseconds, answer = done.stdout.split()[-2:]
    return float(nanoseconds) / 1e9, float(answer)


def main(workloads: list[SimpleNamespace] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill", help="the binary to time")
    parser.add_argument("-k", default="", help="only the workloads whose name contains this")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--workloads", default=str(Path(__file__).with_name("workloads.py")))
    args = parser.parse_args()
    everyone, speedups, short, ran = peers(), [], 0, 0
    workloads = workloads or runpy.run_path(args.workloads)["WORKLOADS"]
    columns = [peer for peer in everyone if any(peer in load.peers for load in workloads)]
    print_heading("Workload, ms", "twill", *map(NAMES.__getitem__, columns), "Speed-up", "Target")
    for load in workloads:
        if args.k not in load.name:
            continue
        ran += 1
        runners = {peer: load.build(everyone[peer]) for peer in load.peers}
        try:
            rounds = [
                {"twill": time_twill(args.twill, load.twill)}
                | {peer: time_peer(work) for peer, work in runners.items()}
                for _ in range(args.rounds)
            ]
        except (RuntimeError, subprocess.TimeoutExpired) as error:
            print_row(load.name, f"failed: {error}")
            short += 1
            continue
        best = {who: min(r[who][0] for r in rounds) for who in rounds[0]}
        speedup = min(best[peer] for peer in load.peers) / best["twill"]
        answers = {who: answer for who, (_, answer) in rounds[0].items()}
        agree = all(
            math.isclose(answers["twill"], answers[peer], rel_tol=load.tolerance)
            for peer in load.peers
        )
        verdict = f"WRONG {answers}" if not agree else "short" * (speedup < load.target)
        short += bool(verdict)
        if not load.name.startswith("host"):
            speedups.append(speedup)
        cells = (f"{best[w] * 1e3:.3f}" if w in best else "" for w in ("twill", *columns))
        print_row(load.name, *cells, f"{speedup:.2f} {verdict}".strip(), load.target)
    mean = statistics.geometric_mean(speedups) if speedups else 0.0
    print(f"\n{mean:.2f}x the fastest peer (geometric mean without host rows), {short} fall short")
    return 1 if short or not ran else 0


if __name__ == "__main__":
    sys.exit(main())
