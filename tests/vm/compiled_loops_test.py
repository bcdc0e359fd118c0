"""Generated programs give the same output, errors and status however their loops are compiled.

python3 -m vm.compiled_loops_test ../build/twill 10000 [FIRST_SEED]     (from tests/)
"""

import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from harness import suites

from vm import followed_programs, loop_programs

BATCH = 20


def run(twill, source, mode):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test.tw").write_text(source)
        environment = {**os.environ, "TWILL_COMPILE": mode}
        done = suites.run([twill, "run", "--no-check", "test.tw"], cwd=folder, env=environment)
        return done.returncode, done.stdout, done.stderr


def judge(twill, seed):
    """Whether the program fails, and what is wrong."""
    source = (followed_programs if seed % 4 == 3 else loop_programs).program(seed)
    wanted = run(twill, source, "0")
    if suites.crashed(wanted[0], wanted[2]):
        return True, f"seed {seed} crashes: {wanted[2][-500:]}"
    for mode in ("1", "always"):
        if (got := run(twill, source, mode)) != wanted:
            return True, f"seed {seed} differs under TWILL_COMPILE={mode}: {got[0]} {got[2][-300:]}"
    return wanted[0] != 0, None


def try_batch(twill, first_seed):
    verdicts = [judge(twill, seed) for seed in range(first_seed, first_seed + BATCH)]
    if sum(fails for fails, _ in verdicts) > 0.75 * BATCH:
        return "too many of the programs fail"
    return "\n".join(fault for _, fault in verdicts if fault) or None


def tests(build):
    for first_seed in range(0, 2 * BATCH if build.is_slow else 6 * BATCH, BATCH):
        yield f"generated programs from {first_seed}", partial(try_batch, build.twill, first_seed)


def main():
    twill, count = os.path.abspath(sys.argv[1]), int(sys.argv[2])
    first = int(sys.argv[3]) if len(sys.argv) > 3 else 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(partial(judge, twill), range(first, first + count)))
    print(f"{count} programs, of which {sum(fails for fails, _ in verdicts)} fail when run")
    return "\n".join(fault for _, fault in verdicts if fault) or None


if __name__ == "__main__":
    sys.exit(main())
