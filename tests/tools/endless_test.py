"""Input that never ends meets a limit, and the message states it."""

import re
import tempfile
from functools import partial
from pathlib import Path

from harness import suites

FILES = {
    "text.tw": 'abort(read_file("/dev/stdin"))',
    "line.tw": "read_line()",
    "part.tw": 'abort(read_file_at("/dev/zero", 0, 1e18))',
    "table.tw": 'read_table("/dev/zero")',
    "loud_test.tw": 'while true { write_err(format("{:99999}", 1)) }',
}

# A shell's command, in which $0 is twill, and the limit that it meets.
COMMANDS = {
    'cat /dev/zero | "$0" text.tw': "MiB",
    '"$0" line.tw < /dev/zero': "MiB",
    '"$0" part.tw': "MiB",
    '"$0" table.tw': "MiB",
    '"$0" check /dev/zero': "MiB",
    '"$0" repl < /dev/zero': "4 MiB",
    '"$0" lsp < /dev/zero': "64 KiB",
    'yes "" | "$0" lsp': "64 KiB",
    '(printf "Content-Length: 99999999999\\r\\n\\r\\n"; cat /dev/zero) | "$0" lsp': "64 MiB",
    '"$0" test loud_test.tw >&2': "64 MiB",
}


def check_commands(twill):
    """One at a time, since each may take a gigabyte."""
    with tempfile.TemporaryDirectory() as folder:
        for name, source in FILES.items():
            Path(folder, name).write_text(source)
        for command, limit in COMMANDS.items():
            done = suites.run(["sh", "-c", command, twill], cwd=folder)
            if done.returncode != 1 or not re.search(f"past the limit of .*{limit}", done.stderr):
                return f"{command}: status {done.returncode}: {done.stderr[-500:]}"
    return None


def check_pipes(twill):
    """The lengths lie at the edges of the blocks in which a pipe is read."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "copy.tw").write_text('write_out(read_text_or("/dev/stdin", "failed"))')
        for edge in (1, 1 << 16, (1 << 16) + (1 << 20), (1 << 16) + (2 << 20)):
            for length in (edge - 1, edge, edge + 1):
                text = ("1234567" * length)[:length]
                if suites.run([twill, "copy.tw"], cwd=folder, input=text).stdout != text:
                    return f"{length} bytes came out changed"
    return None


def tests(build):
    yield "every reader", partial(check_commands, build.twill)
    yield "a pipe that ends is read whole", partial(check_pipes, build.twill)
