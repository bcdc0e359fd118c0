"""The paths of std/io against posixpath."""

from __future__ import annotations

import posixpath
from collections.abc import Callable
from typing import Any

from ..harness import Audit

PATHS = ("a", "/", "/a", "a/b.tar.gz", "/a/./b/../c.d", "../../a", "/../a", ".rc", "..", "a/..b")

OF_PATH: dict[str, Callable[[str], Any]] = {
    "f64(io.last_sep(p))": lambda p: p.rfind("/"),
    "io.is_sep(p[0])": posixpath.isabs,
    "io.is_abs(p)": posixpath.isabs,
    "io.dir_name(p)": posixpath.dirname,
    "io.base_name(p)": posixpath.basename,
    "io.ext(p)": lambda p: posixpath.splitext(p)[1],
    "io.stem(p)": lambda p: posixpath.splitext(posixpath.basename(p))[0],
    'io.with_ext(p, "x")': lambda p: posixpath.splitext(p)[0] + ".x",
    "io.normalize(p)": posixpath.normpath,
    'io.join([p, "x", "y"])': lambda p: posixpath.join(p, "x", "y"),
    'io.join2(p, "x")': lambda p: posixpath.join(p, "x"),
    "io.split(p)": lambda p: f"[{', '.join(filter(None, p.split('/')))}]",
    "bytes_to_str(io.bytes_of_str(p))": str,
}


def audit(a: Audit) -> None:
    for call, reference in OF_PATH.items():
        for path in PATHS:
            a.compare(call, reference, p=path)
    a.exempt(
        "io",
        "read_text read_text_or read_lines write_text write_lines append_text exists is_dir "
        "entries entries_with_ext out outln err errln",
        "They pass their arguments to the builtins for files, and tests/std/io.cases runs them.",
    )
