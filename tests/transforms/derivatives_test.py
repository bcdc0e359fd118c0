"""Derivatives against finite differences and against each other, as derivative_checks.tw says:
of the samples that each builtin declares, and of seeded random compositions."""

import re
from functools import partial
from pathlib import Path

from harness import samples, suites

from transforms import expressions

CHECKS = f'import "{Path(__file__).resolve().with_name("derivative_checks.tw")}"\n'

# A length, the order of a list or a setting follows from the elements, so vmap refuses.
READS_ITS_OPERAND = r"^arange|^unique|sort\(\[|key = |ddof = s|rtol = |^reduce_slices.*floor"

CHECKS_FOR = {
    "rules": ["check_derivatives", "check_narrow", "check_batching"],
    "none": ["check_flat"],
    "cuts": ["check_cut"],
}


def runs_to_its_end(twill, source):
    done = suites.run_source(twill, source + '\nprint("done")\n')
    return None if done.returncode == 0 and done.stdout == "done\n" else done.stderr[-3000:]


def with_sample(sample):
    """Twill that binds f, the sample as a function of a list, and such a list."""
    point = ", ".join(f"0.3 + 1.2 * rand({shape})" for shape in samples.SHAPES.values())
    names = ", ".join(samples.SHAPES)
    return f"let point = list({point})\nlet f = fn(p) {{ let ({names}) = p; {sample} }}"


def check_builtin(twill, builtin):
    lines = [CHECKS]
    for sample in builtin.samples:
        label = sample.replace('"', "'")
        checks = CHECKS_FOR[builtin.derivative]
        if re.search(READS_ITS_OPERAND, sample):
            checks = [check for check in checks if check != "check_batching"]
        lines += [
            f"for axis in list({'0, 1, 2, -1' if 'axis' in sample else '0'}) {{",
            with_sample(sample),
            *(f'{check}("{label}, axis " + str(axis), f, point)' for check in checks),
            "}",
        ]
    return runs_to_its_end(twill, "\n".join(lines))


def check_refusal(twill, builtin):
    for sample in builtin.samples:
        for use in ["grad(fn(p) = sum(f(p)))(point)", "jvp(f)(point, point)"]:
            source = f'{with_sample(sample)}\nf(point)\nprint("plain")\n{use}'
            done = suites.run_source(twill, source)
            if done.stdout != "plain\n" or f"{builtin.name}: the derivative" not in done.stderr:
                return f"{use} of {sample} is not refused: {done.stderr}"
    return None


def check_expressions(twill, seeds):
    lines = [CHECKS, expressions.TWILL_HELPERS]
    for seed in seeds:
        program = expressions.generate(seed)
        for check in ["check_derivatives", "check_batching"]:
            lines.append(f'{check}("seed {seed}", {program.twill()}, list({program.point()}))')
    return runs_to_its_end(twill, "\n".join(lines))


def tests(build):
    for builtin in samples.table(build.list_builtins):
        if builtin.samples:
            check = check_refusal if builtin.derivative == "refuses" else check_builtin
            yield builtin.name, partial(check, build.twill, builtin)
    for first in range(0, 400, 50):
        seeds = range(first, first + 50)
        yield f"random programs from {first}", partial(check_expressions, build.twill, seeds)
