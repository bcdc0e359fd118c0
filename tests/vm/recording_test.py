"""Recorded calls change nothing: seeded programs give the same output, errors and status with
compilation off, on, and forced at the first call.

    PYTHONPATH=tests python3 -m vm.recording_test build/twill COUNT [FIRST_SEED]

A program has some functions that read and write shared state in every way that it can think of.
It calls them again and again, and between the calls changes values, shapes, dtypes, aliases,
branches and the functions themselves. It also calls them under transforms that follow the state.
Every bit of every result and of the state is printed.
"""

import random
import sys
import tempfile
from functools import partial
from pathlib import Path

from harness.suites import crashed, run_and_report, run_source
from harness.suites import run as run_command

PRELUDE = """
import "std/nn" as nn
import "std/num" as num
fn bits(x) = map(f64_to_str, reshape(x.to(f64), -1))
fn show(x) = print(map(fn(y) = [dtype(y), shape(y), sha256(str(bits(y)))[:8]], leaves([x])), x)
fn wave(c, n) = sin(arange(1, n + 1, 1) * c)
struct Point { x: F64, steps: I64 }
fn counter(start) {
  let total = start
  return { add: fn(x) { total = tanh(total + x); total }, get: fn() = total }
}
let (a, b, k, n, flag, word, whole) = [0.7, -1.3, 1, 3, true, "one", i64(2)]
let (u, v, m, big) = [wave(0.3, 3), wave(0.8, 3), reshape(wave(1.7, 9), 3, 3), wave(0.1, 700)]
let ids = [2, 0, 2].to(i64)
let (xs, ys) = [list(0.5, u * 2, 3), list(0.1, v * 3, 4)]
let (r, q) = [{ w: u + 1, s: 0.25 }, { w: v + 1, s: 0.75 }]
let (point, table, maybe) = [Point { x: 1, steps: 3 }, dict_new(), Some(0.4)]
table["key"] = 0.9
let (left, right) = [counter(0.1), counter(0.2)]
let (g, h, slope) = [fn(x) = x * 0.5, tanh, grad(fn(x) = sum(sin(x) * a))]
let (source, other) = [rng(5), rng(6)]
fn resize_all(size, dtype) {
  n = size
  u = cast(wave(0.3, n), dtype)
  v = cast(wave(0.8, n), dtype)
  m = cast(reshape(wave(1.7, n * n), n, n), dtype)
  for list in [xs, ys] { list[1] = u * 2 }
  for record in [r, q] { record.w = v + 1 }
}
fn state() = [a, b, k, whole, u, v, m, big, xs, ys, r, q, point, table, left.get(), right.get()]
fn digest(tree) = fold(fn(sum_so_far, y) = sin(sum_so_far + sum(y.to(f64))), 0, leaves([tree]))
fn followed(call) = fn(t) {
  mono_ns()
  (a, u) = [a * t[0], u * t[1]]
  r.w += t[0]
  xs[0] = t[1]
  let (total, twin) = [0, reshape(u, -1)]
  for i in range(7) {
    mono_ns()
    let result = call(twin)
    if i != 2 { total += digest(result) * a }
  }
  total + digest([b, v, m, q])
}
"""

