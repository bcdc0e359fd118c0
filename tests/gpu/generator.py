"""Seeded tensor programs, whose values and derivatives must not depend on the device."""

import random

DTYPES = ["f64", "f32", "f32", "bf16", "f16"]
SIZES = [1, 2, 3, 7, 17, 33, 70]

# Each takes matrices a and b of one shape, and gives another.
FORMS = [
    "a + b",
    "a * b[0] - 0.3",
    "a / (abs(b) + 1)",
    "tanh(a) * b[:, :1]",
    "exp(-square(a))",
    "where(greater(a, b), a, b * 2)",
    "relu(a) + maximum(a, b)",
    "a - mean(b, 1, true)",
    "a / sqrt(var(b, 0) + 1)",
    "a - max(b, 0) + min(b)",
    "softmax(a) + log_softmax(b, 0)",
    "a @ (transpose(b) @ a) / 99",
    "linear(a, b) @ b / 99",
    "cumsum(a, 1) / 9 + flip(b, 0)",
    "a[rows] + roll(b, 1)",
    "concat([a[1:], b[:1]], 0)",
    "cast(a.to(bf16).to(f32) * b.to(f32), dtype(a))",
    "sort(a) - b",
    "written(a, b, rows)",
    "vmap(fn(p, q) = p * sum(q))(a, b)",
    "conv1d(a.unsqueeze(1), b[:1, :1].unsqueeze(0)).squeeze(1)",
]

PRELUDE = """
fn written(a, b, rows) {
  let y = a * 1
  y[rows] = b
  y[0] += a[-1]
  y
}
"""


def function_of(choose, name):
    values, lines = ["x", "y"], []
    for i in range(choose.randint(2, 6)):
        a, b = values[-1], choose.choice(values)
        lines.append(f"  let v{i} = (fn(a, b) = {choose.choice(FORMS)})({a}, {b})")
        values.append(f"v{i}")
    return "\n".join([f"fn {name}(x, y, rows) {{", *lines, f"  {values[-1]}", "}"])


def use_of(choose, name):
    height, width, dtype = choose.choice(SIZES), choose.choice(SIZES), choose.choice(DTYPES)
    draw = f"randn({height}, {width}, {dtype})"
    result = choose.choice(["grad(loss)(x)", "jvp(f)(x, y)", "hvp(loss)(x, y)"])
    return f"""for step in range(2) {{
  let (x, y, rows) = [{draw}, {draw}, randint(0, {height}, {height})]
  let f = fn(p) = {name}(p, y, rows)
  let loss = fn(p) = sum(square(f(p)))
  push(results, list(f(x), {result}))
}}"""


def program(seed, functions):
    choose = random.Random(seed)
    parts = [PRELUDE, f"seed({seed})", "let results = list()"]
    for i in range(functions):
        parts += [function_of(choose, f"function{i}"), use_of(choose, f"function{i}")]
    return "\n".join([*parts, "results\n"])
