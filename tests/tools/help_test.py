"""`twill help NAME` and `twill doctor`."""

import os
import re
import tempfile
from functools import partial
from pathlib import Path

from harness.suites import ROOT, run

# A name, and what its help must hold.
DESCRIBED = {
    "zeros": ["zeros(", "[dtype]) -> Tensor"],
    "dense": ["dense(W, b, x)\n  W @ x + b, for one example.\n  From std/nn.\n"],
    "nn.dense": ["dense(W, b, x)\n"],
    "std/nn.dense": ["dense(W, b, x)\n"],
    "nn.mse": ["mse(pred, target)\n", "From std/loss."],
    "sum": ["Derivatives flow through it.", "From std/stats."],
    "pi": ["pi: F64\n  The ratio"],
    "std/nn": ['import "std/nn"\n  Neural networks', "\n  dense(W, b, x)\n"],
    "std/builtins": ['import "std/builtins"\n  Every builtin'],
    "builtins.zeros": ["zeros(", "[dtype]) -> Tensor"],
    "box": ['import "std/term/box"'],
    "linalg.Mat": ["struct Mat { rows: I64, cols: I64, data: Arr[F64] }\n"],
    "gradcheck.DEFAULT_H": ["let DEFAULT_H = 1e-05\n"],
    "std": ["std/term/box ", "std/nn "],
    "builtins": ["softmax", "read_file"],
}
NEAR_MISSES = {
    "softmx": "softmax",
    "nn.dens": "nn.dense",
    "optim.dense": "nn.dense",
    "std/nm": "std/nn",
    "nn._draw_weights": None,
    "": None,
}


def check_described(twill, name):
    done = run([twill, "help", name])
    is_right = done.returncode == 0 and all(part in done.stdout for part in DESCRIBED[name])
    return None if is_right else done.stdout + done.stderr


def check_near_miss(twill, name):
    done = run([twill, "help", name])
    offered = re.search(r"did you mean (.*)\?", done.stderr)
    is_right = done.returncode == 1 and (offered and offered[1]) == NEAR_MISSES[name]
    return None if is_right else done.stdout + done.stderr


def check_every_function_of(twill, path):
    """The names come from the text, so one that the reader passes over is noticed."""
    module = path.relative_to(ROOT).with_suffix("").as_posix()
    names = re.findall(r"^fn ([A-Za-z]\w*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    done = run([twill, "help", *(f"{module}.{name}" for name in names)])
    entry = r"^{}[(\[].*\n(  .*\n)+  From {}\.$"
    missing = [n for n in names if not re.search(entry.format(n, module), done.stdout, re.M)]
    return f"no head and comment for {missing} {done.stderr}" if missing else None


def check_doctor(twill, setting, warned):
    with tempfile.TemporaryDirectory() as folder:
        other = Path(folder, "twill")
        other.write_text("#!/bin/sh\n")
        other.chmod(0o755)
        path = os.environ["PATH"].split(":")
        clean = ":".join(entry for entry in path if not Path(entry, "twill").exists())
        environment = {"PATH": clean, "TWILL_THREADS": "3", "TWILL_ISA": "portable"}
        environment.update(OCL_ICD_VENDORS=folder, CUDA_VISIBLE_DEVICES="")
        if setting:
            environment[setting] = f"{folder}:{clean}" if setting == "PATH" else folder
        done = run([twill, "doctor"], env={**os.environ, **environment})
    is_right = (
        re.findall(r"^WARN +(\S+)", done.stdout, re.MULTILINE) == warned
        and done.returncode == bool(warned)
        and re.search(r"^ok +kernels +portable.*\nok +threads +3", done.stdout, re.MULTILINE)
    )
    return None if is_right and not done.stderr else done.stdout + done.stderr


def check_replaced_library(twill):
    """Its two modules import each other, and it has no file for std/builtins."""
    files = {
        "a.tw": 'import "std/b"\nfn first() = second()\n',
        "b.tw": 'import "std/a"\nimport "std/builtins" as _core\nfn second() = _core.len("abc")\n',
        "program.tw": 'import "std/a"\nprint(first(), second())\n',
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        command = [twill, "run", "--no-check", str(Path(folder, "program.tw"))]
        done = run(command, env={**os.environ, "TWILL_STD": folder})
    return None if done.stdout == "3 3\n" else done.stdout + done.stderr


def tests(build):
    twill = build.twill
    for name in DESCRIBED:
        yield name, partial(check_described, twill, name)
    for name in NEAR_MISSES:
        yield f"there is no '{name}'", partial(check_near_miss, twill, name)
    for path in sorted(ROOT.glob("std/**/*.tw")):
        if path.parent.name != "internal":
            name = f"every function of {path.relative_to(ROOT)}"
            yield name, partial(check_every_function_of, twill, path)
    yield "doctor: all is well", partial(check_doctor, twill, None, [])
    yield "doctor: another twill", partial(check_doctor, twill, "PATH", ["PATH"])
    warned = ["library", "TWILL_STD"]
    yield "doctor: an empty library", partial(check_doctor, twill, "TWILL_STD", warned)
    yield "a replaced library has std/builtins", partial(check_replaced_library, twill)