# In these, S stands for any scalar, V for a vector of n elements, C for a condition, and T for a
# statement that leaves the names in scope alone.
SCALAR_LEAVES = """
a  |  b  |  s  |  0  |  1  |  2  |  -0.5  |  3.25  |  k  |  xs[0]  |  ys[0]  |  r.s  |  q.s
point.x  |  table["key"]  |  u[0]  |  v[k]  |  u[-1]  |  m[k, 1]  |  m[1][k]  |  big[k * 7]
left.get()  |  right.get()  |  rand()  |  randn(rng = source)  |  randn(rng = other)  |  pi
len(u)  |  f64(whole)  |  f64(ids[k])
"""
SCALARS = """
(S + S)  |  (S - S)  |  (S * S)  |  (S / (2 + square(S)))  |  (-S)  |  (S ^ 2)
(abs(S) ^ 1.5)  |  (S % 0.75)  |  (S * 4 // 3)  |  tanh(S)  |  exp(sin(S))  |  log(1 + abs(S))
sqrt(abs(S))  |  sigmoid(S)  |  relu(S)  |  floor(S)  |  cos(S)  |  maximum(S, S)
minimum(S, S)  |  clip(S, -0.5, S)  |  erf(S)  |  f64_fma(S, S, S)  |  f64_exp(tanh(S))
int(S * 3)  |  item(S)  |  f64(S * whole)  |  f64(whole + S)  |  (S / whole)  |  sum(V)
mean(V)  |  max(V)  |  var(V)  |  (V @ V)  |  logsumexp(V)  |  V[k]  |  V[1]  |  g(S)  |  h(S)
(if C { S } else { S })  |  (match maybe { Some(y) => y * S, None => S })
(match word { "one" => S, _ => S })  |  where(greater(S, S), S, S)  |  stop_grad(S)
det(m + 3 * eye(n))  |  grad(fn(s) = S * s * S)(S)  |  jvp(fn(s) = S * s)(S, S)[1]
grad(fn(s) = grad(fn(s) = S * s * s)(s))(S)  |  fold(fn(s, y) = tanh(s + y * S), 0, V)
sum(tensor([S, S, S]) * S)  |  f64(argmax(V))  |  sum(V > S)
value_and_grad(fn(x) = sum(V * x) * S)(V)[0]
"""
VECTOR_LEAVES = """
u  |  v  |  x  |  xs[1]  |  ys[1]  |  r.w  |  q.w  |  m[k]  |  m[:, 1]  |  zeros(n)  |  ones(n)
randn(n)  |  big[3:3 + n]  |  wave(b, n)
"""
VECTORS = """
(V + V)  |  (V - V)  |  (V * V)  |  (V / (2 + square(V)))  |  (S * V)  |  (V + S)  |  (-V)
tanh(V)  |  relu(V)  |  abs(V)  |  nn.gelu(V)  |  nn.softplus(V)
sigmoid(V)  |  (m @ V)  |  (V @ m)  |  linear(V, m)
sum(m * V, 0)  |  sum(m * V, 1)  |  max(m + V, 1)  |  softmax(V, 0)
mean(transpose(m) * unsqueeze(V, 1), 0)  |  where(V > V, V, S)  |  maximum(V, V)  |  cumsum(V)
flip(V)  |  sort(V)  |  concat([V[1:], V[:1]], 0)  |  stack([V, V])[1]  |  V.to(f32)
V.to(bf16).to(f64)  |  (V * (V < S))  |  g(V)  |  h(V)  |  (if C { V } else { V })  |  slope(V)
grad(fn(x) = sum(V * x) * S)(V)  |  jvp(fn(x) = V * x)(V, V)[1]
hvp(fn(x) = sum(V * x * x))(V, V)  |  vmap(fn(y) = y * a)(V)  |  solve(m + 9 * eye(n), V)
qr(m)[1][0]  |  (V + sum(V[ids]))  |  (V + randint(0, 3, n))  |  rand(n, rng = source)
real(fft(V))  |  linspace(S, S, n)  |  (fn(y) { y[k] = S; y[0] += S; y })(V * 1)
"""
CONDITIONS = """
flag  |  not flag  |  S > S  |  S <= S  |  S == S  |  k != 1  |  whole < 3  |  a < whole
word == "one"  |  any(V > S)  |  u == v  |  all_finite(V)  |  g == h
"""
STATEMENTS = """
nn.softplus = h  |  s = num.norm(V)
let s = S  |  let x = V  |  s = S  |  x = V  |  s += S  |  a = tanh(S)  |  b = cos(S)
u = tanh(V)  |  v = u  |  u[k] = tanh(S)  |  v[1] += sin(S)  |  v[:2] = tanh(V[1:3])
m[k, 2] = sin(S)  |  m[1] = tanh(V)  |  big[k * 7] = sin(S)  |  big[5] += sin(S)
big[ids] = tanh(V[:3])  |  xs[0] = sin(S)  |  ys[1] = tanh(V)  |  xs[1][0] = sin(S)
r.s = sin(S)  |  q.w = tanh(V)  |  r.w[2] = sin(S)  |  point.x = sin(S)
point.steps = 3 * tanh(S)  |  table["key"] = sin(S)  |  left.add(S)  |  right.add(S)
maybe = Some(sin(S))  |  flag = C  |  whole = 1 + (whole + 1) % 3  |  k = (k + 1) % 3
(a, b) = [b, a]  |  (r, q) = [q, r]  |  if C { T } else { T }  |  if C { T }
for i in range(3) { T; s += V[i] }  |  for y in V { s = tanh(s + y * S) }
if C { return [s, x] }  |  assert(not isnan(S) or true)  |  let y = list(); push(y, S); s = y[0]
let y = fn(z) = z * s; s = y(S)  |  g = h
"""
RESULTS = """
S  |  V  |  [S, V]  |  { s: S, x: V, name: word }  |  Some(V)  |  [x, x]  |  u  |  r  |  [xs, S]
C  |  ()
"""

