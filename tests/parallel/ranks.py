"""twill under Open MPI and MPICH, which must both be installed. `make test` leaves this out.

PYTHONPATH=tests python3 -m parallel.ranks build/twill [TEXT]

TEXT picks tests by name. The variable MPIRUN names one other launcher to use in their place.
"""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

from harness import cases, suites
from parallel.files_test import LAST_STEPS, agrees_with_map, reads_before_its_turn
from parallel.settings_test import every_case

LAUNCHERS = {"Open MPI": ["mpirun.openmpi", "--oversubscribe"], "MPICH": ["mpirun.mpich"]}
ENVIRONMENT = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",  # with the next, this spares a second's search for networks
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}
TRAINING = [
    str(suites.ROOT / "examples" / "gpt_parallel.tw"),
    *"--steps 12 --every 2 --parts 6 --windows 1 --context 8 --dim 8 --depth 1".split(),
]

# Each launch takes a while, so only these of the folder's cases are run on three ranks.
CASES_ON_RANKS = (
    "every kind of value",
    "functions go in",
    "a result keeps its sharing",
    "each item of each call",
    "output comes in",
    "files are written",
    "an item reads what earlier",
    "items may share a cache",
    "a failure that comes of reading",
    "a failure that comes of an earlier",
    "an item may import",
    "exit in an item",
    "pmap_sum adds along",
    "it adds trees",
    "the first result with another shape",
    "an overflow",
    "the lowest failure",
    "a failure inside std",
)


def start(command, folder):
    return subprocess.Popen(
        command,
        cwd=folder,
        env=ENVIRONMENT,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(job, stdin=""):
    """A launcher that is asked to stop ends its ranks, which one that is killed would not."""
    try:
        out, err = job.communicate(stdin, timeout=30)
    except subprocess.TimeoutExpired:
        job.terminate()
        raise
    return job.returncode, out, err


def run_in_folders(launcher, twill, folders, stdin=""):
    """One rank for each dict of files, in a folder of its own, on main.tw. A file `twill` is the
    binary, and `words` holds arguments. Gives the outcome, and the files of each folder."""
    with tempfile.TemporaryDirectory() as top:
        command = list(launcher)
        for rank, files in enumerate(folders):
            folder = Path(top, str(rank))
            folder.mkdir()
            for name, contents in files.items():
                (folder / name).write_bytes(contents.encode(errors="surrogateescape"))
                (folder / name).chmod(0o755)
            binary = str(folder / "twill") if "twill" in files else twill
            command += [":"] * (rank > 0) + ["-n", "1", "-wdir", str(folder), binary, "main.tw"]
            command += files.get("words", "").split()
        outcome = finish(start(command, top), stdin)
        return *outcome, [sorted(os.listdir(Path(top, str(r)))) for r in range(len(folders))]


# One digest


@cache
def digest_alone(twill):
    return suites.run([twill, *TRAINING], env={**os.environ, "TWILL_THREADS": "1"}).stdout


def same_training(twill, out):
    return None if out == digest_alone(twill) and "digest" in out else out


def trains_on_threads(twill, threads):
    done = suites.run([twill, *TRAINING], env={**os.environ, "TWILL_THREADS": str(threads)})
    return same_training(twill, done.stdout + done.stderr)


def trains_on_ranks(launcher, twill, ranks):
    _, out, err = finish(start([*launcher, "-n", str(ranks), twill, *TRAINING], None))
    return same_training(twill, out + err)


def descendants(pid):
    paths = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in paths for child in path.read_text().split()]
    return [each for child in children for each in [child, *descendants(child)]]


def ranks_of(job, twill):
    return [pid for pid in descendants(job.pid) if os.path.samefile(f"/proc/{pid}/exe", twill)]


def resumes_after_a_kill(launcher, twill):
    words = [*TRAINING, "--steps", "120", "--checkpoint", "run.bin"]
    with tempfile.TemporaryDirectory() as folder:
        job = start([*launcher, "-n", "3", twill, *words], folder)
        while job.poll() is None and not Path(folder, "run.bin").exists():
            time.sleep(0.002)
        os.kill(ranks_of(job, twill)[-1], signal.SIGKILL)
        status, out, _ = finish(job)
        if status == 0 or "digest" in out:
            return f"the job outlived its rank, with status {status}"
        _, resumed, err = finish(start([*launcher, "-n", "2", twill, *words], folder))
    whole = suites.run([twill, *words[:-2]]).stdout.splitlines()
    first, *rest = resumed.splitlines() or [""]
    agrees = first.startswith("resumed") and len(rest) > 1 and rest == whole[-len(rest) :]
    return None if agrees else resumed + err


