"""twill among Python's threads, signals, forks and memory."""

import contextlib
import io
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import twill_lang

SOURCE = """
let calls = 0
fn count(x) { calls += 1; x * 2 }
fn work(n) { seed(n); let x = randn(150, 150); sum(tanh(x @ x)) }
fn forever() { let n = 0; while true { n += 1 } }
fn meet(mine, others) {
  write_file(mine, "")
  for path in others { while not path_exists(path) {} }
}
"""


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


@contextlib.contextmanager
def handling(number, handler):
    before = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(number, before)


class Threads(unittest.TestCase):
    def test_eight_runtimes_are_in_twill_at_once(self):
        """Each call waits for all the others to have begun."""
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(8) as pool:
            paths = [f"{folder}/{i}" for i in range(8)]

            def meet_and_work(i):
                m = twill_lang.run(SOURCE)
                m.meet(paths[i], paths)
                return m.work(i)

            found = list(pool.map(meet_and_work, range(8)))
        self.assertEqual(found, list(map(twill_lang.run(SOURCE).work, range(8))))

    def test_sharing_one_is_safe(self):
        m = twill_lang.run(SOURCE)

        def use(i):
            results = [m.count(np.full(40, i * 1.0)) for _ in range(500)]
            return all((each == 2 * i).all() for each in results), m.work(i)

        with ThreadPoolExecutor(8) as pool:
            found = list(pool.map(use, range(8)))
        self.assertEqual(found, [(True, m.work(i)) for i in range(8)])
        self.assertEqual(m.calls, 4000)


class Signals(unittest.TestCase):
    def test_ctrl_c(self):
        m = twill_lang.run(SOURCE)
        with handling(signal.SIGINT, signal.default_int_handler):
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
            self.assertRaises(KeyboardInterrupt, m.forever)
        self.assertEqual(m.count(1), 2)

    def test_a_handler_that_returns_lets_the_call_go_on(self):
        m = twill_lang.run(SOURCE)
        with tempfile.TemporaryDirectory() as folder:
            with handling(signal.SIGALRM, lambda *_: Path(folder, "rung").touch()):
                signal.setitimer(signal.ITIMER_REAL, 0.1)
                self.assertIsNone(m.meet(f"{folder}/mine", [f"{folder}/rung"]))

    def test_a_failure_of_the_output_stops_the_call(self):
        m = twill_lang.run("fn chatter() { while true { print(1) } }")

        class Meddler(io.StringIO):
            def write(self, text):
                m.abs(1)

        with contextlib.redirect_stdout(Meddler()):
            self.assertRaisesRegex(twill_lang.Error, "middle of a call", m.chatter)


COMMA_LOCALE = """
import locale, sys, twill_lang
locale.setlocale(locale.LC_ALL, "de_DE")
assert locale.str(0.5) == "0,5"
print(twill_lang.Runtime().run(sys.argv[1]))
"""

# The C library reads and writes such numbers, here on the caller, the pool and pmap's workers.
LONG_NUMBERS = """
let line = "0.500000000000000055511151231257827021181583404541015625\\n"
let text = "x\\n"
for i in range(40000) { text += line }
write_file("long.csv", text)
fn written(i) { for k in range(3000000) { i += 0 }; format("{:.30f}", 0.5) }
let points = map(fn(s) = s[1:2], pmap(written, range(16)))
list(sum(read_frame("long.csv").x), points, written(0)[1:2])
"""


class Locales(unittest.TestCase):
    def test_a_decimal_comma_changes_nothing(self):
        with tempfile.TemporaryDirectory() as folder:
            define = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", f"{folder}/de_DE"]
            subprocess.run(define, check=True)
            printed = subprocess.check_output(
                [sys.executable, "-c", COMMA_LOCALE, LONG_NUMBERS],
                cwd=folder,
                env={**os.environ, "LOCPATH": folder, "TWILL_THREADS": "4"},
                text=True,
            )
        self.assertEqual(printed, f"{[20000.0, ['.'] * 16, '.']}\n")


def exit_with(check):
    sys.exit(0 if check() else 1)


class Forks(unittest.TestCase):
    def in_child(self, check):
        child = multiprocessing.get_context("fork").Process(target=exit_with, args=[check])
        child.start()
        child.join(60)
        child.kill()
        self.assertEqual(child.exitcode, 0)

    def test_a_child_works_and_can_be_interrupted(self):
        m = twill_lang.run(SOURCE)
        expected = m.work(1)

        def check():
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            with contextlib.suppress(KeyboardInterrupt):
                m.forever()
            return m.work(1) == expected

        self.in_child(check)

    def test_a_runtime_that_was_busy_is_refused(self):
        m = twill_lang.run(SOURCE)

        def check():
            self.assertRaisesRegex(twill_lang.Error, "forked", getattr, m, "calls")
            return twill_lang.run(SOURCE).count(1) == 2

        with tempfile.TemporaryDirectory() as folder:
            begun, done = Path(folder, "begun"), Path(folder, "done")
            busy = threading.Thread(target=m.meet, args=[begun, [done]])
            busy.start()
            while not begun.exists():
                busy.join(0.01)
            try:
                self.in_child(check)
            finally:
                done.touch()
                busy.join()


class Memory(unittest.TestCase):
    def check_steady(self, work, times, live=lambda: 0):
        """A leak of even 8 bytes in each of a million turns would show."""
        for _ in range(times // 20):
            work()
        before = resident_bytes(), sys.getallocatedblocks(), live()
        for _ in range(times):
            work()
        self.assertLess(resident_bytes() - before[0], 2 << 20)
        self.assertLess(sys.getallocatedblocks() - before[1], 100)
        self.assertEqual(live(), before[2])

    def test_a_million_calls_leak_nothing(self):
        m, x = twill_lang.run(SOURCE), np.ones(4)
        self.check_steady(lambda: m.count(x), 1_000_000, m.mem_live_bytes)

    def test_nor_do_other_values_and_failures(self):
        m = twill_lang.run("fn same(x, y = 1) = x\nfn narrow(x) = x.to(bf16)")
        value = {"a": [None, "s", twill_lang.Case("A", np.ones(2, "u1")), m.same], "d": {1: b"b"}}

        def work():
            m.same(value, y=m.narrow(np.ones(3)))
            for bad in ([value, {2}],), (1, 2, 3):
                with contextlib.suppress(TypeError, twill_lang.Error):
                    m.same(*bad)

        self.check_steady(work, 5000, m.mem_live_bytes)

    def test_nor_do_runtimes(self):
        self.check_steady(lambda: twill_lang.run(SOURCE).count(np.ones(99)), 500)