CHANGES = """
nn.gelu = sin  |  nn = {{ gelu: cos, softplus: nn.softplus }}
a = {number}  |  b = {number}  |  a = {whole}  |  b = i64({whole})  |  a = {number}.to(f32)
k = {index}  |  k = i64({index})  |  flag = not flag  |  word = "two"  |  word = "one"
whole = i64({whole})  |  whole = {whole}  |  resize_all({size}, "f64")
resize_all({size}, "f64")  |  resize_all(n, "f32")  |  u = wave({number}, n)  |  v = u
v = u * 1  |  u[0] = {number}  |  m[1, 1] = {number}  |  big[7] = {number}  |  xs[1] = u
r.w = v  |  q.w = r.w  |  ys = xs  |  ys = list(0.3, v * 2, 1)  |  push(xs, 1)
xs[0] = {number}  |  q = r  |  q = {{ s: {number}, w: v * 2 }}  |  r.s = {number}  |  r.more = 1
table["other"] = 2  |  table["key"] = {number}  |  maybe = None  |  maybe = Some({number})
point = {{ x: {number}, steps: 1 }}  |  right = left  |  right = counter({number})
left = {{ ...left, get: right.get }}  |  g = fn(x) = x * a  |  g = sin  |  h = sin
h = fn(x) = x + 0 * b  |  slope = grad(fn(x) = sum(x * x * b))  |  other = source
other = rng({index})  |  seed({index})  |  rand()  |  ids = [1, 1, 0].to(i64)  |  sigmoid = cos
a = 0  |  b = -1 * 0
"""
# F is a function of a vector of two elements, which makes the state depend on them.
TRANSFORMS = """
grad(F)([0.9, 1.1])  |  value_and_grad(F)([1.1, 0.9])  |  jvp(F)([0.9, 1.1], [1, 2])
hvp(F)([0.9, 1.1], [1, 2])  |  hessian(F)([0.9, 1.1])  |  grad(checkpoint(F))([0.9, 1.1])
vmap(fn(d) = jvp(F)([0.9, 1.1], d)[1])(eye(2))  |  jacobian(fn(t) = F(t) * wave(1, 80))([0.9, 1.1])
grad(fn(t) = jvp(F)(t, t)[1])([0.9, 1.1])  |  jacobian(fn(t) = F(t) * t)([0.9, 1.1])
jvp(fn(t) = jvp(F)(t, [1, 2])[1])([0.9, 1.1], [2, 1])  |  grad(F)([0.8, 1.2])
"""
FAULTS = """
k = 7  |  k = 0.5  |  ids = [0, 1, 99].to(i64)  |  v = zeros(n + 1)  |  whole = i64(0)
r = {{}}  |  a = nan  |  m = m * inf
"""


def choices(text):
    return [each.strip() for each in text.strip().replace("\n", "|").split("|")]


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def pick(self, text):
        return self.rng.choice(choices(text))

    def expand(self, template, depth):
        def replacement(i, letter):
            is_word = template[i + 1 : i + 2].isalpha() or template[i - 1 : i].isalpha()
            return letter if is_word or letter not in "SVCT" else self.part(letter, depth - 1)

        return "".join(replacement(i, letter) for i, letter in enumerate(template))

    def part(self, letter, depth):
        is_leaf = depth <= 0 or self.rng.random() < 0.2
        if letter == "T":
            plain = [each for each in choices(STATEMENTS) if "T" not in each and "let" not in each]
            return self.expand(self.rng.choice(plain), depth)
        table = {
            "S": SCALAR_LEAVES if is_leaf else SCALARS,
            "V": VECTOR_LEAVES if is_leaf else VECTORS,
            "C": CONDITIONS,
        }[letter]
        return self.expand(self.pick(table), depth)

    def statements(self):
        count = self.rng.randint(0, 4)
        return "\n".join(self.expand(self.pick(STATEMENTS), 3) for _ in range(count))

    def function(self, name):
        """Its hot code is its body, or a loop's turn that may share slots with a closure."""
        body, result = self.statements(), self.expand(self.pick(RESULTS), 3)
        if self.rng.random() < 0.4:
            turn = self.statements()
            body = f"""let peek = fn() = s
{body}
for turn in range(4) {{
rng_state()
for again in range(2) {{
{turn}
s = tanh(s + peek() * again + x[again])
}}
}}"""
        return f"fn {name}(s, x = v) {{\n{body}\nreturn {result}\n}}"

    def change(self, text):
        return self.pick(text).format(
            number=f"({self.rng.uniform(-2, 2):.3f})",
            whole=self.rng.randint(1, 3),
            index=self.rng.randint(0, 2),
            size=self.rng.choice([3, 3, 4, 9, 10, 20, 70]),
        )

    def transformed(self, template, names):
        call = f"{self.rng.choice(names)}({self.pick('0.3|a|a, twin|b, u|xs[0], r.w')})"
        return f"show({template.replace('F', f'followed(fn(twin) = {call})')})"

    def program(self):
        names = [f"f{i}" for i in range(4)]
        lines = [PRELUDE, *map(self.function, names)]
        arguments = [self.pick("0.3|a|b, u|a, v|1, r.w") for _ in names]
        calls = [f"{name}({given})" for name, given in zip(names, arguments)]
        for step in range(14):
            if step % 6 == 1:
                lines.append(f"for i in range(150) {{ {self.rng.choice(calls)}; rng_state() }}")
            if step % 3 == 2:
                lines.append(self.transformed(self.pick(TRANSFORMS), names))
            lines += [f"show({call})" for call in calls]
            lines.append("show([state(), rand(), rand(rng = source), flag])")
            lines.append(self.change(FAULTS if step == 11 else CHANGES))
        lines.append(self.transformed("vmap(F)([[0.9, 1.1], [1.2, 0.8]])", names))
        return "\n".join(lines) + "\n"


