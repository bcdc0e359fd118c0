"""`twill run --profile`: its report comes however the program ends, and nothing else changes."""

import os
import re
import signal
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from harness.pseudo_terminal import PATIENCE_S
from harness.suites import run

MODEL = """import "std/nn" as nn
enum Sign { Plus, Minus }
fn sign(s) = match s {
  Plus => 1,
  Minus => -1,
}
fn loss(w) {
  let hidden = checkpoint(fn(v) = nn.gelu(v @ transpose(v)))(w)
  mean(square(hidden)) * sign(Minus)
}
fn depth(n) = if n == 0 { 0 } else { 1 + depth(n - 1) }
let w = randn(80, 80)
for step in range(5) { w -= 0.1 * grad(loss)(w) }
print(f64_to_str(item(loss(w))), hessian(fn(x) = sum(x ^ 3))([1, 2]), depth(10000))
"""
ENDINGS = {"its end": "", "an error": "print(w[80])\n", "exit": "exit(3)\n"}

# Each says that it has reached the place where all its further time goes.
STUCK = {"loop": "while true {}", "read": "read_line()"}
STUCK_PROGRAM = """fn stuck() {{
  let _ = [mkdir_all("reached"), if true {{ {} }}]
}}
stuck()
"""


def run_source(command, source, **options):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.tw").write_text(source)
        return run([*command, "--no-check", "main.tw"], cwd=folder, **options)


def check_same_results(twill, ending, flags=()):
    plain = run_source([twill, "run", *flags], MODEL + ending)
    profiled = run_source([twill, "run", "--profile", *flags], MODEL + ending)
    before, _, report = profiled.stderr.partition("profile: ")
    is_same = (profiled.returncode, profiled.stdout, before) == (
        plain.returncode,
        plain.stdout,
        plain.stderr,
    )
    is_right = is_same and "10000" in plain.stdout and re.match(r"\d+\.\d{3} seconds\n", report)
    return None if is_right and "profile: " not in report else str((plain, profiled))


def check_interrupted(twill, statement):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.tw").write_text(STUCK_PROGRAM.format(statement))
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([twill, "run", "--profile", "main.tw"], cwd=folder, **pipes) as child:
            while child.poll() is None and not Path(folder, "reached").exists():
                os.sched_yield()
            child.send_signal(signal.SIGINT)
            status, report = child.wait(PATIENCE_S), child.stderr.read()
    wanted = [r"interrupted", r" stuck, main.tw:1\n", r"\d  main.tw:2: let _ = \[mkdir_all"]
    wanted.append(r"\d  the top level of main.tw\n")
    is_right = status == -signal.SIGINT and all(re.search(part, report) for part in wanted)
    return None if is_right else f"{status} {report}"


def check_verdicts(twill):
    environment = {**os.environ, "TWILL_COMPILE": "1"}
    source = "print()\nfor i in range(20000) { print(i) }\n"
    report = run_source([twill, "run", "--profile"], source, env=environment).stderr
    return None if re.search(r"hot code\n.* main.tw:2:1: not compiled.*: \w", report) else report


def check_compiling_off(twill):
    environment = {**os.environ, "TWILL_COMPILE": "0"}
    report = run_source([twill, "run", "--profile"], MODEL, env=environment).stderr
    return None if report.endswith("Nothing was compiled: TWILL_COMPILE is 0.\n") else report


def tests(build):
    twill = build.twill
    for name, ending in ENDINGS.items():
        yield f"a report after {name}", partial(check_same_results, twill, ending)
    yield "with the NaN trap", partial(check_same_results, twill, "", ["--trap-nan"])
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        for name, statement in STUCK.items():
            yield f"a report after Ctrl-C in a {name}", partial(check_interrupted, twill, statement)
    yield "it says why hot code was not compiled", partial(check_verdicts, twill)
    yield "it says that compiling is off", partial(check_compiling_off, twill)
