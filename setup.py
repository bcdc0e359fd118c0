"""Builds the Python package: make gives the library and the command, and setuptools the rest.

TWILL_BUILD names a folder in which make has finished, to be used in place of compiling.
"""

from __future__ import annotations

import os
import re
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

FINISHED = os.environ.get("TWILL_BUILD")
BUILD = Path(FINISHED or "build/python")
PRODUCTS = COMMAND, LIBRARY = [str(BUILD / "twill"), str(BUILD / "libtwill.a")]


class BuildWithMake(build_ext):  # type: ignore[misc]
    def run(self) -> None:
        if not FINISHED:
            jobs = f"-j{len(os.sched_getaffinity(0))}"
            flags = os.environ.get("CFLAGS", "")
            make = ["make", "-s", jobs, f"BUILD={BUILD}", f"CFLAGS=-O2 {flags}", *PRODUCTS]
            subprocess.run(make, check=True)
        super().run()


def version() -> str:
    found = re.search(r'TWILL_VERSION "(.*)"', Path("include/twill.h").read_text(encoding="utf-8"))
    assert found
    return found[1]


native = Extension(
    "twill_lang._native",
    sources=sorted(map(str, Path("python/native").glob("*.c"))),
    depends=[LIBRARY, *map(str, Path("python/native").glob("*.h"))],
    include_dirs=["include"],
    extra_compile_args=["-std=gnu11", "-fvisibility=hidden", "-g0"],
    extra_objects=[LIBRARY],
    extra_link_args=["-pthread", "-Wl,--exclude-libs,ALL"],
    libraries=["m", "dl"],
)

setup(
    version=version(),
    ext_modules=[native],
    cmdclass={"build_ext": BuildWithMake},
    data_files=[("bin", [COMMAND]), ("share/jupyter/kernels/twill", ["python/kernel.json"])],
)
