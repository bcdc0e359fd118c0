"""The table of builtins, as tools/list_builtins prints it, with the samples that each declares."""

import subprocess
from dataclasses import dataclass

# The variables that a builtin's samples may use, besides `axis`. Their elements lie in (0.3, 1.5),
# short of the pole of tan.
SHAPES = {
    "s": [],
    "v": [4],
    "c": [3, 1],
    "m": [3, 4],
    "w": [4, 2],
    "t": [2, 3, 4],
    "image": [2, 2, 4, 5],
    "kernel": [3, 2, 2, 3],
}


@dataclass
class Builtin:
    name: str
    params: str
    result: str
    doc: str
    derivative: str
    samples: list[str]


def table(list_builtins):
    for line in subprocess.check_output([list_builtins], text=True).splitlines():
        name, params, result, doc, derivative, samples = line.split("\t")
        yield Builtin(name, params, result, doc, derivative, samples.split("; ") if samples else [])
