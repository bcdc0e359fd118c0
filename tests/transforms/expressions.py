"""Seeded random compositions of tensor operations, each written in twill and in PyTorch.

Every operand stays inside its function's domain. Inputs lie well apart and thresholds are irregular
numbers, so that no program sits on a kink.
"""

import math
import random
from dataclasses import dataclass

MOST_ELEMENTS = 200

# Each pair is (twill, PyTorch). {x} and {y} are operands, and {a} is an axis of {x}.
UNARY = [
    *((f"{f}({{x}})", f"torch.{f}({{x}})") for f in "sin cos tanh sigmoid erf abs relu".split()),
    *((f"{f}(sin({{x}}))", f"torch.{f}(torch.sin({{x}}))") for f in ("exp", "expm1", "tan")),
    *(
        (f"{f}(1.3 + cos({{x}}))", f"torch.{f}(1.3 + torch.cos({{x}}))")
        for f in ("log", "log1p", "sqrt", "lgamma")
    ),
    ("-{x}", "-{x}"),
    ("square({x}) / 2", "torch.square({x}) / 2"),
    ("tanh({x}) ^ 3", "torch.tanh({x}) ** 3"),
    ("1.7 ^ tanh({x})", "1.7 ** torch.tanh({x})"),
    ("clip({x}, -0.413, 0.829)", "torch.clamp({x}, -0.413, 0.829)"),
    ("{x} * floor({x} + 0.371) / 3", "{x} * torch.floor({x} + 0.371) / 3"),
    ("({x} + 0.117) % 0.731", "torch.remainder({x} + 0.117, 0.731)"),
    ("{x} - mean({x})", "{x} - {x}.mean()"),
]
BINARY = [
    *((f"{{x}} {op} {{y}}",) * 2 for op in "+-*"),
    ("{x} / (1.5 + sin({y}))", "{x} / (1.5 + torch.sin({y}))"),
    ("(1.5 + sin({x})) ^ tanh({y})", "(1.5 + torch.sin({x})) ** torch.tanh({y})"),
    ("atan2({x}, 1.2 + cos({y}))", "torch.atan2({x}, 1.2 + torch.cos({y}))"),
    ("maximum({x}, {y} + 0.013)", "torch.maximum({x}, {y} + 0.013)"),
    ("minimum({x}, {y} + 0.013)", "torch.minimum({x}, {y} + 0.013)"),
    ("where(greater({x}, 0.217), {y}, {x})", "torch.where({x} > 0.217, {y}, {x})"),
]
ALONG_AXIS = [
    *((f"{f}({{x}}, {{a}})", f"torch.{f}({{x}}, {{a}})") for f in ("softmax", "log_softmax")),
    *((f"{f}({{x}}, {{a}})", f"torch.{f}({{x}}, {{a}})[0]") for f in ("cummax", "cummin", "sort")),
    ("cumsum({x}, {a})", "torch.cumsum({x}, {a})"),
    ("cumprod(cos({x}), {a})", "torch.cumprod(torch.cos({x}), {a})"),
    ("flip({x}, {a})", "torch.flip({x}, [{a}])"),
    ("roll({x}, 5, {a})", "torch.roll({x}, 5, {a})"),
]
REDUCTIONS = [
    *((f"{f}({{x}}, {{a}})", f"torch.{f}({{x}}, {{a}})") for f in ("sum", "mean", "logsumexp")),
    *((f"{f}({{x}}, {{a}})", f"torch.a{f}({{x}}, {{a}})") for f in ("max", "min")),
    ("prod(cos({x}), {a})", "torch.prod(torch.cos({x}), {a})"),
    ("var({x}, {a})", "torch.var({x}, {a}, correction=0)"),
    ("median({x}, {a})", "torch.quantile({x}, 0.5, {a})"),
    ("fold(fn(s, row) = sin(s) + row, 0, {x})", "fold(lambda s, row: torch.sin(s) + row, {x})"),
]


@dataclass
class Step:
    twill: str
    torch: str
    shape: tuple


@dataclass
class Program:
    """The inputs are x0, x1..., each step binds the next such name, and all of them are summed
    into the result, so that no step is dead."""

    inputs: list  # of (shape, elements)
    steps: list

    def point(self):
        return ", ".join(f"reshape({values}, {list(shape)})" for shape, values in self.inputs)

    def twill(self):
        first = len(self.inputs)
        lines = [f"let x{i} = p[{i}]" for i in range(first)]
        lines += [f"let x{first + i} = {step.twill}" for i, step in enumerate(self.steps)]
        rest = " + ".join(f"mean(x{first + i})" for i in range(len(self.steps)))
        return "fn(p) {\n  " + "\n  ".join([*lines, f"x{len(lines) - 1} + {rest}"]) + "\n}"


# What the steps may call besides the builtins.
TWILL_HELPERS = """
fn with_row(x, row, value) {
  let y = x * 1
  y[row] = value
  y
}
"""


def broadcast(a, b):
    rank = max(len(a), len(b))
    pairs = list(zip((1,) * (rank - len(a)) + a, (1,) * (rank - len(b)) + b))
    fits = all(m == n or 1 in (m, n) for m, n in pairs)
    return tuple(max(pair) for pair in pairs) if fits else None


