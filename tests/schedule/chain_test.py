"""Maps that are chained into one vector loop keep their bits, whatever memory they share."""

import random
from functools import partial

from harness.suites import run, run_source

# A slice or an element of a result lies in that result's memory, which later maps may reuse.
STEPS = [
    "{} + {}",
    "{} * {} - 0.5",
    "{} / (1 + square({}))",
    "maximum({}, -{})",
    "where({} > 0, {}, rate)",
    "relu({}) * {}[0]",
    "{} - {}[-1]",
    "tanh({}) * {}",
    "{} * sum({}) / 50",
    "concat([{}[1:] * {}[:-1], w[:1]], 0)",
    "concat([w[:1], ({0} + 1)[1:] - ({1} * 2)[:-1]], 0)",
    "({}.to(f32) + {}.to(f32)).to(f64)",
]


def program(seed, calls):
    chance = random.Random(seed)
    lines = []
    for size in [10, 16, 37, 300]:
        dtype = chance.choice(["f32", "f64"])
        steps = [
            f"{chance.choice('abc')} = {chance.choice(STEPS).format(*chance.choices('abcw', k=2))}"
            for _ in range(chance.randint(2, 25))
        ]
        lines += [
            "fn f(w, rate) { let (a, b, c) = [w, w * w, 1 - w]",
            *steps,
            "sum(sin(a) + sin(b) + sin(c)) }",
            f"let w = randn({size}).to({dtype})",
            f"for i in range({calls}) {{ w = sin(w + grad(f)(w, i / 7)) }}",
            "print(f64_bits(sum(w * w)), f64_bits(f(w, 2)))",
        ]
    return "\n".join(lines) + "\n"


def agrees(twill, source, mode):
    plain, chained = (run_source(twill, source, TWILL_COMPILE=each) for each in ("0", mode))
    if plain.returncode != 0:
        return plain.stderr
    return None if chained.stdout == plain.stdout else f"{chained.stdout}, not {plain.stdout}"


def a_chain_is_one_loop(twill):
    source = "fn f(x, y) = relu(x * y + 1)\nf(ones(20), ones(20))\n"
    dumped = run_source(twill, source, "--dump=ir", TWILL_COMPILE="always").stderr
    loop = dumped.partition("kernel in f64")[2]
    return None if all(f"= {step} v" in loop for step in ["mul", "add", "relu"]) else dumped


def tests(build):
    if not build.is_slow and "portable" not in run([build.twill, "version", "--verbose"]).stdout:
        yield "three maps become one loop", partial(a_chain_is_one_loop, build.twill)
    for seed in range(2 if build.is_slow else 20):
        yield f"program {seed}", partial(agrees, build.twill, program(seed, 3), "always")
    if not build.is_slow:
        yield "chains are made during a run", partial(agrees, build.twill, program(0, 1500), "1")
