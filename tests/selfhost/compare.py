#!/usr/bin/env python3
"""Puts programs through twill in C and twill in twill, and compares what they do.

docs/self-hosting.md says what is compared and what is left out.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from itertools import zip_longest
from pathlib import Path

import corpus
import readings
import sources

TIME_LIMIT_S = 300

# The share of these cases that must agree, of those that left_out.txt does not name.
FLOORS = {
    **dict.fromkeys(("syntax/", "value/", "vm/"), 1.0),
    **dict.fromkeys(("tensor/", "ops/", "transforms/", "check/", "formatter/"), 0.9),
    "handed_over/": 0.9,
    "handed over: ": 0.8,
}

MEMORY_COUNTER = re.compile(rb"\bmem_(?:allocs|bytes|live_bytes|tensors)\(")
READS_COUNTERS = "it reads the memory counters, which count the interpreter's own memory too"
LEAVES_OUT = re.compile(rb"twill in twill (leaves out .*)")
DIAGNOSTIC = re.compile(rb"^(\S+:\d+:\d+: (?:error|warning)|twill): .*", re.M)
NOTE = re.compile(rb"^  (?!in \S+(?:, \w+ at \S+)?$|raised at | *\d* \|).*\n", re.M)
WARNING = re.compile(rb"^\S+:\d+:\d+: warning\n(?:  .*\n)*", re.M)
FAILS_IN_HOST = re.compile(rb"^\S*builtins/define\.tw:\d+:\d+: error: (\w+): ", re.M)
APPROXIMATE = re.compile(rb"^approximate = .*", re.M)
HEX_FLOAT = re.compile(rb"-?0x[\da-f.]+p[+-]\d+")


class LeftOut(str):
    """The reason why a program is not compared."""


def outcome(command, trial, folder):
    """The status, the output and the errors of a command, in a folder that is made afresh."""
    shutil.rmtree(folder, ignore_errors=True)
    trial.lay_out(folder)
    done = subprocess.run(
        command,
        cwd=folder,
        input=trial.stdin,
        capture_output=True,
        timeout=TIME_LIMIT_S,
    )
    return done.returncode, done.stdout, done.stderr


def without_wording(errors, trial, status):
    """Standard error less what each implementation words for itself. Only the C checker goes
    beyond the base rules, so a program that runs may get more warnings from it."""
    if status == 2:
        return b""
    if first := DIAGNOSTIC.search(errors):
        diagnostics = DIAGNOSTIC.sub(rb"\1", errors[first.start() :])
        errors = errors[: first.start()] + NOTE.sub(b"", diagnostics)
    return errors if trial.words[0] == "check" else WARNING.sub(b"", errors)


def first_difference(what, in_c, in_twill):
    for ours, theirs in zip_longest(in_c.split(b"\n"), in_twill.split(b"\n"), fillvalue=b"(none)"):
        if ours != theirs:
            start = max(len(os.path.commonprefix([ours, theirs])) - 60, 0)
            shown = [line[start : start + 160] for line in (ours, theirs)]
            return f"{what} at {ours[:30]}\n  in C:     {shown[0]}\n  in twill: {shown[1]}"
    return None


def output_difference(in_c, in_twill):
    """The numbers of a dump's global `approximate` need only be close."""
    rough = [b"".join(APPROXIMATE.findall(output)) for output in (in_c, in_twill)]
    ours, theirs = ([float.fromhex(x.decode()) for x in HEX_FLOAT.findall(r)] for r in rough)
    allowed = corpus.TOLERANCE * max(map(abs, ours), default=0)
    for a, b in zip(ours, theirs):
        if abs(a - b) > allowed:
            return f"an approximate number is {a} in C and {b} in twill"
    exact = (
        APPROXIMATE.sub(lambda line: HEX_FLOAT.sub(b"x", line[0]), output)
        for output in (in_c, in_twill)
    )
    return first_difference("the output differs", *exact)


