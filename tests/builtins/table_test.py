"""Each builtin declares what the manual and the tests of derivatives need."""

from functools import partial

from harness import samples


def omissions(builtin):
    if not (builtin.result and builtin.doc):
        yield f"{builtin.name} lacks a result type or a line of documentation"
    if not builtin.derivative:
        yield f"{builtin.name} does not say whether it has a derivative"
    if builtin.derivative == "rules" and not builtin.samples:
        yield f"{builtin.name} has no samples to check its rules on"


def check_fields(list_builtins):
    table = list(samples.table(list_builtins))
    if not table:
        return "the table is empty"
    return "\n  ".join(fault for builtin in table for fault in omissions(builtin)) or None


def tests(build):
    yield "every field is filled", partial(check_fields, build.list_builtins)
