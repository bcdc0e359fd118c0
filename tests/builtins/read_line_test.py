"""read_line, on a pipe and on a file, and beside the others that read standard input."""

import os
import select
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from harness import suites

LINES = """
while true {
  match read_line() { Some(line) => write_out("<" + line + ">"), None => break }
}
print(read_line())
"""
BLOCK = 8192  # a line is gathered in parts of this size

# A program, its input and its output.
RUNS = {
    "endings": (LINES, b"a\r\n\n\r\nb\rc\r\r\n\0d\r", b"<a><><><b\rc\r><\0d\r>None\n"),
    "no input": (LINES, b"", b"None\n"),
    "long lines": (
        LINES,
        b"".join(b"x" * n + b"\r\n" for n in range(BLOCK - 3, BLOCK + 2)) + b"y" * BLOCK,
        b"".join(b"<" + b"x" * n + b">" for n in range(BLOCK - 3, BLOCK + 2))
        + (b"<" + b"y" * BLOCK + b">None\n"),
    ),
    "then the rest": (
        'print(read_line(), len(read_text_or("/dev/stdin", "")), read_line())',
        b"a\n" + b"b\n" * 10**6,
        b"Some(a) 2000000 None\n",
    ),
    "then a table": (
        'print(read_line(), sum(read_frame("/dev/fd/0").x), read_line())',
        b"a title, of sorts\nx,y\n" + b"1,2\n" * 300000,
        b"Some(a title, of sorts) 300000 None\n",
    ),
}


def check_run(twill, source, typed, expected):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.tw").write_text(source)
        Path(folder, "typed").write_bytes(typed)
        for command in ('cat typed | "$0" a.tw', '"$0" a.tw < typed'):
            done = subprocess.run(["sh", "-c", command, twill], cwd=folder, capture_output=True)
            if done.stdout != expected:
                return f"{command}: {done.stdout[:200]!r} {done.stderr[:400]!r}"
    return None


def check_parts(twill):
    source = 'print(read_line(), read_file_at("/dev/stdin", 0, 2), read_line())'
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.tw").write_text(source)
        done = suites.run([twill, "a.tw"], cwd=folder, input="a\nbcd\n")
    return None if done.stdout == "Some(a) Ok(bc) Some(d)\n" else done.stdout + done.stderr


def check_repl(twill):
    done = suites.run([twill, "repl"], input='let a = read_line()\nnot code\nprint(a, "!")\n')
    return None if "Some(not code) !" in done.stdout else done.stdout + done.stderr


def check_prompt(twill):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.tw").write_text('write_out("name? "); print(read_line())')
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([twill, "a.tw"], cwd=folder, **pipes) as child:
            is_ready = select.select([child.stdout], [], [], suites.TIME_LIMIT_S)[0]
            prompt = os.read(child.stdout.fileno(), 99) if is_ready else b""
            answer = child.communicate(b"Ada\n")[0]
    return None if (prompt, answer) == (b"name? ", b"Some(Ada)\n") else repr((prompt, answer))


def tests(build):
    for name, run in RUNS.items():
        yield name, partial(check_run, build.twill, *run)
    yield "between parts of a pipe", partial(check_parts, build.twill)
    yield "in the REPL", partial(check_repl, build.twill)
    yield "a prompt shows first", partial(check_prompt, build.twill)
