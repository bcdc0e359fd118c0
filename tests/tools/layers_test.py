"""tools/layers.py reports each kind of violation in a made-up tree, and nothing else."""

import os
import shlex
import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import suites

CALLER = "int f(void);\nint g(void) { return f(); }\n"
CALLED = "int f(void) { return 1; }\n"

TYPEDEFS = """
typedef struct __attribute__((packed)) Tag { int a, b; void (*member)(int); } Record, *Pointer;
typedef enum { ONE = (1), TWO } Choice;
typedef const char *Function(int first, char second);
typedef int (*Callback)(void);
typedef float Vector __attribute__((vector_size(sizeof(float) * 4)));
typedef char Bytes[SIZE];
"""
TYPES = ["Bytes", "Callback", "Choice", "Function", "Pointer", "Record", "Vector"]
NOT_TYPES = ["Tag", "member", "ONE", "second", "SIZE", "Remark", "Quoted"]

# The files of a tree, and how each line of the report starts.
TREES = {
    "a folder includes itself and earlier ones": (
        {"base/a.h": "", "vm/a.h": "", "vm/b.c": '#include "base/a.h"\n#include "vm/a.h"\n'},
        [],
    ),
    "an include from a later folder, however it is written": (
        {
            "base/a.c": '#include "vm/a.h"',
            "base/b.c": '#  include "../vm/a.h"',
            "base/c.h": '#define HEADER "vm/a.h"',
            "vm/a.h": "",
        },
        [f"base/{name} includes vm/a.h" for name in ("a.c", "b.c", "c.h")],
    ),
    "a folder's own folder is another layer": (
        {"base/a.c": '#include "base/os/a.h"', "base/os/a.h": ""},
        ["base/a.c includes base/os/a.h"],
    ),
    "a folder that is not listed": ({"vm/new/a.c": ""}, ["vm/new/ is not among the layers"]),
    "40 files": ({f"vm/{i}.c": "" for i in range(40)}, []),
    "41 files": ({f"vm/{i}.c": "" for i in range(41)}, ["vm/ holds 41 files"]),
    "a header's types, defined again": (
        {
            "base/a.h": TYPEDEFS + '/* typedef int Remark; */ char *s = "typedef int Quoted;";',
            "vm/a.c": "".join(f"typedef int {name};\n" for name in TYPES + NOT_TYPES),
        },
        [f"the type {name} is defined in base/a.h and vm/a.c" for name in TYPES],
    ),
    "private types may share a name": ({"base/a.c": TYPEDEFS, "vm/a.c": TYPEDEFS}, []),
    "the instruction sets share their types with each other alone": (
        {
            "kernel/simd/avx2.h": "typedef int Vec, Mask;",
            "kernel/simd/neon.h": "typedef int Vec, Mask;",
            "vm/a.c": "typedef int Mask;",
        },
        ["the type Mask "],
    ),
}

BUILT_TREES = {
    "a call to an earlier folder": ({"base/a.c": CALLED, "vm/a.c": CALLER}, []),
    "a call to a later folder": (
        {"base/a.c": CALLER, "vm/a.c": CALLED},
        ["base/a.c uses f, which vm/a.c defines"],
    ),
    "only dispatch links to the loops": (
        {"kernel/a.c": CALLER, "kernel/dispatch.c": CALLER, "kernel/loops/a.c": CALLED},
        ["kernel/a.c uses f, which kernel/loops/a.c defines"],
    ),
    "dispatch links to nothing else": (
        {"kernel/dispatch.c": CALLER, "cpu/a.c": CALLED},
        ["kernel/dispatch.c uses f"],
    ),
    "a build without objects": ({"base/a.h": ""}, ["build/src holds no object files"]),
}


def check_report(root, expected, *build):
    done = suites.run([sys.executable, suites.ROOT / "tools/layers.py", "src", *build], cwd=root)
    lines = done.stdout.splitlines()
    is_expected = len(lines) == len(expected) and all(map(str.startswith, lines, expected))
    if is_expected and done.returncode == (1 if expected else 0):
        return None
    return f"status {done.returncode}: {done.stdout}{done.stderr}"


def compile_as_make_does(root, source):
    suffix = "_avx2_f32" if source.parent.name == "loops" else ""
    output = Path(root, "build", source.parent, f"{source.stem}{suffix}.o")
    output.parent.mkdir(parents=True, exist_ok=True)
    compiler = shlex.split(os.environ.get("CC", "cc"))
    suites.run([*compiler, "-c", source, "-o", output], cwd=root, check=True)


def check_tree(files, expected, is_built):
    with tempfile.TemporaryDirectory() as root:
        for name, text in files.items():
            Path(root, "src", name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, "src", name).write_text(text)
            if is_built and name.endswith(".c"):
                compile_as_make_does(root, Path("src", name))
        return check_report(root, expected, *(["build"] if is_built else []))


def tests(build):
    for name, tree in TREES.items():
        yield name, partial(check_tree, *tree, is_built=False)
    for name, tree in BUILT_TREES.items():
        yield name, partial(check_tree, *tree, is_built=True)
