"""Put generated programs through the checker and through a run, and compare the verdicts.

No program that the checker refuses may run to its end, and it must refuse 98% of those that fail
and whose source and files determine every size. One in ten is from programs.py, and the
others are from data_programs.py, which is much the quicker.

    python3 -m check.generated_test ../build/twill 100000      (from tests/)
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from harness import suites

from check import data_programs, programs

BATCH = 500
ENTRY = (
    'print("began", {seed})\nif true {{ import "{seed}.tw" as program; print("ended", {seed}) }}\n'
)
LEAST_SHARE_CAUGHT = 0.98


def generate(seed):
    """Seeds go in pairs, since each generator hides nothing for an even one."""
    return (data_programs if seed // 2 % 10 else programs).generate(seed)


def output_of(command, folder, **options):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)
    if suites.crashed(done.returncode, done.stderr):
        raise RuntimeError(f"{command} crashed: {done.stderr[-2000:]}")
    return done.stdout + done.stderr


def judge_batch(twill, first_seed, count=BATCH):
    """For each seed: whether it is determined, is refused, and fails when run. One REPL runs them
    all, since it refuses nothing and outlives a failure."""
    with tempfile.TemporaryDirectory() as folder:
        data_programs.write_files(twill, folder)
        determined = {}
        for seed in range(first_seed, first_seed + count):
            source, determined[seed] = generate(seed)
            Path(folder, f"{seed}.tw").write_text(source)
        checked = output_of([twill, "check", "."], folder)
        refused = set(re.findall(r"^(\d+)\.tw:\d+:\d+: error:", checked, re.MULTILINE))
        entries = "".join(ENTRY.format(seed=seed) for seed in determined)
        ran = output_of([twill, "repl"], folder, input=entries)
        assert len(re.findall(r"began \d+\n", ran)) == count, ran[-2000:]
        ended = set(re.findall(r"ended (\d+)\n", ran))
        return [
            (seed, is_determined, str(seed) in refused, str(seed) not in ended)
            for seed, is_determined in determined.items()
        ]


def summary(verdicts):
    """A line of figures, and what is wrong or None."""
    count = Counter(verdict[1:] for verdict in verdicts)
    failing = sum(fails for *_, fails in verdicts)
    caught, missed = count[True, True, True], count[True, False, True]
    false_alarms = [seed for seed, _, refused, fails in verdicts if refused and not fails]
    figures = (
        f"{len(verdicts)} programs, {failing} fail when run, {len(false_alarms)} false alarms; "
        f"caught {caught} of {caught + missed} determined faults, "
        f"and {count[False, True, True]} of {failing - caught - missed} others"
    )
    if false_alarms:
        return figures, f"refused, but run to their end: seeds {false_alarms[:20]}"
    if not 0.3 < failing / len(verdicts) < 0.7:
        return figures, f"the programs are not about half faulty: {figures}"
    if caught < LEAST_SHARE_CAUGHT * (caught + missed):
        seeds = [seed for seed, *verdict in verdicts if verdict == [True, False, True]]
        return figures, f"{figures}; missed seeds {seeds[:20]}"
    return figures, None


def tests(build):
    twill = build.twill

    def try_some():
        return summary(judge_batch(twill, 0, 300))[1]

    yield "none that is refused runs to its end", try_some


def main():
    twill, count = os.path.abspath(sys.argv[1]), int(sys.argv[2])
    with ProcessPoolExecutor() as pool:
        batches = pool.map(partial(judge_batch, twill), range(0, count, BATCH))
        figures, fault = summary([verdict for batch in batches for verdict in batch])
    print(figures)
    return fault


if __name__ == "__main__":
    sys.exit(main())
