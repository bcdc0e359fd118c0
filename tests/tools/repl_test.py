"""The REPL and Ctrl-C, through a pseudo-terminal and through pipes."""

import os
import pty
import re
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from harness.pseudo_terminal import Terminal
from harness.suites import run

UP, DOWN, RIGHT, LEFT = (f"\x1b[{letter}" for letter in "ABCD")
HOME, END, DELETE, BACKSPACE = "\x1b[H", "\x1bOF", "\x1b[3~", "\x7f"
READY = "twill> |"


def ctrl(letter):
    return chr(ord(letter) & 0x1F)


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


@contextmanager
def session(twill, folder, **size):
    with Terminal([twill], folder, **size) as terminal:
        terminal.expect(READY)
        yield terminal
        terminal.type(ctrl("C") + ctrl("D"))
        assert terminal.status() == 0, "\n".join(terminal.screen.lines())


def enter(terminal, entry, *answer):
    terminal.type(entry + "\r")
    terminal.expect(*(answer or [f"twill> {entry}"]), READY)


def keys_edit_the_line(twill, folder):
    steps = [
        ("one two three", "one two three|"),
        (LEFT + ctrl("B") + BACKSPACE, "one two th|ee"),
        (DELETE + ctrl("D"), "one two th|"),
        (HOME + RIGHT + ctrl("F") + "x", "onx|e two th"),
        ("\x1bf\x1b[1;5C", "onxe two| th"),
        ("\x1bb" + ctrl("K"), "onxe |"),
        (ctrl("A") + ctrl("Y"), "two th|onxe "),
        (ctrl("T") + END + ctrl("W") + "\x1b" + BACKSPACE, "|"),
        (ctrl("Y"), "two tohnxe |"),
        (ctrl("A") + "\x1bd" + ctrl("E") + LEFT + ctrl("U") + "\x1b[15~a", "a| "),
    ]
    with session(twill, folder) as terminal:
        for keys, line in steps:
            terminal.type(keys)
            terminal.expect("twill> " + line)
        terminal.type(ctrl("L"))
        terminal.wait_until("a clear screen", lambda: terminal.screen.lines() == ["twill> a"])


def wide_characters_and_long_lines_wrap(twill, folder):
    with session(twill, folder, width=15) as terminal:
        terminal.type('"e\u0301日本語の')
        terminal.expect('twill> "e\u0301日本語', "の|")
        terminal.type(LEFT * 4 + "x")
        terminal.expect('twill> "e\u0301x|日本', "語の")
        terminal.type(LEFT + BACKSPACE + END + BACKSPACE)
        terminal.expect('twill> "x日本語', "|")
        enter(terminal, '"', 'twill> "x日本語', '"', "x日本語")


def an_entry_taller_than_the_screen_scrolls(twill, folder):
    with session(twill, folder, height=3) as terminal:
        terminal.type("sum([\r1,\r2,\r3,\r4")
        terminal.expect("   ...> 2,", "   ...> 3,", "   ...> 4|")
        terminal.type(UP * 3 + "0")
        terminal.expect("   ...> 10|,", "   ...> 2,", "   ...> 3,")
        later = [f"   ...> {line}" for line in ("10,", "2,", "3,", "4])")]
        enter(terminal, DOWN * 3 + END + "])", "twill> sum([", *later, "19")


def pasted_text_waits_for_enter(twill, folder):
    with session(twill, folder) as terminal:
        terminal.type(pasted("let a = 2\r\n\ta * 3\r"))
        terminal.expect("twill> let a = 2", "   ...>   a * 3", "   ...> |")
        enter(terminal, "", "6")


def an_unfinished_line_of_output_stays(twill, folder):
    with session(twill, folder) as terminal:
        enter(terminal, 'write_out("no end")', "no end")


def history_lasts_between_runs(twill, folder):
    with session(twill, folder) as terminal:
        enter(terminal, "40 + 2", "42")
        enter(terminal, "len([1,\r2])", "2")
        enter(terminal, '"last"', "last")
    assert Path(folder, ".twill_history").stat().st_mode & 0o077 == 0
    with session(twill, folder) as terminal:
        terminal.type("draft" + UP * 2)
        terminal.expect("twill> len([1,", "   ...> 2])|")
        terminal.type(DOWN * 2)
        terminal.expect("twill> draft|")
        terminal.type(ctrl("R") + "0 +")
        terminal.expect('search "0 +": 4|0 + 2')
        enter(terminal, END + "0", "twill> 40 + 20", "60")


