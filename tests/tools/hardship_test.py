"""twill when the system lets it down: little memory, a full disk, a closed pipe, a kill."""

import os
import signal
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from harness import suites

OLD = b"the old contents\n"

WRITERS = {
    "saved": 'save(ones(9000), "saved")',
    "a.npy": 'save(ones(9000), "a.npy")',
    "a.npz": 'save({w: ones(9000)}, "a.npz")',
    "a.safetensors": 'save({w: ones(9000)}, "a.safetensors")',
    "a.csv": 'write_frame({w: ones(9000)}, "a.csv")',
    "a.svg": 'plot(sin(linspace(0, 99, 999)), path = "a.svg")',
    "a.txt": 'match write_file("a.txt", format("{:9000}", 1)) { Err(why) => abort(why), _ => 0 }',
}

PRINTING_COMMANDS = [
    ["run", "short.tw"],
    ["run", "long.tw"],
    ["run", "exits.tw"],
    ["run", "--dump=canonical", "short.tw"],
    ["check", "short.tw"],
    ["fmt", "short.tw"],
    ["test", "a_test.tw"],
    ["help"],
    ["help", "sum"],
    ["version"],
    ["repl"],
]

PRINTING_PROGRAMS = {
    "short.tw": "print(1)\n",
    "long.tw": "while true { print(1) }\n",
    "exits.tw": "print(1)\nexit(0)\n",
    "a_test.tw": 'print("ok")\n',
}

HUNGRY_PROGRAMS = {
    "one tensor": "print(sum(cumsum(ones(4e8))))",
    "many tensors": "let all = list(); while true { push(all, cumsum(ones(5e5))) }",
    "small values": "let chain = None; while true { chain = Some([str(1), chain]) }",
    "a string": 'let s = "ab"; while true { s = s + s }',
    "a graph": "grad(fn(x) { while true { x = sin(x) * x } })(ones(3000))",
    "recursion": "fn deep(n) = 1 + deep(n + 1); deep(0)",
}


def fault_unless(done, *words):
    """None if the run ended with status 1 and a message that has one of the words."""
    is_told = done.returncode == 1 and any(word in done.stderr for word in words)
    if is_told and not suites.crashed(done.returncode, done.stderr):
        return None
    return f"{done.args}: status {done.returncode}: {done.stderr[-500:]}"


def check_hunger(twill, source):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "hungry.tw").write_text(source)
        done = suites.run_limited("-v 150000", [twill, "hungry.tw"], folder)
    return fault_unless(done, "out of memory", "out of stack")


def check_every_small_limit(twill):
    """From a limit under which nothing works to one under which everything does."""
    statuses = set()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.tw").write_text("let x = ones(300, 300); print(sum(exp(x - 1) @ x))")
        environment = {**os.environ, "TWILL_THREADS": "7"}
        for kibibytes in range(12000, 130000, 3000):
            done = suites.run_limited(f"-v {kibibytes}", [twill, "a.tw"], folder, env=environment)
            statuses.add(done.returncode)
            if done.stdout != "27000000\n" and (fault := fault_unless(done, "memory", "cannot")):
                return fault
    return None if statuses == {0, 1} else f"the statuses are only {statuses}"


def check_file_size_limit(twill, name, command, source):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(OLD)
        Path(folder, "writer.tw").write_text(source)
        before = {path: path.read_bytes() for path in Path(folder).iterdir()}
        done = suites.run_limited("-f 2", [twill, *command], folder)
        if before != {path: path.read_bytes() for path in Path(folder).iterdir()}:
            return f"the folder has changed: {done.stderr}"
    return fault_unless(done, name)


def check_full_device(twill, name, source):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).symlink_to("/dev/full")
        Path(folder, "writer.tw").write_text(source)
        return fault_unless(suites.run([twill, "writer.tw"], cwd=folder), "No space left")


def check_open_descriptor(twill, folder_of_descriptors):
    """A file that is handed over open may have no name to be replaced under."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile(dir=folder) as file:
        path = f"{folder_of_descriptors}/{file.fileno()}"
        source = f'write_file("{path}", "text,"); write_frame({{a: [1]}}, "{path}")'
        Path(folder, "writer.tw").write_text(source)
        done = suites.run([twill, "writer.tw"], cwd=folder, pass_fds=[file.fileno()])
        found = os.pread(file.fileno(), 99, 0), os.listdir(folder)
    return None if found == (b"text,a\n1\n", ["writer.tw"]) else f"{found} {done.stderr}"


def full_device():
    return os.open("/dev/full", os.O_WRONLY)


def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return writer


def check_lost_output(twill, open_output):
    with tempfile.TemporaryDirectory() as folder:
        for name, source in PRINTING_PROGRAMS.items():
            Path(folder, name).write_text(source)
        for command in PRINTING_COMMANDS:
            with os.fdopen(open_output(), "wb") as output:
                done = subprocess.run(
                    [twill, *command],
                    cwd=folder,
                    input="1\n",
                    stdout=output,
                    stderr=subprocess.PIPE,
                    text=True,
                    timeout=suites.TIME_LIMIT_S,
                )
            if fault := fault_unless(done, "standard output"):
                return fault
    return None


def check_kills(twill, name, value):
    """The program saves two values by turns, so nearly every kill lands inside a save."""
    saver = (
        f"let values = map(fn(x) = {value}, list(zeros(1e5), ones(2e5)))\n"
        f'save(values[0], "first-{name}"); save(values[1], "second-{name}")\n'
        f'save(values[0], "{name}"); write_err("ready")\n'
        f'while true {{ for v in values {{ save(v, "{name}") }} }}\n'
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "saver.tw").write_text(saver)
        for milliseconds in range(8):
            with subprocess.Popen([twill, "saver.tw"], cwd=folder, stderr=subprocess.PIPE) as run:
                said = run.stderr.read(len("ready"))
                time.sleep(milliseconds / 1000)
                run.kill()
            if said != b"ready" or run.returncode != -signal.SIGKILL:
                return f"it said {said} and ended with status {run.returncode}"
            whole = [Path(folder, f"{which}-{name}").read_bytes() for which in ("first", "second")]
            if Path(folder, name).read_bytes() not in whole:
                return f"a kill after {milliseconds} ms left neither file"
    return None


def tests(build):
    twill = build.twill
    if suites.starts_in_little_memory(twill):
        yield "every small limit on memory", partial(check_every_small_limit, twill)
        for name, source in HUNGRY_PROGRAMS.items():
            yield f"no memory for {name}", partial(check_hunger, twill, source)
    for name, source in WRITERS.items():
        too_large = partial(check_file_size_limit, twill, name, ["writer.tw"], source)
        yield f"no room for {name}", too_large
        yield f"{name} on a full device", partial(check_full_device, twill, name, source)
    formatting = ("writer.tw", ["fmt", "-w", "writer.tw"], "print( 1 )\n" * 999)
    yield "no room for fmt", partial(check_file_size_limit, twill, *formatting)
    for folder in ("/dev/fd", "/proc/self/fd"):
        yield f"writing to {folder}", partial(check_open_descriptor, twill, folder)
    for output in (full_device, closed_pipe):
        yield f"output to a {output.__name__}", partial(check_lost_output, twill, output)
    for name, value in (("saved", "x"), ("a.npy", "x"), ("a.safetensors", "{w: x}")):
        yield f"killed while saving {name}", partial(check_kills, twill, name, value)