def passes_case(launcher, twill, case):
    files = {name: cases.text(body) for kind, name, body in case.sections if kind == "file"}
    stdin = case.section("stdin")
    with tempfile.TemporaryDirectory() as folder:
        for name, contents in {"case.tw": cases.text(case.program), **files}.items():
            Path(folder, name).write_text(contents)
        job = start([*launcher, "-n", "3", twill, *case.arguments], folder)
        status, out, err = finish(job, cases.text(stdin[1] if stdin else []))
    if err.count(": error: ") > 1:
        return f"more than one message: {err}"
    return cases.judge(case, status, out, err)


# The world outside

OUTSIDE = """
let (line, now) = list(read_line(), mono_ns())
let rank = list(env("OMPI_COMM_WORLD_RANK"), env("PMI_RANK"))
append_file("log.txt", "once")
save(rand(3), "saved.bin")
let seen = list(line, now, rank, read_file("/dev/stdin"), read_file("log.txt"), load("saved.bin"))
let copies = pmap(fn(i) = str(seen), range(3))
print(copies == list(str(seen), str(seen), str(seen)), seen[0], seen[3], seen[4])
print(pmap(fn(i) = list(read_file("log.txt"), path_exists("saved.bin")), range(3))[2])
write_err("warned\\n")
"""


def only_the_first_rank_acts(launcher, twill):
    folders = [{"main.tw": OUTSIDE}] * 3
    status, out, err, files = run_in_folders(launcher, twill, folders, "one\ntwo")
    expected = (0, "true Some(one) Ok(two) Ok(once)\n[Ok(once), true]\n", "warned\n")
    expected_files = [["log.txt", "main.tw", "saved.bin"], ["main.tw"], ["main.tw"]]
    return None if (status, out, err) == expected and files == expected_files else out + err


# Each rank starts with old copies of the files, on a disk of its own.
REWRITTEN = """
fn read_by_last(path) = pmap(fn(i) = if i == 2 { read_text_or(path, "none") }, range(3))[2]
assert(write_file("a.txt", "new"))
assert(remove_file("b.txt"))
print(read_by_last("./a.txt"), read_by_last("b.txt"), read_text_or("b.txt", "none"))
print(pmap(fn(i) { let seen = read_file("c.txt"); append_file("c.txt", "+")?; seen }, range(3)))
print(read_by_last("c.txt"))
"""


def old_copies_are_not_read(launcher, twill):
    files = {"main.tw": REWRITTEN, "a.txt": "old", "b.txt": "old", "c.txt": "old"}
    status, out, err, _ = run_in_folders(launcher, twill, [files] * 3)
    expected = "new none none\n[Ok(old), Ok(old+), Ok(old++)]\nold+++\n"
    return None if (status, out) == (0, expected) else out + err


def command_is_refused(launcher, twill, words):
    program = 'append_file("log.txt",   "once")'
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a_test.tw").write_text(program)
        status, out, err = finish(start([*launcher, "-n", "2", twill, *words.split()], folder))
        files = {path.name: path.read_text() for path in Path(folder).iterdir()}
    is_right = status == 2 and not out and err.count("without the launcher") == 1
    return None if is_right and files == {"a_test.tw": program} else f"{status} {out}{err}"


def is_refused(launcher, twill, own, other, *fragments):
    """The job fails with one message of twill's, and prints no result."""
    status, out, err, _ = run_in_folders(launcher, twill, [own, own, {**own, **other}])
    messages = re.findall(r"^(?:twill: (?!rank \d has failed)|\S+: error: ).*", err, re.MULTILINE)
    is_right = status != 0 and not out and len(messages) == 1
    return None if is_right and all(part in err for part in fragments) else f"{status} {out}{err}"