def tab_completes_names_and_members(twill, folder):
    steps = {
        "1 + weig": "1 + weights",
        "weights.bi": "weights.bias",
        "logsume": "logsumexp",
        "whi": "while",
        "net.dense_ap": "net.dense_apply",
        "weights.bias.logsume": "weights.bias.logsumexp",
        'import "std/backt': 'import "std/backtest',
        ":he": ":help",
        ":help gradcheck.DEFAULT_T": ":help gradcheck.DEFAULT_TOL",
    }
    with session(twill, folder) as terminal:
        enter(terminal, 'let weights = { bias: 1, w1: 2, w2: 3 }; import "std/nn" as net')
        for typed, completed in steps.items():
            terminal.type(ctrl("U") + typed + "\t")
            terminal.expect(f"twill> {completed}|")
        terminal.type(ctrl("U") + "weights.\t")
        terminal.expect("bias  w1    w2", "twill> weights.|")


def ctrl_c_stops_the_entry_and_keeps_the_session(twill, folder):
    Path(folder, "spin.tw").write_text("spin()\n")
    entries = ["spin()", "grad(fn(x) = sin(x) * spin())(2)", 'import "spin.tw"', 'import "spin.tw"']
    with session(twill, folder) as terminal:
        enter(terminal, 'let n = 0; fn spin() { n += 1; print("go", n - 1); while true {} }')
        for count, entry in enumerate(entries):
            terminal.type(entry + "\r")
            terminal.expect(f"go {count}", "|")
            terminal.type(ctrl("C"))
            terminal.expect(READY)
            # The signal may arrive before the loop does, so the column is not fixed.
            shown = "\n".join(terminal.screen.lines())
            assert len(re.findall(r"<entry 1>:1:\d+: error: .*interrupted", shown)) == count + 1, (
                shown
            )
        terminal.type("dropped" + ctrl("C"))
        terminal.expect("twill> dropped^C", READY)
        enter(terminal, "grad(fn(x) = x * x)(n)", "8")


def ctrl_c_in_a_program_says_the_line(twill, folder):
    Path(folder, "loop.tw").write_text(
        'let n = 1e18\nfor i in range(n) { if i == 0 { print("go") } }\n'
    )
    with Terminal([twill, "loop.tw"], folder) as terminal:
        terminal.expect("go", "|")
        terminal.type(ctrl("C"))
        assert terminal.status() == -signal.SIGINT
        shown = "\n".join(terminal.screen.lines())
        assert re.search(r"^loop.tw:2:\d+: error: .*interrupted$", shown, re.MULTILINE), shown


def ctrl_c_keeps_buffered_output_of_a_program_that_waits(twill, folder):
    """Opening the pipe's other end returns only once the program is inside read_file."""
    os.mkfifo(Path(folder, "pipe"))
    Path(folder, "wait.tw").write_text('print("kept")\nread_file("pipe")\n')
    with Terminal(["/bin/sh", "-c", 'exec "$0" wait.tw > out', twill], folder) as terminal:
        with open(Path(folder, "pipe"), "w"):
            terminal.type(ctrl("C"))
            assert terminal.status() == -signal.SIGINT
        report = "wait.tw:2:1: error: read_file: interrupted"
        assert report in terminal.screen.lines(), terminal.screen.lines()
    assert Path(folder, "out").read_text() == "kept\n"


def ctrl_z_gives_the_terminal_to_the_shell_and_back(twill, folder):
    """The shell's `read` needs the terminal's usual mode, and the editor then needs its own."""
    script = 'set -m; "$0"; while read -p "shell> " word; do $word > /dev/null; done'
    with Terminal(["/bin/sh", "-c", script, twill], folder) as terminal:
        terminal.expect(READY)
        enter(terminal, "let n = 40")
        for goes_by_background in (False, True) * 5:
            terminal.type("n 2")
            terminal.expect("twill> n 2|")
            terminal.type(ctrl("Z"))
            terminal.expect("shell> |")
            if goes_by_background:
                terminal.type("bg\r")
                terminal.expect("shell> bg", "shell> |")
            terminal.type("fg\r")
            terminal.expect("twill> n 2|")
            terminal.type(LEFT + "+ \r")
            terminal.expect("twill> n + 2", "42", READY)


def a_dumb_terminal_gets_no_escapes(twill, folder):
    entries = "for i in progress(range(3)) { plot({a: [1, i], b: [i, 1]}) }\nunknown\n:q\n"
    master, slave = pty.openpty()
    settings = {"HOME": folder, "TERM": "dumb", "NO_COLOR": ""}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
    with subprocess.Popen([twill], env={**os.environ, **settings}, **streams):
        os.close(slave)
        os.write(master, entries.encode())
        shown = b""
        with open(master, "rb", buffering=0) as screen, suppress(OSError):
            while more := screen.read(4096):
                shown += more
    assert b"error" in shown and b"\x1b" not in shown, shown


