"""Derivatives against finite differences and against each other, as derivative_checks.tw says:
of the samples that each builtin declares, and of seeded random compositions."""

from functools import partial
from pathlib import Path

from harness import samples, suites

from transforms import expressions

CHECKS = f'import "{Path(__file__).resolve().with_name("derivative_checks.tw")}"\n'


def runs_to_its_end(twill, source):
    done = suites.run_source(twill, source + '\nprint("done")\n')
    return None if done.returncode == 0 and done.stdout == "done\n" else done.stderr[-3000:]


def check_builtin(twill, builtin):
    point = ", ".join(f"0.3 + 1.2 * rand({shape})" for shape in samples.SHAPES.values())
    has_rules = builtin.derivative == "rules"
    checks = ["check_derivatives", "check_narrow"] if has_rules else ["check_constant"]
    lines = [CHECKS, f"let point = list({point})"]
    for sample in builtin.samples:
        label = sample.replace('"', "'")
        lines += [
            f"for axis in list({'0, 1, 2, -1' if 'axis' in sample else '0'}) {{",
            f"  let f = fn(p) {{ let ({', '.join(samples.SHAPES)}) = p; {sample} }}",
            *(f'  {check}("{label}, axis " + str(axis), f, point)' for check in checks),
            "}",
        ]
    return runs_to_its_end(twill, "\n".join(lines))


def check_expressions(twill, seeds):
    lines = [CHECKS, expressions.TWILL_HELPERS]
    for seed in seeds:
        program = expressions.generate(seed)
        lines.append(
            f'check_derivatives("seed {seed}", {program.twill()}, list({program.point()}))'
        )
    return runs_to_its_end(twill, "\n".join(lines))


def tests(build):
    for builtin in samples.table(build.list_builtins):
        if builtin.samples:
            yield builtin.name, partial(check_builtin, build.twill, builtin)
    for first in range(0, 400, 50):
        seeds = range(first, first + 50)
        yield f"random programs from {first}", partial(check_expressions, build.twill, seeds)
