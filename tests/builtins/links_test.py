"""Paths that lead through symbolic links, and the paths that failures show."""

import tempfile
from functools import partial
from pathlib import Path

from harness import suites

# The script is real/app/main.tw, and is run as link/main.tw.
FILES = {
    "real/out/which": "real",
    "real/lib.tw": 'let which = "real"\nprint("imported")\n',
    "out/which": "decoy",
    "lib.tw": 'let which = "decoy"\n',
}
LINKS = {"link": "real/app", "real/app/deep": "../out", "real/app/dangling": "nowhere"}

# Each program, what it prints, and which of FILES it removes.
PROGRAMS = {
    "reading": (
        'print(read_file("../out/which"), read_file("deep/../out/which"))',
        "Ok(real) Ok(real)\n",
        [],
    ),
    "removing": ('print(remove_all("../out"))', "Ok(())\n", ["real/out/which"]),
    "renaming": ('print(rename("../out/which", "../moved"))', "Ok(())\n", ["real/out/which"]),
    "listing": ('print(list_dir(".."))', "Ok([app, lib.tw, out])\n", []),
    "saving": ('save(1, "../one"); print(path_exists("../../real/one"))', "true\n", []),
    "importing": (
        'import "../lib.tw"\nimport "deep/../lib.tw"\nprint(which)',
        "imported\nreal\n",
        [],
    ),
    "joining": (
        'print(path_join("deep", "..", "x"), path_normalize("plain/../deep/../../x"))\n'
        'print(path_base(resolve_path("..")), path_base(path_join(resolve_path("."), "..")))\n'
        'print(resolve_path("deep/m.tw", "../x"))',
        "deep/../x deep/../../x\nreal real\ndeep/../x\n",
        [],
    ),
    "a link to nothing": ('print(path_exists("dangling/../main.tw"))', "false\n", []),
    "removing a link": (
        'print(remove_dir("deep") == Ok(unit), remove_all("deep/"), path_exists("deep"))',
        "false Ok(()) false\n",
        [],
    ),
    "removing a folder with a link in it": ('print(remove_all("../app"))', "Ok(())\n", []),
}

FAILURES = [
    'import "absent/a.tw"',
    'load("absent/a")',
    'save(1, "absent/a")',
    'read_table("absent/a")',
    'write_frame({a: [1]}, "absent/a")',
    'plot([1], path = "absent/a")',
    'abort(read_file("absent/a"))',
    'abort(write_file("absent/a", ""))',
    'abort(load_value("absent/a"))',
    'abort(save_value(1, "absent/a"))',
    'abort(list_dir("absent/a"))',
    'abort(remove_dir("absent/a"))',
    'abort(rename("absent/a", "b"))',
]


def check_links(twill, source, printed, removed):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {**FILES, "real/app/main.tw": source}.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        for name, target in LINKS.items():
            Path(folder, name).symlink_to(target)
        done = suites.run([twill, "link/main.tw"], cwd=folder)
        gone = [name for name in FILES if not Path(folder, name).exists()]
    return None if (done.stdout, gone) == (printed, removed) else f"{done}, and {gone} are gone"


def check_full_path(twill, source):
    with tempfile.TemporaryDirectory() as top:
        folder = Path(top, "long" * 50, "long" * 50).resolve()
        folder.mkdir(parents=True)
        (folder / "main.tw").write_text(source)
        done = suites.run([twill, "main.tw"], cwd=folder)
    return None if done.returncode == 1 and f"{folder}/absent/a" in done.stderr else str(done)


def tests(build):
    for name, row in PROGRAMS.items():
        yield name, partial(check_links, build.twill, *row)
    for source in FAILURES:
        yield f"the full path in {source}", partial(check_full_path, build.twill, source)