# Input, what it must print besides prompts, and what standard error must hold.
PIPED = {
    "values are printed, but not unit": (
        'let x = 2\nx * 3\n\n# note\n"a"; args()\nprint(1)\nreturn 5\n:q\n7\n',
        "6\n[]\n1\n5\n",
        [],
    ),
    "open brackets and strings read on": (
        'fn f(x) { # (\n  x + len("}\\"\n")\n}\nf(1)\n[1,\n',
        "4\n",
        ["<entry 3>:"],
    ),
    "a byte-order mark, CRLF and no last line end": ("\ufeff1\r\n(1 +\r\n2)\r\n4", "1\n3\n4", []),
    "a closure outlives the frame that failed": (
        'let g = 0\nfn f(s) { g = fn() = s + "!"; abort("no") }\nf(str(1))\nf\ng()\n',
        "<fn f(s)>\n1!\n",
        ["<entry 2>:1:31: error: abort: no", "in f, called at <entry 3>:1:1"],
    ),
    "a value that escapes a failed derivative is a constant": (
        "let y = 0\ngrad(fn(x) { y = x * 2; nope })(3)\ngrad(fn(x) = x * y)(1)\n",
        "6\n",
        ["nope is not defined"],
    ),
    "endless recursion ends only its entry": (
        "fn f(n) = 1 + f(n)\nf(1)\n2\n",
        "2\n",
        ["out of stack"],
    ),
    "failed entries leave no memory in use": (
        "let before = 0\n"
        + "before = mem_live_bytes()\n" * 2
        + "[zeros(9999), grad(sin)(nope)]\n1 +\n" * 99
        + "mem_live_bytes() - before < 9999\n",
        "true\n",
        ["nope"],
    ),
    "large values lose their middle": (
        "arange(0, 1001, 1)\n[range(2000)]\n"
        "reshape(arange(0, 1002, 1), 2, 501)\nlen(str(zeros(1001)))",
        "tensor([0, 1, 2, ..., 998, 999, 1000], shape=[1001])\n"
        "[[0, 1, 2, ..., 1997, 1998, 1999]]\n"
        "tensor([[0, 1, 2, ..., 498, 499, 500],\n"
        "        [501, 502, 503, ..., 999, 1000, 1001]], shape=[2, 501])\n"
        f"{len('tensor(, shape=[1001])') + 3 * 1001}\n",
        [],
    ),
    "the checker knows the earlier entries": (
        "let W = zeros(4, 3)\nfn layer(x) = W @ x\n:type layer(ones(3))\n"
        "for i in range(2) { W = concat([W, W], 0) }\n:shape layer(ones(3))\n"
        'let f = 0\nf = fn(x) = [x, x]\n:shape len(f(1))\n:shape "a"\n:type print("ran")\n'
        "unit m\nlet d: m = 3; nope\nlet d: m = 3\n:shape d * d\n:shape 1 + layer(ones(5))\n",
        "a tensor of shape [4]\n[16]\n[]\nStr\nUnit\n[] m^2\n",
        ["<expression>:1:5: error: cannot multiply [16, 3] by [5]"],
    ),
    "help knows the session": (
        'import "std/nn" as net\n:help net.dense\n'
        "fn sum(x,\n  y) = x\n:help sum\n:hlep\n:help softmx",
        "dense(W, b, x)\n  W @ x + b, for one example.\n  From std/nn.\n"
        "sum(x, y)\n  From <entry 2>.\n",
        ["did you mean :help?", "did you mean softmax?"],
    ),
}


def check_piped(twill, typed, printed, complaints):
    done = run([twill, "repl"], input=typed)
    banner, _, rest = done.stdout.partition("\n")
    shown = rest.replace("twill> ", "").replace("   ...> ", "")
    is_right = (
        done.returncode == 0
        and banner.startswith("Twill ")
        and shown.rstrip() == printed.rstrip()
        and all(complaint in done.stderr for complaint in complaints)
        and bool(done.stderr) == bool(complaints)
    )
    return None if is_right else done.stdout + done.stderr[-2000:]


def run_test(test, twill):
    with tempfile.TemporaryDirectory() as folder:
        try:
            return test(twill, folder)
        except AssertionError as error:
            return f"failed: {error}"


def tests(build):
    twill = build.twill
    for name, case in PIPED.items():
        yield name, partial(check_piped, twill, *case)
    for test in (
        keys_edit_the_line,
        wide_characters_and_long_lines_wrap,
        an_entry_taller_than_the_screen_scrolls,
        pasted_text_waits_for_enter,
        an_unfinished_line_of_output_stays,
        history_lasts_between_runs,
        tab_completes_names_and_members,
        ctrl_c_stops_the_entry_and_keeps_the_session,
        ctrl_c_in_a_program_says_the_line,
        ctrl_c_keeps_buffered_output_of_a_program_that_waits,
        ctrl_z_gives_the_terminal_to_the_shell_and_back,
        a_dumb_terminal_gets_no_escapes,
    ):
        yield test.__name__.replace("_", " "), partial(run_test, test, twill)
