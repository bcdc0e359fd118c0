"""Values between Python and twill, against the real NumPy. tests/embedding.sh runs these."""

import contextlib
import datetime
import gc
import io
import pickle
import pydoc
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal

import twill_lang
from twill_lang import Case, Dict, Error

SOURCE = """
enum Shape { Dot, Circle(F64) }
let w = ones(1000)
let kept = 0
fn same(x) = x
fn shown(x) = str(x)
fn keep(x) { kept = x }
# Scales x.
fn scaled(x, by = 2) = x * by
"""


class Values(unittest.TestCase):
    def setUp(self):
        self.m = twill_lang.run(SOURCE)

    def test_plain_values_come_back_as_they_went(self):
        nested = {"a": [1.5, {"b": None}], "é": Dict(k=b"\0\xff"), "": []}
        for value in [
            True,
            -0.5,
            2**63 - 1,
            "é\0\udcff",
            nested,
            Case("Dot"),
            [Case("Some", None)],
        ]:
            back = self.m.same(value)
            self.assertEqual((back, type(back)), (value, type(value)))
        self.assertEqual(pickle.loads(pickle.dumps(Case("A", 1))), Case("A", 1))

    def test_twill_sees_what_a_program_would_have_written(self):
        self.assertEqual(self.m.scaled(3, by=0.5), 1.5)
        self.assertEqual(self.m.shown((1, "a", None, Case("Circle", 2))), "[1, a, None, Circle(2)]")
        self.assertEqual(self.m.dict_keys({1: 0, 2.5: 0}), ["1", "2.5"])
        self.assertEqual(self.m.Circle(3), Case("Circle", 3.0))

    def test_a_result_is_unwrapped(self):
        self.assertEqual(
            (self.m.Ok(1), self.m.Some("a"), self.m.dict_get(Dict(), "k")), (1, "a", None)
        )
        with self.assertRaisesRegex(Error, "^no$"):
            self.m.Err("no")

    def test_every_dtype_in_every_layout(self):
        draws = np.random.default_rng(1).integers(0, 100, (5, 40, 33))
        widened = {
            "u1": "i4",
            "i2": "i4",
            "u2": "i4",
            "u4": "i8",
            "u8": "i8",
            ">f8": "f8",
            "q": "i8",
        }
        for code in ["f8", "f4", "f2", "i8", "i4", "i1", "?", "c16", "c8", *widened]:
            x = (draws * (1 + 2j) if code[0] == "c" else draws).astype(code)
            packed = np.zeros(x.shape, [("pad", "u1"), ("x", code)])
            packed["x"] = x
            spread = np.broadcast_to(x[0, 0], (7, 33))
            for view in x, x.T, x[::-1, ::3, 1:], x[:, :0], x[0, 0, :1], packed["x"], spread:
                back = self.m.same(view)
                assert_array_equal(back, view.astype(widened.get(code, code)), strict=True)

    def test_other_arrays(self):
        self.assertIs(type(self.m.same(np.float32(1.5))), np.float32)
        self.assertEqual(self.m.same(np.array(["a", "bc"])), ["a", "bc"])
        assert_array_equal(self.m.same(memoryview(np.arange(3.0))), [0, 1, 2])
        self.assertEqual(self.m.same(datetime.date(1970, 1, 2)), 86400 * 10**9)
        assert_array_equal(self.m.same(np.array([1, "NaT"], "M8[s]")), [10**9, -(2**63)])

    def test_bfloat16_crosses_by_dlpack(self):
        narrow = self.m.__runtime__.run("[[1, 2.5], [3, 4]].to(bf16)")
        self.assertEqual(narrow.shape, (2, 2))
        self.assertEqual((self.m.dtype(narrow), self.m.shown(self.m.sum(narrow))), ("bf16", "10.5"))
        self.assertRaises(TypeError, np.asarray, narrow)

    def test_what_would_be_changed_is_refused(self):
        ring = []
        ring.append(ring)
        for value, error in [
            (2**63, OverflowError),
            (np.array([2**63], "u8"), OverflowError),
            (np.array(["3000-01-01"], "M8[D]"), OverflowError),
            (np.ma.array([1.0, 2.0], mask=[0, 1]), TypeError),
            (np.ones(2, np.longdouble), TypeError),
            ([1, {2}], TypeError),
            (len, TypeError),
            ({1: 0, "1": 0}, Error),
            (ring, RecursionError),
            (twill_lang.run(SOURCE).same, Error),
        ]:
            self.assertRaises(error, self.m.same, value)
        with self.assertRaises(RecursionError):
            self.m.__runtime__.run("let ring = list()\npush(ring, ring)\nring")

    def test_no_write_crosses(self):
        x = np.ones(1000)
        self.m.keep(x)
        x[0] = 7
        self.m.w[0] = self.m.kept[1] = 7
        first, second = self.m.__runtime__.run("let y = w * 1\nlist(w, reshape(w, 1000))")
        first[0] = second[1] = 7
        self.assertEqual(self.m.__runtime__.run("sum(w + kept + y)"), 3000)
        self.m.__runtime__.run("fn(x) { x[0] = 9 }")(x)
        self.assertEqual(x[0], 7)

    def test_results_are_not_copied_and_outlive_their_module(self):
        make = self.m.__runtime__.run("fn() = {a: list(randn(1000000))}")
        before = self.m.mem_bytes()
        x = make()["a"][0]
        self.assertLess(self.m.mem_bytes() - before, 1.1 * x.nbytes)
        total = x.sum()
        del self.m, make
        gc.collect()
        twill_lang.run("let other = ones(1000000)")
        self.assertEqual(x.sum(), total)

    def test_held_values_are_not_copied(self):
        held, shape = twill_lang.hold(self.m, np.ones(100000)), self.m.shape
        before = self.m.mem_bytes()
        self.assertEqual(shape(held), [100000])
        self.assertLess(self.m.mem_bytes() - before, 10000)
        self.assertEqual(held.get().sum(), 100000)


