"""Random scalar loops under `grad`, whose branches depend on the numbers that it follows."""

import random

from vm.loop_programs import COMPARISONS

PRELUDE = """
fn show(x) = if x != x { "nan" } else { str(f64_bits(x)) }
fn damped(x: F64, by = 0.5) -> F64 { if x > 1 { return by }; x * by }
let (data, kept) = [sin(arange(0, 16, 1)), 0]
"""

LEAVES = "a b c a b c turn x 0.25 2 0 q[0] q[-1] q[k] m[1,k] p.first p.second items[k] data[k]"
LEAVES += " p.third[k] rows[k%2][k] row[k]"
UNARY = "sin cos tanh sigmoid abs relu square f64 f64_sin damped - erf ndtr floor".split()
OF_POSITIVE = "log sqrt log1p log2 log10 lgamma".split()
OF_SMALL = "exp expm1 tan sinh cosh log_ndtr".split()

RARE = [
    "a = 0.5",
    "b = sum(q * b)",
    "b = b + i64(turn % 3)",
    "b = b % 3 + b // 2",
    "c = stop_grad(c)",
    "c = grad(fn(z) { for _ in range(5) { z = z * 0.5 + sin(z) * c }; z })(0.3)",
    "c = checkpoint(fn(z) { for _ in range(5) { z = sin(z) }; z })(c)",
    "c = match c { 0 => 1, other => other }",
    "(a, b) = [b, a]",
    "q[1] = tanh(a)",
    "q = cos(q)",
    "row = rows[turn % 2]",
    "p.third = data",
    "p.second = 0.75",
    "p.second = sin(b)",
    "items[1] = turn % 2",
    "items[2] = sin(c)",
    "push(items, a)",
    "kept = a",
    "let whole: I64 = stop_grad(tanh(a))",
    "print(show(a))",
    "continue",
]

DERIVATIVES = ["grad(f)(start)"] * 5 + [
    "hessian(f)(start)[0]",
    "jacobian(fn(q) = stack(list(f(q), f(q * 2))))(start)[1]",
    "grad(fn(w) = sum(vjp(f)(start, sum(w * w))[1]))(start)",
    "grad(fn(q) = sum(grad(f)(start) * q))(start)",
]


def expression(chance, depth):
    if depth == 0 or chance.random() < 0.2:
        return chance.choice(LEAVES.split())
    x, y, z = (expression(chance, depth - 1) for _ in range(3))
    forms = [f"({x} {op} {y})" for op in "++--**"]
    forms += [f"({x} / (2 + abs({y})))", f"({x} ^ 2)", f"((1 + abs({x})) ^ sin({y}))"]
    forms += [f"{chance.choice(['maximum', 'minimum', 'logaddexp'])}({x}, {y})"]
    forms += [f"{chance.choice(OF_POSITIVE)}(1 + abs({x}))"]
    forms += [f"{chance.choice(OF_SMALL)}(tanh({x}))"]
    forms += [f"{chance.choice(UNARY)}({x})"] * 2
    forms += [f"(if {x} {chance.choice(COMPARISONS)} {y} {{ {z} }} else {{ {x} }})"]
    return chance.choice(forms)


def statement(chance):
    name, value = chance.choice("abc"), expression(chance, chance.choice([1, 2, 3]))
    rarely = chance.choice(["turn % 97 == 5", "turn == 0", "turn == 1100"])
    return chance.choice(
        [
            f"{name} = 0.5 * {name} + 0.1 * tanh({value})",
            f"{name} = 0.5 * {name} + 0.1 * tanh({value})",
            f"total += {value}",
            f"if {value} > 0.2 {{ total -= {name} }} else {{ {name} *= 0.5 }}",
            f"for x in {chance.choice(['q', 'range(3)'])} {{ total += {value} }}",
            f"if {rarely} {{ {chance.choice(RARE)} }}",
        ]
    )


def section(chance):
    body = "\n".join(statement(chance) for _ in range(chance.randint(2, 7)))
    return f"""{{
fn f(q) {{
let (a, b, c, total) = list({chance.choice(["0", "0.5", "q[0]"])}, q[1], q[2] * q[0], 0)
let (m, p, items) = [stack([q, q * q]), {{ first: q[0], second: sin(q[1]) }}, map(fn(x) = x, q)]
let (rows, row) = [list(q, q * 3), q / 2]
p = with_field(p, "third", -q)
for turn in range(1300) {{
let (k, x) = [turn % 3, data[turn % 16]]
{body}
}}
total + a * b + c
}}
for start in [[0.3, -0.7, 0.0], [1.5, 0.25, -0.5]] {{
print(map(show, {chance.choice(DERIVATIVES)}), show(f(start)), show(kept))
}}
}}
"""


def program(seed):
    chance = random.Random(seed)
    return chance.choice(["", "mode systems\n"]) + PRELUDE + section(chance) + section(chance)
