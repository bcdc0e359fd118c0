"""How many findings a program draws: one for each fault, and none without cause.

A case file can say what a message holds, but not that there is no other.
"""

import re
import tempfile
from functools import partial
from pathlib import Path

from harness import suites

# A name, the findings as (line, kind), and the program.
PROGRAMS = [
    (
        "a refused argument is not also refused in the body",
        [(2, "error")],
        """fn apply(W: [m, n], x: [n]) -> [m] = W @ x
print(apply(zeros(3, 4), zeros(3)))""",
    ),
    (
        "the gradient of a function that fails judges nothing",
        [(2, "error")],
        """let n = 3
let g = grad(fn(w) = sum(w + zeros(n)))(zeros(4))
print(g + zeros(n))""",
    ),
    (
        "a list or dict that input fills before it is read draws no warning",
        [],
        """let (open, names, i) = [[], dict_new(), 0]
while i < len(args()) {
  let word = args()[i]
  if word == ")" { pop(open) } else if word == "^" { print(open[0]) } else { push(open, i) }
  if word == "?" { print(names["last"]) } else { names["last"] = word }
  i += 1
}""",
    ),
    (
        "calls that differ only in the dtype asked for are told apart",
        [(2, "warning")],
        """let (a, b) = [ones(100), ones(100, bf16)]
print(a + b)""",
    ),
    (
        "operations that differ only in the operator or the bracket are told apart",
        [(3, "error")],
        """let x = randn(100, 100)[0]
let (a, b, c, d) = [x * x, x @ x, x[1:], x[1]]
print(a + b + d + c)""",
    ),
    (
        "a mismatch in a branch on data draws a warning",
        [(2, "warning")],
        """let n = 3
if len(args()) > 40 { print(ones(n) + ones(n + 1)) }""",
    ),
]


def check(twill, expected, source):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test.tw").write_text(source)
        done = suites.run([twill, "check", "test.tw"], cwd=folder)
    heads = re.findall(r"^test\.tw:(\d+):\d+: (error|warning):", done.stderr, re.MULTILINE)
    found = [(int(line), kind) for line, kind in heads]
    if found != expected or suites.crashed(done.returncode, done.stderr):
        return f"expected {expected}, but status {done.returncode} with:\n{done.stderr}"
    return None


def tests(build):
    twill = build.twill
    for name, expected, source in PROGRAMS:
        yield name, partial(check, twill, expected, source)