def compare_trial(twill, trial):
    with tempfile.TemporaryDirectory() as parent:
        in_twill = [twill, "run", "--no-check", sources.MAIN, *trial.words_in_twill()]
        status, output, errors = outcome(in_twill, trial, Path(parent, "case"))
        if lacking := LEAVES_OUT.search(errors):
            return LeftOut(f"it {lacking[1].decode()}")
        c_status, c_output, c_errors = outcome([twill, *trial.words], trial, Path(parent, "case"))
    if trial.must_succeed and c_status != 0:
        return f"it fails in C\n  {c_errors[:400]}"
    if trial.stands_for and c_status != 0:
        return compare_trial(twill, trial.stands_for)
    if status != c_status:
        return f"status {c_status} in C, {status} in twill\n  {(errors or c_errors)[:400]}"
    if difference := output_difference(c_output, output):
        return difference
    if raised := FAILS_IN_HOST.search(errors):
        # The host cannot place its failure in the program, so only the builtin is compared.
        same_builtin = re.search(rb": error: " + raised[1] + rb": ", c_errors)
        return None if same_builtin else f"only in twill does {raised[1].decode()} fail"
    return first_difference(
        "the errors differ",
        without_wording(c_errors, trial, status),
        without_wording(errors, trial, status),
    )


def compare(twill, name, trials, excuses):
    """None if the two agree, a LeftOut, or else how they differ."""
    for pattern, reason in excuses:
        if fnmatchcase(name, pattern):
            return LeftOut(reason)
    if MEMORY_COUNTER.search(trials[0].files.get("case.tw", b"")):
        return LeftOut(READS_COUNTERS)
    try:
        return next(filter(None, (compare_trial(twill, trial) for trial in trials)), None)
    except subprocess.TimeoutExpired:
        return f"it did not end in {TIME_LIMIT_S} s"


def read_excuses():
    """In left_out.txt a comment gives the reason for the patterns below it."""
    excuses, reason = [], ""
    for line in Path(__file__).with_name("left_out.txt").read_text().splitlines():
        if line.startswith("# "):
            reason = line[2:]
        elif line:
            excuses.append((line, reason))
    return excuses


def print_left_out(verdicts, verbose):
    by_reason = defaultdict(list)
    for name, verdict in verdicts.items():
        if isinstance(verdict, LeftOut):
            by_reason[verdict].append(name)
    for reason, names in sorted(by_reason.items()):
        print(f"{len(names):4} left out: {reason}")
        if verbose:
            print("".join(f"       {name}\n" for name in names), end="")


def coverage_faults(verdicts, excuses):
    for pattern, _ in excuses:
        if not any(fnmatchcase(name, pattern) for name in verdicts):
            yield f"left_out.txt: nothing is called {pattern}"
    reasons = {READS_COUNTERS, *(reason for _, reason in excuses)}
    verdicts = {name: verdict for name, verdict in verdicts.items() if verdict not in reasons}
    for prefix, floor in FLOORS.items():
        found = [verdict for name, verdict in verdicts.items() if name.startswith(prefix)]
        if floor == 1:
            found = [verdict for verdict in found if "leaves out" not in (verdict or "")]
        print(f"{prefix}: {found.count(None)} of {len(found)} agree")
        if not found or found.count(None) < floor * len(found):
            yield f"{prefix}: fewer than {floor:.0%} agree"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill", type=os.path.abspath, help="the C implementation")
    parser.add_argument("-k", default="", help="only the programs whose name matches this")
    parser.add_argument("-v", action="store_true", help="name each program that is left out")
    args = parser.parse_args()
    excuses = read_excuses()
    programs = {
        name: trials for name, trials in corpus.programs(args.twill) if re.search(args.k, name)
    }
    reads_all = re.search(args.k, readings.NAME)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        reading = pool.submit(readings.faults, args.twill) if reads_all else None
        results = pool.map(
            lambda name: compare(args.twill, name, programs[name], excuses), programs
        )
        verdicts = dict(zip(programs, results))
    if reading:
        verdicts[readings.NAME] = "\n  ".join(reading.result()) or None
    print_left_out(verdicts, args.v)
    faults = [f"{name}: {v}" for name, v in verdicts.items() if v and not isinstance(v, LeftOut)]
    if not args.k:
        faults += [*coverage_faults(verdicts, excuses), *sources.faults()]
    for fault in faults:
        print("FAIL", fault.encode(errors="replace").decode())
    print(f"{list(verdicts.values()).count(None)} agree, {len(faults)} failed")
    return 1 if faults or not verdicts else 0


if __name__ == "__main__":
    sys.exit(main())
