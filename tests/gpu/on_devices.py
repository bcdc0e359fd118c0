"""The tests that need PoCL and Oclgrind, and those of CUDA where its toolkit is installed.

PYTHONPATH=tests python3 -m gpu.on_devices build [TEXT]      runs those with that in their name
PYTHONPATH=tests python3 -m gpu.on_devices build --generated COUNT [FIRST]
PYTHONPATH=tests python3 -m gpu.on_devices build --on DEVICE  compares the bits on that device
"""

import hashlib
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from bits import dumps_test
from gpu.runs import ALL, OCLGRIND, POCL, PROGRAMS, SPECIALISED, compare, run, settings_for, table
from harness import suites

from gpu import cuda_toolkit, generator

ON_POCL = {**POCL, **ALL}

# For each program of tests/bits/: a number of launches that it must pass.
LEAST_LAUNCHES = {
    "digests": 1000,
    "draws": 10,
    "fourier": 100,
    "images": 500,
    "kernels": 1000,
    "linalg": 100,
    "paths": 1000,
    "special": 1000,
    "training": 1000,
}

KERNELS = {
    "functions": {"expression"},
    "reductions": {"reduction", "softmax", "scan", "search", "exact mean"},
    "products": {
        "product",
        "quantised product",
        "integer product",
        "convolution",
        "windows to pixels",
        "pooling",
    },
    "layouts": {"gather", "scatter", "scatter_add", "transpose", "draw", "check of indices"},
    "writes": {"reduction"},
}


def launches(profile):
    return sum(count for count, _ in table(profile, "kernels run").values())


def check_pinned(twill, program, environment):
    done = run(twill, program, environment, ["--profile"])
    digest = hashlib.sha256(dumps_test.without_modules(done.stdout, program).encode()).hexdigest()
    if f"{digest}  {dumps_test.name_of(program)}" not in dumps_test.DIGESTS.read_text():
        return f"another digest: {done.stderr[:2000]}"
    count = launches(done.stderr)
    return None if count > LEAST_LAUNCHES[program.stem] else f"only {count} launches"


def check_generated(twill, seed, environment, functions):
    fault, profile = compare(twill, generator.program(seed, functions), environment)
    return fault or (None if launches(profile) > 10 * functions else "the device did little")


def check_under_oclgrind(twill, program, setting, wanted):
    """Oclgrind writes what it finds to its log."""
    with tempfile.NamedTemporaryFile("r") as log:
        environment = {**OCLGRIND, **ALL, **setting, "OCLGRIND_LOG": log.name}
        fault, profile = compare(twill, program, environment)
        missing = wanted - set(table(profile, "kernels run"))
        return fault or log.read(3000) or (f"never ran: {missing}" if missing else None)


def check_same(twill, program, environment, row=None):
    """The row, if there is one, must be in that table of the profile."""
    fault, profile = compare(twill, program, environment)
    return fault or (None if not row or row[1] in table(profile, row[0]) else f"no row {row}")


TRAINING = """
import "std/nn" as nn
import "std/loss" as loss
import "std/optim" as optim

seed(0)
let tokens = randint(0, 9, 2, 8)
let params = { table: randn(9, 16, f32), gamma: ones(16, f32), beta: zeros(16, f32) }
params.filters = randn(2, 1, 3, 3, f32)

fn cost(p) {
  let h = nn.layernorm(p, p.table[tokens])
  h = nn.gelu(h + nn.attention(h, h, h, causal = true))
  let maps = maxpool2d(relu(conv2d(h.unsqueeze(1), p.filters, pad = 1)), 2)
  loss.cross_entropy(linear(h, p.table), tokens) + mean(maps)
}

let opt = optim.adam(params)
for step in range(STEPS) { (params, opt) = optim.step(opt, params, grad(cost)(params)) }
"""


def check_steady_training(twill):
    """Only the matrices are large enough for the device, and the rest follows them there."""
    crossings = []
    for steps in ("3", "6"):
        environment = {**ON_POCL, "TWILL_DEVICE_MIN": "100"}
        fault, profile = compare(twill, TRAINING.replace("STEPS", steps), environment)
        if fault or launches(profile) < 100:
            return fault or "the device did little"
        crossings.append(table(profile, "transfers")["to the host"])
    return None if crossings[0] == crossings[1] else f"three steps more bring back {crossings}"


CROWDED = """
let kept = map(fn(i) = randn(100, 300, f32) + i, range(20))
let too_large = sum(randn(600, 600, f32) * 2)
[too_large, map(fn(x) = sum(x * kept[0]), kept), map(sum, kept)]
"""

MANY_ARGUMENTS = """
let (x, rows) = [randn(2, 3, 4, 5), randn(2, 1, 4, 1)]
for i in range(40) { x = x * 0.5 + rows * i }
x
"""

HOT = """
let x = randn(50, f32)
for i in range(700) { x = (x * 0.5 + 1) * (x - 2) / (abs(x) + 3) + mean(x) }
x
"""

FAILING = """
let ids = randint(0, 5, 30) * 1.0
print("before")
let picked = randn(5, 3)[ids + OFFSET]
print("after")
"""


def check_same_error(twill, offset):
    program = FAILING.replace("OFFSET", offset)
    expected, found = run(twill, program, {}), run(twill, program, ON_POCL)
    if expected.returncode != 1 or "test.tw:4:" not in expected.stderr:
        return f"on the CPU: {expected.stderr}"
    is_same = (found.returncode, found.stdout, found.stderr) == (1, "before\n", expected.stderr)
    return None if is_same else found.stdout + found.stderr