class Modules(unittest.TestCase):
    def test_names(self):
        m = twill_lang.run(SOURCE + "fn run(grad) = grad\nlet grad = 1")
        self.assertLessEqual({"w", "scaled", "run"}, set(dir(m)))
        m.kept = "set"
        self.assertEqual(m.run(m.kept), "set")
        self.assertEqual(twill_lang.value_and_grad(m.scaled)(3, by=5), [15, 5])
        with self.assertRaisesRegex(AttributeError, "did you mean scaled"):
            m.scalde  # noqa: B018
        self.assertEqual(m.scaled.__name__, "scaled")
        self.assertRegex(pydoc.render_doc(m.scaled), r"scaled\(x, by = 2\)\s+Scales x\.")

    def test_failures_leave_it_usable(self):
        m = twill_lang.run("fn f(x) = x @ ones(3)\nfn deep(n) = deep(n + 1) + 1")
        self.assertRaisesRegex(Error, r"<source>:1:13: error: .*\[2\]", m.f, np.ones(2))
        self.assertRaisesRegex(Error, "y", m.f, y=1)
        self.assertRaisesRegex(Error, "status 3", m.exit, 3)
        self.assertRaisesRegex(Error, "out of stack", m.deep, 0)
        self.assertRaisesRegex(Error, "absent.tw", twill_lang.load, "absent.tw")
        self.assertEqual(m.f(np.ones(3)), 3)

    def test_source_is_checked_before_it_prints(self):
        for check, printed in (True, ""), (False, "é\n"):
            with contextlib.redirect_stdout(io.StringIO()) as output, self.assertRaises(Error):
                twill_lang.run(
                    'write_out("é"[0:1])\nprint("é"[1:2])\nones(2) @ ones(3)', check=check
                )
            self.assertEqual(output.getvalue(), printed)

    def test_paths_start_at_the_files_folder(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model.tw").write_text('fn read() = read_file("beside.txt")')
            Path(folder, "beside.txt").write_text("found")
            m = twill_lang.load(Path(folder, "model.tw"))
            m.__runtime__.run("let other = 1")
            self.assertEqual(m.read(), "found")

    def test_the_bits_are_the_command_lines(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.tw")
            path.write_text(
                "let (x, w) = list(randn(300, 200), randn(200, 50))\n"
                "fn cost(w) = mean(log1p(square(tanh(x @ w) - 0.1)))\n"
                'save(grad(cost)(w), "slope.npy")\n'
            )
            m = twill_lang.load(path)
            Path(folder, "slope.npy").unlink()
            subprocess.run([Path(sys.executable).with_name("twill"), path], check=True)
            expected = np.load(Path(folder, "slope.npy"))
        slope = twill_lang.grad(m.cost)
        for _ in range(20):
            self.assertEqual(slope(np.asfortranarray(m.w)).tobytes(), expected.tobytes())
