#!/usr/bin/env python3
"""Run files of cases against a twill binary. README.md gives the format."""

from __future__ import annotations

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
SECTION = re.compile(r"--- (stdout|stdin|error|exit|file)(?: (.*))?$")
NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)")


@dataclass
class Case:
    origin: Path
    header: str
    program: list[str] = field(default_factory=list)
    sections: list[tuple[str, str, list[str]]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.origin.parent.name}/{self.origin.stem}: {self.options[0]}"

    @property
    def environment(self) -> dict[str, str]:
        return {"TWILL_COMPILE": "0"} if "interpreted" in self.options else {}

    @property
    def options(self) -> list[str]:
        return [part.strip() for part in self.header.split("|")]

    @property
    def arguments(self) -> list[str]:
        given = [option for option in self.options[1:] if option not in ("exact", "interpreted")]
        words = shlex.split(given[0]) if given else ["run"]
        return words if "case.tw" in words else [words[0], "case.tw", *words[1:]]

    def section(self, kind: str) -> tuple[str, list[str]] | None:
        return next(((arg, body) for k, arg, body in self.sections if k == kind), None)


def text(lines: list[str]) -> str:
    joined = "\n".join(lines).rstrip("\n")
    return joined + "\n" if joined else ""


def parse(path: Path) -> tuple[list[str], list[Case]]:
    preamble: list[str] = []
    cases: list[Case] = []
    body = preamble
    for line in path.read_bytes().decode(errors="surrogateescape").split("\n"):
        if line.startswith("=== "):
            cases.append(Case(path, line[4:]))
            body = cases[-1].program
        elif cases and (match := SECTION.match(line)):
            body = []
            cases[-1].sections.append((match[1], match[2] or "", body))
        else:
            body.append(line)
    return preamble, cases


def every_case() -> list[Case]:
    return [case for path in sorted(TESTS.glob("*/*.cases")) for case in parse(path)[1]]


def execute(twill: str, case: Case, time_limit_s: int = 30) -> tuple[int, str, str]:
    def encode(lines: list[str]) -> bytes:
        return text(lines).encode(errors="surrogateescape")

    with tempfile.TemporaryDirectory() as folder:
        files = [(arg, body) for kind, arg, body in case.sections if kind == "file"]
        for name, body in [("case.tw", case.program), *files]:
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(encode(body))
        Path(folder, "data").symlink_to(TESTS / "data")
        stdin = case.section("stdin")
        try:
            done = subprocess.run(
                [twill, *case.arguments],
                cwd=folder,
                input=encode(stdin[1] if stdin else []),
                capture_output=True,
                timeout=time_limit_s,
                env={**os.environ, "NO_COLOR": "1", **case.environment},
            )
        except subprocess.TimeoutExpired:
            return -1, "", f"no answer in {time_limit_s} s"
    out, err = (s.decode(errors="surrogateescape") for s in (done.stdout, done.stderr))
    return done.returncode, out, err


def same_number(want: str, got: str) -> bool:
    """A number with five or more decimals may differ in the sixth, or if it is large or has an
    exponent, in about its sixth digit."""
    if not re.search(r"\.\d{5}", f"{want} {got}") or ("e" in want) != ("e" in got):
        return want == got
    scale = abs(float(want)) if "e" in want else max(abs(float(want)), 1)
    return abs(float(want) - float(got)) <= 1.5e-6 * scale


def same_line(want: str, got: str) -> bool:
    """Equal, but for rounding in the last places of numbers printed with many digits."""
    wants, gots = NUMBER.split(want), NUMBER.split(got)
    return len(wants) == len(gots) and all(
        w == g or (index % 2 == 1 and same_number(w, g))  # text and numbers alternate
        for index, (w, g) in enumerate(zip(wants, gots))
    )


def judge(case: Case, status: int, out: str, err: str) -> str | None:
    """Say what is wrong with a result, or None."""
    error, exit_, stdout = (case.section(kind) for kind in ("error", "exit", "stdout"))
    want_status = int(exit_[0]) if exit_ else 1 if error else 0
    if status != want_status:
        return f"exit status {status}, expected {want_status}: {err.strip()[:300]}"
    if error:
        if error[0] and not re.search(re.escape(error[0]) + r"(?!\d)", err):
            return f"the error is not placed at {error[0]}: {err.strip()[:300]}"
        # Quoted source lines would satisfy any fragment, so they do not count.
        message = "\n".join(ln for ln in err.split("\n") if not re.match(r"\s*\d+\s*\|", ln))
        for fragment in filter(None, error[1]):
            if fragment not in message:
                return f"the error does not mention {fragment!r}: {err.strip()[:300]}"
    if case.arguments[0] == "check":
        return None
    wants, gots = text(stdout[1] if stdout else []).split("\n"), text([out]).split("\n")
    for want, got in zip(wants, gots):
        if want != got and ("exact" in case.options or not same_line(want, got)):
            return f"printed {got[:200]!r}, expected {want[:200]!r}"
    if len(wants) != len(gots):
        return f"printed {len(gots) - 1} lines, expected {len(wants) - 1}"
    return None


def record(twill: str, path: Path, wanted: str) -> None:
    """Give each chosen case that has no expected stdout what `twill` prints."""
    preamble, cases = parse(path)
    chunks = [text(preamble)] if text(preamble) else []
    for case in cases:
        out = text(stdout[1]) if (stdout := case.section("stdout")) else ""
        if not out and wanted in case.name and case.arguments[0] != "check":
            out = execute(twill, case)[1]
        inputs = [s for s in case.sections if s[0] in ("file", "stdin")]
        verdicts = [s for s in case.sections if s[0] in ("error", "exit")]
        chunk = f"=== {case.header}\n{text(case.program)}"
        for kind, arg, body in inputs + ([("stdout", "", [out])] if out else []) + verdicts:
            chunk += f"--- {kind} {arg}".rstrip() + f"\n{text(body)}"
        chunks.append(chunk)
    path.write_bytes("\n".join(chunks).encode(errors="surrogateescape"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill", help="the binary to test")
    parser.add_argument("paths", nargs="*", type=Path, default=[TESTS])
    parser.add_argument("-k", default="", help="only the cases whose name contains this")
    parser.add_argument("--record", action="store_true", help=record.__doc__)
    args = parser.parse_args()
    twill = os.path.abspath(args.twill)
    files = [f for p in args.paths for f in (sorted(p.rglob("*.cases")) if p.is_dir() else [p])]
    if args.record:
        for path in files:
            record(twill, path, args.k)
    cases = [case for path in files for case in parse(path)[1] if args.k in case.name]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults = list(pool.map(lambda case: judge(case, *execute(twill, case)), cases))
    for case, fault in zip(cases, faults):
        if fault:
            print(f"FAIL {case.name}\n  {fault}".encode(errors="replace").decode())
    failed = sum(fault is not None for fault in faults)
    print(f"{len(cases) - failed} passed, {failed} failed")
    return 1 if failed or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