def outcome(twill, path, mode, *flags):
    command = ["env", f"TWILL_COMPILE={mode}", twill, "run", "--no-check", *flags, path]
    done = run_command(command)
    return done.returncode, done.stdout, done.stderr


def agrees(twill, seed):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "test.tw")
        path.write_text(Writer(seed).program())
        plain = outcome(twill, path, "0")
        if crashed(plain[0], plain[2]):
            return f"crashed: {plain[2]}"
        for mode in ["1", "always"]:
            compiled = outcome(twill, path, mode)
            if compiled != plain:
                lines = zip("".join(plain[1:]).splitlines(), "".join(compiled[1:]).splitlines())
                first = next((pair for pair in lines if pair[0] != pair[1]), compiled[2])
                return f"TWILL_COMPILE={mode} ends with {compiled[0]}, and differs: {first}"
    return None


def programs_are_recorded(twill):
    """Without this, the comparison could pass because nothing runs, or nothing is compiled."""
    lines = recordings = 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "test.tw")
        for seed in range(8):
            path.write_text(Writer(seed).program())
            _, printed, dumped = outcome(twill, path, "always", "--dump=ir")
            lines += printed.count("\n")
            recordings += dumped.count("scheduled as")
    if lines < 8 * 30 or recordings < 8 * 10:
        return f"8 programs printed only {lines} lines, and made {recordings} recordings"
    return None


def shapes_that_keep_changing_take_bounded_memory(twill):
    source = """
fn f(x) = sum(tanh(x * 2 + 1) * x - x)
let (total, peak) = [0, 0]
for i in range(30000) {
  total += grad(f)(ones(1 + i % 7, 1 + i % 11, 1 + i % 13))[0, 0, 0]
  peak = maximum(peak, mem_live_bytes())
}
print(peak < 4e6)
"""
    printed = [run_source(twill, source, TWILL_COMPILE=mode).stdout for mode in ["1", "always"]]
    return None if printed == ["true\n"] * 2 else f"it printed {printed}"


def steps_are_replayed_under_transforms(twill):
    """The clock keeps the transform's own call from being recorded. The count of allocations shows
    that the step is replayed."""
    source = """
fn step(y, q) {
  for i in range(20) { y = y + 0.01 * sin(q * y) }
  y
}
fn run(q) {
  let y = [1, 2]
  for i in range(50) { mono_ns(); y = step(y, q) }
  sum(y)
}
for f in [grad(run), fn(q) = jvp(run)(q, q), vmap(run)] {
  for i in range(3) { f([0.5, 0.7]) }
  let (allocations, bytes) = [mem_allocs(), mem_live_bytes()]
  for i in range(3) { f([0.5, 0.7]) }
  print((mem_allocs() - allocations) / 150 < 40, mem_live_bytes() - bytes < 1000)
}
"""
    printed = [run_source(twill, source, TWILL_COMPILE=mode).stdout for mode in ["0", "always"]]
    return None if printed == ["false true\n" * 3, "true true\n" * 3] else f"it printed {printed}"


def seeded(twill, seeds):
    return [(f"program {seed}", partial(agrees, twill, seed)) for seed in seeds]


def tests(build):
    for test in [
        programs_are_recorded,
        steps_are_replayed_under_transforms,
        shapes_that_keep_changing_take_bounded_memory,
    ]:
        yield test.__name__.replace("_", " "), partial(test, build.twill)
    yield from seeded(build.twill, range(8 if build.is_slow else 40))


if __name__ == "__main__":
    first = int(sys.argv[3]) if len(sys.argv) > 3 else 0
    twill = str(Path(sys.argv[1]).resolve())
    sys.exit(run_and_report(seeded(twill, range(first, first + int(sys.argv[2])))))
