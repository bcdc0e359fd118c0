"""A program on a pseudo-terminal, and the screen that its output would make."""

import codecs
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time
import unicodedata

PATIENCE_S = 120  # generous, for sanitizers and emulators
PIECE = re.compile(r"\x1b\[(\??)(\d*)([A-Za-z])|([^\x1b])")

# Makes standard input the controlling terminal, so that Ctrl-C is a signal, and runs the command.
TAKE_TERMINAL = (
    "import fcntl, os, signal, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0);"
    "signal.signal(signal.SIGINT, signal.SIG_DFL); os.execv(sys.argv[1], sys.argv[1:])"
)


class Screen:
    """As much of a VT100 as the line editor uses. Rows that scroll off the top are kept."""

    def __init__(self, height, width):
        self.height, self.width = height, width
        self.rows = [[]]
        self.top = self.row = self.column = 0

    def lines(self):
        return ["".join(row).rstrip() for row in self.rows]

    def line_feed(self):
        self.row += 1
        self.rows += [[]] if self.row == len(self.rows) else []
        self.top = max(self.top, self.row + 1 - self.height)

    def put(self, character):
        if unicodedata.combining(character):
            self.rows[self.row][self.column - 1] += character
            return
        cells = [character, ""] if unicodedata.east_asian_width(character) == "W" else [character]
        if self.column + len(cells) > self.width:
            self.column = 0
            self.line_feed()
        row = self.rows[self.row]
        row += " " * (self.column - len(row))
        row[self.column : self.column + len(cells)] = cells
        self.column += len(cells)

    def control(self, count, letter):
        if letter == "A":
            self.row = max(self.row - count, self.top)
        elif letter == "C":
            self.column = min(self.column + count, self.width - 1)
        elif letter == "H":
            self.row, self.column = self.top, 0
        elif letter in "JK":
            del self.rows[self.row][self.column :]
            del self.rows[self.row + 1 : None if letter == "J" else 0]

    def feed(self, text):
        """Returns the end of the text, if that is an unfinished escape sequence."""
        while piece := PIECE.match(text):
            is_private, count, letter, character = piece.groups()
            text = text[piece.end() :]
            if character == "\r":
                self.column = 0
            elif character == "\n":
                self.line_feed()
            elif character:
                self.put(character)
            elif not is_private:
                self.control(int(count or 1), letter)
        return text


class Terminal:
    def __init__(self, command, folder, height=24, width=80):
        self.screen = Screen(height, width)
        self.decoder, self.unfinished = codecs.getincrementaldecoder("utf-8")("replace"), ""
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", height, width, 0, 0))
        self.process = subprocess.Popen(
            [sys.executable, "-S", "-c", TAKE_TERMINAL, *command],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            cwd=folder,
            env={**os.environ, "HOME": str(folder), "TERM": "xterm", "NO_COLOR": "1"},
            start_new_session=True,
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    def type(self, keys):
        os.write(self.master, keys.encode())

    def read(self, timeout):
        """Returns False once the program has closed the terminal."""
        if not select.select([self.master], [], [], timeout)[0]:
            return True
        try:
            output = os.read(self.master, 4096)
        except OSError:
            return False
        self.unfinished = self.screen.feed(self.unfinished + self.decoder.decode(output))
        return bool(output)

    def wait_until(self, what, holds):
        deadline = time.monotonic() + PATIENCE_S
        while not holds():
            if not self.read(0.1) or time.monotonic() > deadline:
                shown = "\n".join(self.screen.lines())
                place = self.screen.row, self.screen.column
                raise AssertionError(f"expected {what}; the cursor is at {place} of:\n{shown}")

    def expect(self, *last_lines):
        """Waits until the screen ends in these lines. A `|` in one of them marks the cursor."""
        wanted = [line.replace("|", "").rstrip() for line in last_lines]
        marked = [(row, line) for row, line in enumerate(last_lines) if "|" in line]

        def cursor_is_right(row, line):
            cells = self.screen.rows[self.screen.row][: self.screen.column]
            before = "".join(cells) + " " * (self.screen.column - len(cells))
            is_on_row = self.screen.row == len(self.screen.rows) - len(wanted) + row
            return is_on_row and before == line.partition("|")[0]

        self.wait_until(
            last_lines,
            lambda: (
                self.screen.lines()[-len(wanted) :] == wanted
                and all(cursor_is_right(*mark) for mark in marked)
            ),
        )

    def status(self):
        """Waits for the program to end."""
        deadline = time.monotonic() + PATIENCE_S
        while self.read(0.1) and time.monotonic() < deadline:
            pass
        return self.process.wait(PATIENCE_S)
