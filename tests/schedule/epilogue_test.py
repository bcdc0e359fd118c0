"""Maps that are folded into a product keep their bits, however the threads cut it."""

import random
from functools import partial

from harness.suites import run_source

# Where two sizes are equal, a map's result can be given the memory of a factor.
SIZES = [(128, 128, 128), (16, 256, 128), (256, 128, 16), (200, 1, 150), (12, 20, 7), (5, 5, 5000)]

STEPS = [
    "y + bias",
    "y * column",
    "relu(y)",
    "tanh(y) * y",
    "y - whole",
    "y * 0.5",
    "y + y[0]",
    "y + y[-1, -1]",
    "y * (y > 0)",
    "y + transpose(whole_t)",
    "y + (a * 2) @ b",
    "sigmoid(whole) + y",
]


def program(seed):
    chance = random.Random(seed)
    lines = []
    for m, n, k in SIZES:
        dtype = chance.choice(["f32", "f64"])
        shapes = {"a": (m, k), "b": (k, n), "bias": (n,), "column": (m, 1), "whole": (m, n)}
        for name, shape in {**shapes, "whole_t": (n, m)}.items():
            lines.append(f"let {name} = randn({', '.join(map(str, shape))}).to({dtype})")
        steps = "; ".join(f"y = {chance.choice(STEPS)}" for _ in range(chance.randint(1, 5)))
        lines.append(f"fn f(a, b) {{ let y = (a + 1) @ sin(b); {steps}; sum(y * y * whole) }}")
        lines.append("for _ in range(2) {")
        lines.append("let slopes = map(fn(g) = sum(sin(g)), grads(f)(a, b))")
        lines.append("print(f64_bits(f(a, b)), map(f64_bits, slopes))\n}")
    return "\n".join(lines) + "\n"


def agrees(twill, seed):
    plain = run_source(twill, program(seed), TWILL_COMPILE="0")
    if plain.returncode != 0:
        return plain.stderr
    for threads in ["2", "7"]:
        folded = run_source(twill, program(seed), TWILL_COMPILE="always", TWILL_THREADS=threads)
        if folded.stdout != plain.stdout:
            return f"on {threads} threads it prints {folded.stdout}, and not {plain.stdout}"
    return None


def bias_and_activation_are_folded(twill):
    source = "fn f(x, w, b) = relu(x @ w + b)\nf(ones(99, 99), ones(99, 99), ones(99))\n"
    dumped = run_source(twill, source, "--dump=ir", TWILL_COMPILE="always").stderr
    return None if "2 elementwise steps are folded" in dumped else dumped


def tests(build):
    yield (
        "a bias and an activation are folded",
        partial(bias_and_activation_are_folded, build.twill),
    )
    for seed in range(2 if build.is_slow else 12):
        yield f"program {seed}", partial(agrees, build.twill, seed)
