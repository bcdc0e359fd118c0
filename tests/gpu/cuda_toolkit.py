"""What can be tried of the CUDA back end with its toolkit and no GPU, and OpenCL's declarations."""

import os
import re
import shutil
import tempfile
from functools import partial
from pathlib import Path

from gpu.runs import ALL, OCLGRIND, PROGRAMS, run, settings_for
from harness import suites

HERE = Path(__file__).parent

# An operation with no rounding mode is one that the assembler may contract.
LOOSE_PTX = re.compile(
    r"\b(?:(?:add|sub|mul)\.f(?:32|64)|mad\.\S*f(?:32|64)|\S+\.(?:approx|ftz|full)\S*|atom\S*) "
)


def compile_c(*arguments):
    done = suites.run(["cc", "-Werror", "-Wall", f"-I{suites.ROOT}/src", *arguments])
    return done.stderr if done.returncode else None


def check_declarations(header, rows, flags):
    names = [f"-DHEADER=<{header}>", f'-DBINDINGS="gpu/driver/{rows}"']
    return compile_c("-fsyntax-only", *flags, *names, "-x", "c", HERE / "declarations.inc")


def kind_of(recipe):
    """Recipes of one kind differ only in their expression, or in the types that they move."""
    files = re.findall(r'^#include\S* .*"', recipe, re.MULTILINE)
    paths = re.findall(r"^#define (?:\w+ 1|SIDE \d|REAL \w+|BITS \d)$", recipe, re.MULTILINE)
    is_expression = "map.cl" in recipe
    return (*files, *paths, *(sorted(set(re.findall(r"vec_\w+", recipe))) if is_expression else ()))


def recipes_of(twill, program):
    found = {}
    for setting in settings_for(program).values():
        dump = run(twill, program, {**OCLGRIND, **ALL, **setting}, ["--dump=ir"]).stderr
        for recipe in re.findall(r"^device kernel\n(.*?\n)\n", dump, re.MULTILINE | re.DOTALL):
            found.setdefault(kind_of(recipe), recipe)
    return list(found.values())


def fault_in(build, recipe, architecture):
    done = suites.run([build / "tests/gpu/nvrtc_tool", architecture], input=recipe)
    log, _, ptx = done.stdout.partition("\n== PTX\n")
    if done.returncode != 0 or ".entry run" not in ptx:
        return done.stderr
    if "product.cl" in recipe and "0 bytes stack frame, 0 bytes spill stores" not in log:
        return log
    loose = LOOSE_PTX.search(ptx)
    return loose and f"the PTX has {loose[0]}"


def check_compiles(build, program):
    recipes = recipes_of(build / "twill", program)
    for i, recipe in enumerate(recipes):
        for architecture in architectures_for(i, recipe):
            if fault := fault_in(build, recipe, architecture):
                return f"sm_{architecture}: {fault}\n{recipe}"
    return None if recipes else "no kernels"


def architectures_for(number, recipe):
    """The other kernels take the two in turn, since what is asked of them holds for both."""
    return ["80", "90"] if "product.cl" in recipe else [["80", "90"][number % 2]]


def check_mock_driver(build, include, behaviour, message):
    """The mock runs no kernel, so the furthest that it gets is to fail the self-test."""
    with tempfile.TemporaryDirectory() as folder:
        library = ["-shared", "-fPIC", "-o", f"{folder}/libcuda.so.1", f"-I{include}"]
        if fault := compile_c(*library, f"-D{behaviour}", "-x", "c", HERE / "mock_cuda.inc"):
            return fault
        search = f"{folder}:{os.environ.get('LD_LIBRARY_PATH', folder)}"
        environment = {"TWILL_DEVICE": "cuda", "LD_LIBRARY_PATH": search}
        done = run(build / "twill", 'print("ran")', environment)
    is_refused = done.returncode == 1 and not done.stdout and message in done.stderr
    return None if is_refused else f"status {done.returncode}: {done.stderr}"


def tests(build):
    opencl = ["-DCL_TARGET_OPENCL_VERSION=120"]
    yield "declarations: OpenCL", partial(check_declarations, "CL/cl.h", "opencl.inc", opencl)
    nvcc = shutil.which("nvcc")
    if not nvcc:
        print("The CUDA toolkit is not installed, so its tests are left out.")
        return
    include = Path(nvcc).resolve().parents[1] / "include"
    for name in ("cuda", "nvrtc"):
        check = partial(check_declarations, f"{name}.h", f"{name}.inc", [f"-I{include}"])
        yield f"declarations: {name}", check
    for program in PROGRAMS:
        yield f"NVRTC: {program.name}", partial(check_compiles, build, program)
    for behaviour, message in (
        ("IDLE", "cannot use the cuda device Mock: it fails the self-test of bits"),
        ("LOST", "the CUDA device was lost: error 700"),
        ("FULL", "it has no memory for the self-test"),
        ("ABSENT", "cuda: the driver finds no device"),
    ):
        yield (
            f"mock driver: {behaviour}",
            partial(check_mock_driver, build, include, behaviour, message),
        )
