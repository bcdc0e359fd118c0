"""What `progress` leaves on a terminal."""

import re
import tempfile
from functools import partial
from pathlib import Path

from harness.pseudo_terminal import Screen, Terminal


class WatchedScreen(Screen):
    """Also keeps each line that is erased."""

    def __init__(self, height, width):
        super().__init__(height, width)
        self.erased = []

    def control(self, count, letter):
        if letter == "K":
            self.erased.append(self.lines()[self.row])
        super().control(count, letter)


# A program, what its bar must show at some time, and how the screen must read in the end.
BARS = {
    "among printed lines": (
        'for i in progress(range(2), "fit") { print(i); write_err("e\\n") }',
        r"fit  50% █{12}░{12} 1/2  \S+.* left",
        "0\ne\n1\ne\n",
    ),
    "after an unfinished line": (
        'for i in progress([1, 2, 3]) { write_out(str(i)) }\nprint("")',
        "0/3",
        "123\n",
    ),
    "nested": (
        'for i in progress(range(2), "epoch") { for j in progress(range(3), "row") { print(j) } }',
        "epoch 1/2  row  66%",
        "0\n1\n2\n" * 2,
    ),
    "with little room": (
        f'for i in progress(range(2), "{"label " * 7}") {{ print(i) }}',
        r"label   50% [█░]{1,23} 1/2 .* left",
        "0\n1\n",
    ),
    "on break": ("for i in progress(range(1e15)) { if i == 99 { break } }", "0/10{15}", ""),
    "on return": ("fn f() { for i in progress(range(9)) { return i } }\nprint(f())", "0/9", "0\n"),
    "on exit": ("for i in progress(range(9)) { exit(0) }", "0/9", ""),
    "on failure": ('for i in progress(range(9)) { abort("no") }', "0/9", "test.tw:1:.*"),
    "before a write to /dev/stdout": (
        'for i in progress(range(1)) { write_file("/dev/stdout", "x\\n") }',
        "0/1",
        "x\n",
    ),
    "whose label holds controls": (
        'for i in progress(range(1), "a\\nb" + chr(27) + "[2J") {}',
        r"a b \[2J",
        "",
    ),
}


def check_bar(twill, source, bar, ending):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test.tw").write_text(source)
        with Terminal([twill, "run", "test.tw", "--no-check"], folder) as terminal:
            screen = terminal.screen = WatchedScreen(24, 80)
            terminal.status()
    erased, left = "\n".join(screen.erased), "\n".join(screen.lines())
    is_right = re.search(bar, erased) and re.fullmatch(ending, left, re.DOTALL)
    return None if is_right else f"it erased\n{erased}\nand left\n{left}"


def tests(build):
    for name, case in BARS.items():
        yield f"a bar {name}", partial(check_bar, build.twill, *case)