def check_refused(twill, option):
    environment = {**ON_POCL, "POCL_EXTRA_BUILD_FLAGS": option}
    with tempfile.TemporaryDirectory() as cache:
        environment["XDG_CACHE_HOME"] = cache
        done = run(twill, 'print("ran")', environment)
        doctor = suites.run([twill, "doctor"], env={**os.environ, **environment})
    if done.returncode != 1 or done.stdout or "fails the self-test of bits" not in done.stderr:
        return f"status {done.returncode}: {done.stderr}"
    return None if "WARN  opencl:0" in doctor.stdout else doctor.stdout


def check_cache(twill):
    def builds(folder):
        fault, profile = compare(
            twill, "rand(9) + 1", {**OCLGRIND, **ALL, "XDG_CACHE_HOME": folder}
        )
        return fault or set(table(profile, "kernels built"))

    with tempfile.TemporaryDirectory() as folder:
        seen = [builds(folder), builds(folder)]
        for path in Path(folder, "twill", "kernels").iterdir():
            path.write_bytes(path.read_bytes()[:-9])
        seen += [builds(folder), builds(folder), builds("/proc/unwritable")]
    fresh, cached = {"compiled"}, {"from the cache"}
    return None if seen == [fresh, cached, fresh, cached, fresh] else str(seen)


def check_numbers(twill):
    first = run(twill, "1", {**POCL, "TWILL_DEVICE": "gpu:0", "CUDA_VISIBLE_DEVICES": ""})
    absent = run(twill, "1", {**POCL, "TWILL_DEVICE": "opencl:7"})
    is_right = first.returncode == 0 and "there is no device opencl:7: 1 was found" in absent.stderr
    return None if is_right else first.stderr + absent.stderr


def pinned_tests(twill, names, environment):
    for name in names:
        program = suites.ROOT / "tests" / "bits" / f"{name}.tw"
        yield f"pinned: {name}", partial(check_pinned, twill, program, environment)


def generated_tests(twill, seeds, environment):
    for seed in seeds:
        yield f"generated {seed}", partial(check_generated, twill, seed, environment, 20)


def tests_of_bits(twill, device):
    """For any device. They build some hundreds of kernels."""
    environment = {**ALL, "TWILL_DEVICE": device}
    yield from pinned_tests(twill, LEAST_LAUNCHES, environment)
    yield from generated_tests(twill, range(10), environment)
    for program in PROGRAMS:
        yield program.name, partial(check_same, twill, program, {**environment, **SPECIALISED})


def tests(build):
    twill = str(build / "twill")
    yield from pinned_tests(twill, [name for name in LEAST_LAUNCHES if name != "paths"], ON_POCL)
    yield from generated_tests(twill, range(5), ON_POCL)
    for program in PROGRAMS:
        for name, setting in settings_for(program).items():
            check = partial(check_under_oclgrind, twill, program, setting, KERNELS[program.stem])
            yield f"Oclgrind: {program.name}, {name}", check
    fused = {**ON_POCL, **SPECIALISED}
    yield "generated and specialised", partial(check_generated, twill, 100, fused, 1)
    yield "a steady training step", partial(check_steady_training, twill)
    crowded, evicted = {**ON_POCL, "TWILL_DEVICE_MEMORY": "1"}, "evicted for want of memory"
    yield "little memory", partial(check_same, twill, CROWDED, crowded, ("transfers", evicted))
    yield "many arguments", partial(check_same, twill, MANY_ARGUMENTS, fused)
    yield "hot code", partial(check_same, twill, HOT, ON_POCL, ("kernels run", "expression"))
    yield "writes", partial(check_same, twill, PROGRAMS[-1], ON_POCL)
    yield "no fusion", partial(check_same, twill, PROGRAMS[-1], {**ON_POCL, "TWILL_FUSE": "0"})
    workers = "let w = randn(9, 9) * 2\npmap_sum(fn(i) = grad(fn(p) = sum(p @ p))(w + i), range(6))"
    yield "workers", partial(check_same, twill, workers, {**ON_POCL, "TWILL_THREADS": "3"})
    sorting = ("fallbacks to the CPU", "argsort")
    yield "a fallback", partial(check_same, twill, "sort(randn(99))", ON_POCL, sorting)
    for offset in ("3", "-1", "0.5", "nan"):
        yield f"an index that is off by {offset}", partial(check_same_error, twill, offset)
    for option in ("-cl-denorms-are-zero", "-cl-unsafe-math-optimizations"):
        yield f"a driver with {option}", partial(check_refused, twill, option)
    yield "the cache", partial(check_cache, twill)
    yield "numbers of devices", partial(check_numbers, twill)
    yield from cuda_toolkit.tests(build)


def main():
    build, words = Path(sys.argv[1]).resolve(), sys.argv[2:]
    os.environ.setdefault("XDG_CACHE_HOME", str(build / "cache"))
    if words[:1] == ["--generated"]:
        first = int(words[2]) if words[2:] else 0
        chosen = generated_tests(str(build / "twill"), range(first, first + int(words[1])), ON_POCL)
    elif words[:1] == ["--on"]:
        chosen = tests_of_bits(str(build / "twill"), words[1])
    else:
        chosen = (test for test in tests(build) if "".join(words) in test[0])
    return suites.run_and_report(list(chosen))


if __name__ == "__main__":
    sys.exit(main())