def refusals(twill):
    total = "print(pmap_sum(fn(i) = i * n, range(6)))"
    plain = {"main.tw": f"let n = 1\n{total}"}
    read = 'len(read_text_or("data.txt", ""))'
    data = {"main.tw": f"let n = {read}\n{total}", "data.txt": "ab"}
    in_item = {**data, "main.tw": f"print(pmap_sum(fn(i) = {read}, range(6)))"}
    asks = {**data, "main.tw": in_item["main.tw"].replace(read, f'file_size("x") + {read}')}
    imports = {"main.tw": f'import "n.tw"\n{total}', "n.tw": "let n = 1"}
    loads = {"main.tw": f'let n = sum(read_csv("n.csv"))\n{total}', "n.csv": "1"}
    binary = Path(twill).read_bytes().decode(errors="surrogateescape")
    return {
        "another binary": (plain, {"twill": binary + "\0"}, "rank 2", "version"),
        "another program": (plain, {"main.tw": f"let n = 2\n{total}"}, "rank 2", "program"),
        "other arguments": (plain, {"words": "x"}, "rank 2", "arguments"),
        "another import": (imports, {"n.tw": "let n = 2"}, "rank 2", "imported"),
        "other data": (data, {"data.txt": "abc"}, "rank 2", "data.txt"),
        "other data in an item": (in_item, {"data.txt": "abc"}, "rank 2", "data.txt"),
        "other data after a question": (asks, {"data.txt": "abc"}, "rank 2", "data.txt"),
        "a failure on one rank": (loads, {"n.csv": "1\n2,x"}, "rank 2", "n.csv"),
        "a failure on one rank, while rank 0 is busy": (
            {**imports, "main.tw": 'import "n.tw"\nwhile true {}'},
            {"n.tw": 'abort(format("bad {}", rand()))'},
            "rank 2",
            "bad",
        ),
        "a failure on every rank": ({"main.tw": "abort(str(rand() < 2))"}, {}, "main.tw:1", "true"),
        "an error of the checker's": ({"main.tw": "print(ones(2) + ones(3))"}, {}, "main.tw:1"),
    }


def sends_twice_the_gradient(launcher, twill):
    """Open MPI counts the bytes from each rank to each other."""
    steps, size = 10, 8 * 100_000
    program = f"for step in range({steps}) {{ pmap_sum(fn(i) = randn({size // 8}), range(8)) }}"
    settings = {"pml": "ob1,monitoring", "pml_monitoring_enable": 1}
    settings |= {"pml_monitoring_enable_output": 3, "pml_monitoring_filename": "sent"}
    flags = [word for name, value in settings.items() for word in ("--mca", name, str(value))]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.tw").write_text(program)
        finish(start([*launcher, *flags, "-n", "4", twill, "main.tw"], folder))
        reports = [path.read_text() for path in Path(folder).glob("sent.*")]
    counts = [re.findall(r"^E\t\d+\t\d+\t(\d+) bytes", report, re.MULTILINE) for report in reports]
    ratios = [sum(map(int, sent)) / (steps * size) for sent in counts]
    return None if len(ratios) == 4 and all(1.5 <= r < 1.51 for r in ratios) else str(ratios)


def tests_under(launcher, twill):
    for ranks in (1, 2, 3, 5):
        yield f"training on {ranks} ranks", partial(trains_on_ranks, launcher, twill, ranks)
    yield "a killed run resumes", partial(resumes_after_a_kill, launcher, twill)
    yield "only rank 0 acts", partial(only_the_first_rank_acts, launcher, twill)
    yield "old copies are not read", partial(old_copies_are_not_read, launcher, twill)
    three, two = [*launcher, "-n", "3"], [*launcher, "-n", "2"]
    setting = {**ENVIRONMENT, "TWILL_THREADS": "2"}
    yield "shared files", partial(agrees_with_map, twill, 4, three, **setting)
    for name, step in LAST_STEPS.items():
        test = partial(reads_before_its_turn, twill, step, two, **ENVIRONMENT)
        yield f"{name} does not wait to read", test
    for words in ("test", "fmt --write a_test.tw", "check a_test.tw", ""):
        yield f"`twill {words}` is refused", partial(command_is_refused, launcher, twill, words)
    for name, arguments in refusals(twill).items():
        yield name, partial(is_refused, launcher, twill, *arguments)
    for opening in CASES_ON_RANKS:
        (case,) = (case for case in every_case() if case.header.startswith(opening))
        yield case.options[0], partial(passes_case, launcher, twill, case)
    if launcher == LAUNCHERS["Open MPI"]:
        yield "traffic", partial(sends_twice_the_gradient, launcher, twill)


def main(twill, wanted=""):
    other = os.environ.get("MPIRUN")
    launchers = {other: shlex.split(other)} if other else LAUNCHERS
    tests = [(f"training on {n} threads", partial(trains_on_threads, twill, n)) for n in (2, 7)]
    for library, launcher in launchers.items():
        if not shutil.which(launcher[0]):
            sys.exit(f"{launcher[0]} is not installed")
        tests += [(f"{library}: {name}", test) for name, test in tests_under(launcher, twill)]
    return suites.run_and_report([(name, test) for name, test in tests if wanted in name])


if __name__ == "__main__":
    sys.exit(main(os.path.abspath(sys.argv[1]), *sys.argv[2:]))
