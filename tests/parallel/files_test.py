"""Items that read and write the same files give what `map` does, and readers do not wait."""

import ctypes
import os
import random
import select
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from harness import suites

# Many lead to the same file: `soft` and `hard` are links to `a`, and `via` is one to `d`.
PATHS = [*["a", "soft", "hard", "d/../a", "d/x", "via/x"] * 2, "b", "d", "e", "e/x", "."]
READS = [*['read_text_or({p}, "none")'] * 4, "path_exists({p})", "file_size({p})", "list_dir({p})"]
WRITES = [
    "write_file({p}, str(len(str(seen))))",
    'append_file({p}, "+")',
    "rename({p}, {q})",
    "remove_all({p})",
    "mkdir_all({p})",
]


def step(rng, folder, depth):
    roll = rng.random()
    if roll < 0.1:
        return "for k in range(20000) {}"
    if roll < 0.25:
        return "print(i, seen)"
    if roll < 0.35 and depth < 2:
        return f"push(seen, {call(rng, folder, depth + 1)})"
    p, q = (f'"{folder}/{rng.choice(PATHS)}"' for _ in range(2))
    return f"push(seen, {rng.choice(READS if roll < 0.75 else WRITES).format(p=p, q=q)})"


def call(rng, folder, depth=0):
    count = 3 if depth else 6
    steps = [
        f"if i % {period} == {rng.randrange(period)} {{ {step(rng, folder, depth)} }}"
        for period in rng.choices([1, 2, 3], k=count)
    ]
    return f"each(fn(i) {{ let seen = list(); {'; '.join(steps)}; seen }}, range({count}))"


def lay_out(folder):
    (folder / "d").mkdir(parents=True)
    (folder / "a").write_text("first")
    (folder / "d" / "x").write_text("second")
    (folder / "soft").symlink_to("a")
    (folder / "via").symlink_to("d")
    os.link(folder / "a", folder / "hard")


def outcome(command, each, seed, rounds, settle_seconds=0, **setting):
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as top:
        for number in range(rounds):
            lay_out(Path(top, str(number)))
        lines = [f"let each = {each}", *(f"print({call(rng, n)})" for n in range(rounds))]
        Path(top, "main.tw").write_text("\n".join(lines))
        time.sleep(settle_seconds)
        done = suites.run([*command, "main.tw"], cwd=top, env={**os.environ, **setting})
    return done.returncode, (done.stdout + done.stderr).replace(top, "")


def agrees_with_map(twill, seed, launcher=(), rounds=12, **setting):
    expected = outcome([twill], "map", seed, rounds)
    found = outcome([*launcher, twill], "pmap", seed, rounds, **setting)
    if expected[0] != 0:
        return expected[1]
    lines = zip(expected[1].splitlines(), found[1].splitlines(), strict=False)
    return None if found == expected else str(next((p for p in lines if p[0] != p[1]), found))


# Item 0 polls for the file `go`, which the test makes only once item 1 has read `data`.
OVERLAP = """
print(pmap(fn(i) {
  while i == 0 and not path_exists("go") {}
  let size = i * len(read_text_or(if i == 0 { "go" } else { "data" }, ""))
  LAST_STEP
  size
}, range(2)))
"""
IN_ACCESS = 1


def reads_before_its_turn(twill, last_step, launcher=(), **setting):
    libc = ctypes.CDLL(None)
    with tempfile.TemporaryDirectory() as top, open(libc.inotify_init(), "rb") as accesses:
        Path(top, "main.tw").write_text(OVERLAP.replace("LAST_STEP", last_step))
        Path(top, "data").write_text("four")
        libc.inotify_add_watch(accesses.fileno(), os.fsencode(Path(top, "data")), IN_ACCESS)
        command = [*launcher, twill, "run", "--no-check", "main.tw"]
        job = subprocess.Popen(
            command, cwd=top, env={**os.environ, **setting}, stdout=subprocess.PIPE, text=True
        )
        was_read = select.select([accesses], [], [], suites.TIME_LIMIT_S)[0]
        Path(top, "go").touch()
        out = job.communicate(timeout=suites.TIME_LIMIT_S)[0]
    return None if was_read and out == "[0, 4]\n" else f"item 1 waited, or they gave {out}"


# The thread that ran item 0 takes item 2, which never ends, before item 1 comes to its errand.
ENDLESS = """
pmap(fn(i) {
  let end = clock_now_ms() + 10 + 20 * i
  while i == 2 or clock_now_ms() < end {}
  if i == 1 { ERRAND }
}, range(3))
"""
ERRANDS = {"a write": 'save(i, "done.bin"); exit(7)', "an exit": "exit(7)"}


def acts_while_a_later_item_runs(twill, errand):
    with tempfile.TemporaryDirectory() as top:
        Path(top, "main.tw").write_text(ENDLESS.replace("ERRAND", errand))
        done = suites.run([twill, "main.tw"], cwd=top, env={**os.environ, "TWILL_THREADS": "2"})
    return None if done.returncode == 7 else f"{done.returncode} {done.stderr}"


LAST_STEPS = {"a reader": "", "an item that writes later": "save(size, str(i))"}
TWO_AT_ONCE = {"TWILL_THREADS": "2", "TWILL_COMPILE": "1"}  # `always` would idle the caller


def tests(build):
    agrees = partial(agrees_with_map, build.twill)
    yield "shared files on 2 threads", partial(agrees, 1, TWILL_THREADS="2")
    yield "shared files on workers", partial(agrees, 2, TWILL_THREADS="7", TWILL_COMPILE="always")
    # A file that is two seconds old is known by its stamp, and not by its digest.
    yield "shared files that are old", partial(agrees, 3, settle_seconds=2, TWILL_THREADS="7")
    for name, errand in ERRANDS.items():
        test = partial(acts_while_a_later_item_runs, build.twill, errand)
        yield f"{name} does not wait for later items", test
    for name, last_step in LAST_STEPS.items():
        test = partial(reads_before_its_turn, build.twill, last_step, **TWO_AT_ONCE)
        yield f"{name} does not wait to read", test
