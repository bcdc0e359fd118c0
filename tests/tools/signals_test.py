"""Output that goes to a file or a pipe, while the program is busy and when it is told to end."""

import os
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from harness.pseudo_terminal import PATIENCE_S

# Making a folder writes nothing out, and tells the test how far the program has come.
BUSY = 'print("first")\nlet _ = mkdir_all("printed")\nwhile true {}\n'
COUNTING = 'let _ = mkdir_all("printed")\nfor i in range(1e15) { print("line", i) }\n'


def wait_until(holds):
    deadline = time.monotonic() + PATIENCE_S
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.005)
    return holds()


@contextmanager
def running(command, source, stdout=None):
    """Gives the process once it has made its folder, and the file that its output goes to."""
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "out"), "w") as file:
        Path(folder, "main.tw").write_text(source)
        with open(Path(folder, "main.tw")) as stdin:
            run = subprocess.Popen(
                command, cwd=folder, stdin=stdin, stdout=stdout or file, stderr=subprocess.PIPE
            )
        try:
            wait_until(Path(folder, "printed").exists)
            yield run, Path(file.name)
        finally:
            run.kill()
            run.communicate()


def check_output_arrives(twill):
    with running([twill, "main.tw"], BUSY) as (_, out):
        return None if wait_until(lambda: out.read_text() == "first\n") else "nothing was written"


def check_ending(command, number):
    with running(command, BUSY) as (run, out):
        run.send_signal(number)
        run.send_signal(number)
        found = run.wait(PATIENCE_S), "first\n" in out.read_text()
    return None if found == (-number, True) else str(found)


def check_whole_lines(twill):
    with running([twill, "main.tw"], COUNTING) as (run, out):
        wait_until(lambda: out.stat().st_size > 10000)
        run.terminate()
        status, text = run.wait(PATIENCE_S), out.read_text()
    wanted = "".join(f"line {i}\n" for i in range(text.count("\n")))
    return None if (status, text) == (-signal.SIGTERM, wanted) else f"{status} {text[-50:]!r}"


def check_stalled_reader(twill):
    reader, writer = os.pipe()
    with open(reader, "rb") as pipe, open(writer, "wb") as output:
        source = 'let _ = mkdir_all("printed")\nprint(format("{:1000000}", 1))\nwhile true {}\n'
        with running([twill, "main.tw"], source, output) as (run, _):
            pipe.read(1)
            run.terminate()
            status = run.wait(PATIENCE_S)
    return None if status == -signal.SIGTERM else f"status {status}"


def check_nohup(twill):
    with running(["sh", "-c", 'trap "" HUP; exec "$0" main.tw', twill], BUSY) as (run, _):
        run.send_signal(signal.SIGHUP)
        run.terminate()
        status = run.wait(PATIENCE_S)
    return None if status == -signal.SIGTERM else f"status {status}"


def check_full_disk(twill):
    with open("/dev/full", "w") as full, running([twill, "main.tw"], BUSY, full) as (run, _):
        found = run.wait(PATIENCE_S), run.stderr.read()
    return None if found[0] == 1 and b"standard output" in found[1] else str(found)


def tests(build):
    twill = build.twill
    yield "output arrives while the program is busy", partial(check_output_arrives, twill)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            yield f"{number.name} in a program", partial(check_ending, [twill, "main.tw"], number)
            yield f"{number.name} in the REPL", partial(check_ending, [twill, "repl"], number)
    yield "the output ends with a whole line", partial(check_whole_lines, twill)
    yield "a stalled reader does not keep it alive", partial(check_stalled_reader, twill)
    yield "an ignored signal stays ignored", partial(check_nohup, twill)
    yield "a flush that fails is an error", partial(check_full_disk, twill)
