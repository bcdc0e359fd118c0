"""twill_lang with PyTorch, JAX, pandas and SciPy, which CI does not install.

python tests/python/peers.py
"""

import unittest

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import scipy.optimize
import torch
from pandas.testing import assert_frame_equal

import twill_lang
from twill_lang import Error, torch_function

jax.config.update("jax_enable_x64", True)

m = twill_lang.run("""
import "std/frame" as frame
let scale = 1
fn same(x) = x
fn layer(p, x, act = "tanh", times = 1) {
  let y = x @ p.w + p.b[0]
  for i in range(times) { y = if act == "tanh" { tanh(y) } else { sin(y) } }
  {y: y, total: sum(y), best: argmax(y, 1).to(i64), name: act}
}
fn loss(w, x) = sum(square(tanh(x @ w)))
fn noisy(x) = x * (rand(shape(x)) < 0.5)
fn scaled(x) = x * scale
fn rosenbrock(x, a) = sum(a * square(x[1:] - square(x[:-1])) + square(1 - x[:-1]))
fn means(df) = frame.group_mean(df, "name", "x")
""")


def draws(*shape):
    return torch.randn(*shape, dtype=torch.float64, requires_grad=True)


class PyTorch(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(1)

    def test_every_dtype_in_every_layout(self):
        names = "float64 float32 float16 bfloat16 int64 int32 int8 bool complex64 complex128"
        for name in names.split():
            x = (torch.rand(6, 50, 7) * 9).to(getattr(torch, name))
            for view in x, x.permute(2, 0, 1), x[1:, ::3], x[0, 0].expand(4, 7), x[:0]:
                back = torch.from_dlpack(m.same(view))
                torch.testing.assert_close(back, view, rtol=0, atol=0)

    def test_pending_signs_and_conjugates(self):
        z = torch.tensor([1 + 2j, 3 - 4j])
        self.assertEqual(m.same(z.conj()).tolist(), [1 - 2j, 3 + 4j])
        self.assertEqual(m.same(z.conj().imag).tolist(), [-2, 4])

    def test_results_are_not_copied_and_arguments_are(self):
        x = torch.ones(1000)
        result, held = m.same(x), twill_lang.hold(m, x)
        self.assertEqual(torch.from_dlpack(result).data_ptr(), result.ctypes.data)
        x += 1
        self.assertEqual((result.sum(), held.get().sum()), (1000, 1000))

    def test_a_gradient_is_never_dropped(self):
        self.assertRaisesRegex(TypeError, "torch_function", m.same, draws(2))

    def test_derivatives_of_trees_to_second_order(self):
        layer = torch_function(m.layer)

        def f(w, b, x):
            result = layer({"w": w, "b": [b], "note": "text"}, x, act="sin", times=2)
            return result["y"], result["total"]

        inputs = draws(3, 2), draws(2), draws(4, 3)
        self.assertTrue(torch.autograd.gradcheck(f, inputs))
        self.assertTrue(torch.autograd.gradgradcheck(f, inputs))

    def test_the_gradient_has_twills_bits(self):
        for dtype in torch.float32, torch.float64, torch.bfloat16:
            w, x = torch.randn(30, 5).to(dtype).requires_grad_(), torch.randn(9, 30).to(dtype)
            torch_function(m.loss)(w, x).backward()
            expected = torch.from_dlpack(twill_lang.grad(m.loss)(w.detach(), x))
            self.assertTrue(torch.equal(w.grad, expected.to(dtype)))

    def test_the_backward_pass_draws_the_same_numbers(self):
        x = torch.ones(100, dtype=torch.float64, requires_grad=True)
        y = torch_function(m.noisy)(x)
        m.rand()
        state = str(m.rng_state())
        y.sum().backward()
        self.assertTrue(torch.equal(x.grad, y.detach()))
        self.assertEqual(str(m.rng_state()), state)

    def test_a_changed_variable_is_an_error(self):
        y = torch_function(m.scaled)(draws(3))
        m.scale += 1
        self.assertRaisesRegex(Error, "has changed", y.sum().backward)


class Jax(unittest.TestCase):
    def test_every_dtype(self):
        for name in "float64 float32 float16 bfloat16 int64 int32 int8 bool complex64".split():
            x = jnp.arange(600).reshape(20, 30).astype(name).T
            back = jnp.from_dlpack(m.same(x))
            self.assertTrue(back.dtype == x.dtype and (back == x).all())

    def test_results_are_not_copied(self):
        result = m.ones(1000)
        self.assertEqual(jnp.from_dlpack(result).unsafe_buffer_pointer(), result.ctypes.data)


class Pandas(unittest.TestCase):
    def test_a_frame_comes_back(self):
        times = pd.to_datetime(["2024-03-01 09:30", None, "1969-01-01 00:00"]).as_unit("ns")
        frame = pd.DataFrame(
            {
                "x": [1.5, np.nan, 3],
                "id": [2**62 + 1, 2, 3],
                "name": ["é", "b", "é"],
                "flag": [True, False, True],
                "when": times,
                "local": times.tz_localize("Asia/Tokyo"),
                "span": times - times[0],
            }
        )
        assert_frame_equal(m.same(frame), frame)
        assert_frame_equal(
            m.same({"part": [frame[::-1]]})["part"][0], frame[::-1].reset_index(drop=True)
        )
        self.assertEqual(m.means(frame.fillna({"x": 4})).iloc[:, 1].sum(), 6.25)

    def test_gaps_and_categories(self):
        for column, expected in [
            (pd.Series([1, None], dtype="Int64"), [1, np.nan]),
            (pd.Series([True, None], dtype="boolean"), [1, np.nan]),
            (pd.Series([1, 2.5, None], dtype=object), [1, 2.5, np.nan]),
            (pd.Series(["a", None]), ["a", ""]),
            (pd.Series(["b", None, "a"], dtype="category"), ["b", "", "a"]),
            (pd.Series([30, 10], dtype="category"), [30, 10]),
            (pd.Series([pd.Timestamp(0).date(), None]), [0, -(2**63)]),
        ]:
            np.testing.assert_array_equal(m.same(column), expected)

    def test_what_would_be_changed_is_refused(self):
        self.assertRaises(OverflowError, m.same, pd.Series([2**60 + 1, None], dtype="Int64"))
        self.assertRaises(TypeError, m.same, pd.Series([1, "a"]))
        self.assertRaises(TypeError, m.same, pd.DataFrame([[1, 2]], columns=["a", "a"]))


class SciPy(unittest.TestCase):
    def test_minimize(self):
        f, start = m.rosenbrock, np.zeros(4)
        for options in [
            {"fun": f, "jac": twill_lang.grad(f)},
            {"fun": twill_lang.value_and_grad(f), "jac": True, "method": "L-BFGS-B"},
            {"fun": f, "jac": m.grad(f), "hess": m.hessian(f), "method": "trust-exact"},
        ]:
            found = scipy.optimize.minimize(x0=start, args=(100,), **options)
            np.testing.assert_allclose(found.x, 1, atol=1e-3)


if __name__ == "__main__":
    unittest.main()
