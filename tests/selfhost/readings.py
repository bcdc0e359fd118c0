"""Compares the two formatters, and the two checkers, over every program in the repository.

All the programs lie in one folder, so that each implementation starts once for each command.
"""

import re
import runpy
import shutil
import subprocess
import tempfile
from pathlib import Path

from sources import MAIN, ROOT

NAME = "every file"
SOURCE_FOLDERS = ("bench", "examples", "selfhost", "std", "tests", "tools")
ERROR = re.compile(r"^(\S+\.tw):\d+:\d+: error", re.M)
PASSED_OR_WARNED = re.compile(r"^(\S+\.tw)(?:: no shape problems found|:\d+:\d+: warning)", re.M)


def lay_out_cases(folder):
    """Writes each case's files in a folder of its own. Gives the cases by their program's path."""
    runner = runpy.run_path(str(ROOT / "tests" / "harness" / "cases.py"))
    cases = {}
    for path in sorted((ROOT / "tests").rglob("*.cases")):
        for case in runner["parse"](path)[1]:
            files = {name: body for kind, name, body in case.sections if kind == "file"}
            for name, lines in {"case.tw": case.program, **files}.items():
                written = folder / "cases" / str(len(cases)) / name
                written.parent.mkdir(parents=True, exist_ok=True)
                written.write_bytes(runner["text"](lines).encode(errors="surrogateescape"))
            cases[f"cases/{len(cases)}/case.tw"] = case
    return cases


def lay_out(folder):
    for name in SOURCE_FOLDERS:
        for path in (ROOT / name).rglob("*.tw"):
            copy = folder / path.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
    return lay_out_cases(folder)


def printed(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    return done.stdout + done.stderr


def check_faults(commands, folder, paths, cases):
    """The C checker goes deeper, so it may refuse more, but only a program that fails."""
    in_c, in_twill = (printed([*command, "check", *paths], folder) for command in commands)
    passed_in_c, passed_in_twill = (
        set(PASSED_OR_WARNED.findall(text)) - set(ERROR.findall(text)) for text in (in_c, in_twill)
    )
    for path in sorted(set(paths) - passed_in_twill - set(ERROR.findall(in_twill))):
        yield path, "the twill checker gives no verdict"
    for path in sorted(passed_in_c - passed_in_twill):
        yield path, "only the twill checker refuses it"
    for path in sorted(passed_in_twill - passed_in_c):
        # A file that lies beside a case need not stand alone.
        may_fail = cases[path].section("error") if path in cases else path.startswith("cases/")
        if not may_fail:
            yield path, "only the C checker refuses it, and it is not known to fail"


def format_faults(commands, folders, paths):
    for command, folder in zip(commands, folders):
        printed([*command, "fmt", "--write", *paths], folder)
    for path in paths:
        in_c, in_twill = ((folder / path).read_bytes() for folder in folders)
        if in_c != in_twill:
            yield path, "the formatters differ"


def faults(twill):
    commands = [[twill], [twill, "run", "--no-check", MAIN]]
    with tempfile.TemporaryDirectory() as parent:
        folders = [Path(parent, "c"), Path(parent, "twill")]
        cases = lay_out(folders[0])
        shutil.copytree(*folders)
        paths = sorted(str(path.relative_to(folders[0])) for path in folders[0].rglob("*.tw"))
        paths = [path for path in paths if (folders[0] / path).is_file()]
        found = [
            *check_faults(commands, folders[0], paths, cases),
            *format_faults(commands, folders, paths),
        ]
    alike = len(paths) - len(dict(found))
    print(f"{NAME}: {alike} of {len(paths)} are formatted and judged alike")
    return [f"{cases[path].name if path in cases else path}: {why}" for path, why in found]