def resized(shape, axis, *sizes):
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def choices_along(rng, xs, ys, a):
    """Steps that use axis a of x, as (twill, PyTorch, shape)."""
    n = xs[a]
    whole, k = ":, " * a, rng.randint(1, n)
    ids = [rng.randrange(n) for _ in range(3)]
    yield from ((*pair, xs) for pair in rng.sample(ALONG_AXIS, 3))
    for twill, torch in rng.sample(REDUCTIONS, 3):
        yield twill, torch, resized(xs, a if "{a}" in twill else 0)
    yield f"{{x}}[{whole}{k - 1}]", None, resized(xs, a)
    yield f"{{x}}[{whole}{k - 1}::2]", None, resized(xs, a, (n - k) // 2 + 1)
    yield f"{{x}}[{whole}{ids}]", None, resized(xs, a, 3)
    yield f"topk({{x}}, {k}, {{a}})", f"torch.topk({{x}}, {k}, {{a}})[0]", resized(xs, a, k)
    yield "pad({x}, {a}, 1, 2, 0.3)", "pad({x}, {a}, 1, 2, 0.3)", resized(xs, a, n + 3)
    if n > 1:
        yield "diff({x}, {a})", "torch.diff({x}, dim={a})", resized(xs, a, n - 1)
    if len(ys) == len(xs) and resized(xs, a) == resized(ys, a):
        yield "concat([{x}, {y}], {a})", "torch.cat([{x}, {y}], {a})", resized(xs, a, n + ys[a])
    if broadcast(xs[1:], ys) == xs[1:]:
        yield f"with_row({{x}}, {rng.randrange(xs[0])}, {{y}})", None, xs


def choices_of_products(xs, ys):
    if len(ys) >= 2 and xs[-1] == ys[-2] and (batch := broadcast(xs[:-2], ys[:-2])) is not None:
        yield "{x} @ {y}", None, (*batch, *xs[-2:-1], ys[-1])
    if len(ys) == 1 and xs[-1] == ys[0]:
        yield "{x} @ {y}", None, xs[:-1]
    if len(ys) == 2 and xs[-1] == ys[1]:
        yield "linear({x}, {y})", "{x} @ {y}.T", (*xs[:-1], ys[0])
    if ys and xs[0] == ys[-1]:
        left, right = "abcdefg"[: len(xs) - 1], "tuvwxyz"[: len(ys) - 1]
        call = f'einsum("k{left},{right}k->{right}{left}", {{x}}, {{y}})'
        yield call, "torch." + call, (*ys[:-1], *xs[1:])
    if len(xs) == 3 and min(xs[1:]) >= 2:
        pooled = (xs[0], xs[1] - 1, xs[2] - 1)
        yield "maxpool2d({x}, 2, 1)", "F.max_pool2d({x}, 2, 1)", pooled
        yield "avgpool2d({x}, 2, 1)", "F.avg_pool2d({x}, 2, 1)", pooled
    if len(xs) == 3 and len(ys) == 3 and xs[0] == ys[0] and max(ys[1:]) <= min(xs[1:]) + 2:
        size = [(image + 2 - kernel) // 2 + 1 for image, kernel in zip(xs[1:], ys[1:])]
        yield (
            "conv2d({x}, unsqueeze({y}, 0), 2, 1) / 3",
            "F.conv2d({x}, {y}[None], None, 2, 1) / 3",
            (1, *size),
        )


def choices(rng, xs, ys, a):
    yield from ((*pair, xs) for pair in rng.sample(UNARY, 5))
    if (both := broadcast(xs, ys)) is not None:
        yield from ((*pair, both) for pair in rng.sample(BINARY, 6))
    if xs == ys:
        yield "stack([{x}, {y}], -1)", "torch.stack([{x}, {y}], -1)", (*xs, 2)
    yield "reshape({x}, -1)", "{x}.reshape(-1)", (math.prod(xs),)
    yield f"broadcast_to({{x}}, {[2, *xs]})", f"{{x}}.expand({[2, *xs]})", (2, *xs)
    if xs:
        order = rng.sample(range(len(xs)), len(xs))
        yield (
            f"transpose({{x}}, {', '.join(map(str, order))})",
            f"{{x}}.permute({order})",
            tuple(xs[i] for i in order),
        )
        yield from choices_along(rng, xs, ys, a)
        yield from 3 * list(choices_of_products(xs, ys))


def generate(seed):
    rng = random.Random(seed)
    shapes = [tuple(rng.choice((1, 2, 3, 3)) for _ in range(rng.randint(0, 3))) for _ in range(3)]
    apart = [(place + rng.random() / 2) / 40 for place in rng.sample(range(-60, 60), 81)]
    inputs = [(s, [apart.pop() for _ in range(math.prod(s))]) for s in shapes]
    steps, length = [], rng.randint(3, 9)
    while len(steps) < length:
        x = len(shapes) - 1 if rng.random() < 0.6 else rng.randrange(len(shapes))
        y = rng.randrange(len(shapes))
        axis = rng.randrange(len(shapes[x]) or 1)
        twill, torch, shape = rng.choice(list(choices(rng, shapes[x], shapes[y], axis)))
        if math.prod(shape) <= MOST_ELEMENTS and len(shape) <= 5:
            names = {"x": f"x{x}", "y": f"x{y}", "a": axis}
            steps.append(Step(twill.format(**names), (torch or twill).format(**names), shape))
            shapes.append(shape)
    return Program(inputs, steps)
