"""Run every benchmark, and print the tables of docs/performance.md."""

from __future__ import annotations

import argparse
import os
import platform
import re
import subprocess
import sys
from importlib import metadata, util
from pathlib import Path

from harness import BENCH, NOT_RUN

# Each script, the heading of its table, and the packages that it needs.
BENCHMARKS = [
    ("race", "The race", ["torch", "jax", "numpy"]),
    ("programs", "Whole programs", ["torch", "jax", "numpy"]),
    ("products", "Single operations", ["torch", "numpy"]),
    ("primitives", "Linear algebra and the FFT", ["torch", "jax", "numpy", "scipy"]),
    ("expressions", "Elementwise expressions", ["torch", "jax", "numpy"]),
    ("training", "Training steps", ["torch"]),
    ("attention", "Attention", ["torch"]),
    ("parallel", "Many cores and many ranks", ["torch"]),
    ("tables", "Reading tables", ["pandas"]),
    ("science", "Fits and samplers", ["scipy", "arch", "numpyro"]),
    ("series", "Statistics and time series", ["pandas", "scipy", "statsmodels"]),
    ("decoders", "A published decoder", ["numpy", "llama_cpp"]),
    ("lora", "A step of LoRA", ["torch", "transformers", "peft"]),
    ("llama", "A Llama of 7 billion weights", ["torch", "transformers"]),
    ("tokenizer", "Tokenisers", ["tokenizers"]),
    ("embedding", "Calls from Python", ["twill_lang", "jax", "numpy"]),
    ("gpu", "On a GPU", ["torch", "jax"]),
    ("evaluator", "The evaluator", []),
    ("checking", "The checker", []),
    ("sharing", "Two runs on two cores", []),
    ("costs", "Other costs", []),
]


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    return f"{name[1] if name else platform.machine()}, {os.cpu_count()} cores"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill", help="the binary to time")
    twill = parser.parse_args().twill
    wanted = sorted({package for _, _, packages in BENCHMARKS for package in packages})
    missing = [package for package in wanted if not util.find_spec(package)]
    distributions = metadata.packages_distributions()
    present = [distributions[package][0] for package in wanted if package not in missing]
    versions = [f"{name} {metadata.version(name)}" for name in present]
    print(f"{processor()};", ", ".join([f"Python {platform.python_version()}", *versions]))

    short, not_run = [], []
    for script, heading, packages in BENCHMARKS:
        print(f"\n## {heading}\n", flush=True)
        lacking = [package for package in packages if package in missing]
        if lacking:
            print("Not run, for lack of", ", ".join(lacking))
        command = [sys.executable, str(BENCH / f"{script}.py"), twill]
        status = NOT_RUN if lacking else subprocess.call(command)
        if status == NOT_RUN:
            not_run.append(script)
        elif status != 0:
            short.append(script)
    if missing:
        print(f"\n{sys.executable} lacks {', '.join(missing)}: see docs/performance.md.")
    print("\nShort of a target:", ", ".join(short) or "none")
    print("Not run:", ", ".join(not_run) or "none")
    return 1 if short or missing else 0


if __name__ == "__main__":
    sys.exit(main())
