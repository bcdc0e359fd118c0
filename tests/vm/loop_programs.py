"""Random programs of scalar loops, made to upset the guesses of the loop compiler.

Expressions come in sorts. A `whole` is a small whole number and an `integer` is an I64 or a whole
number, so both are safe in subscripts and bit operations. A `real` may be any scalar. Now and then
a program breaks these rules, and then it may fail.
"""

import random

PRELUDE = """
struct Counter { count: I64, total: F64, any: Any }
enum Shape { Dot, Line(F64), Many(Any) }
let digest: I64 = 0
fn show(x) = if x != x { "nan" } else { str(dtype(x)) + ":" + str(x) + ":" + str(f64_bits(x)) }
fn show_all(xs) = print(map(show, xs))
fn mix(x) { digest = digest * 31 + if x != x { 7 } else { f64_bits(x) } }
fn swap(xs, i, j) { let kept = xs[i]; xs[i] = xs[j]; xs[j] = kept }
fn bump(c, by = 1) { c.count += by; c.count }
fn twice(x) = x + x
fn halved(x: F64) -> F64 = x / 2
fn clamp(x, low, high) { if x < low { return low }; if x > high { return high }; x }
fn gcd(a: I64, b: I64) -> I64 { while b != 0 { (a, b) = [b, a % b] }; a }
fn total(xs) { let sum = 0; for x in xs { sum += x }; sum }
fn fill(xs, x) { for i in range(2) { xs[i] = x } }
fn depth(n) = if n <= 0 { 0 } else { 1 + depth(n - 1) }
fn noisy(x) { digest += 1; if digest band 63 == 0 { print("noisy") }; x }
fn adder(by) = fn(x) { by += 1; x + by }
"""

VARIABLES = """
let (w0, w1, n0, n1, r0, r1, r2) = [{}, {}, {}, {}, {}, {}, {}]
let (flag, text) = [true, "a text to scan"]
let (v0, m0) = [linspace(-1, 2, 8) * 3, reshape(arange(0, 24, 1), 3, 8)]
let ids = arange(0, 8, 1).to(i64)
let (l0, stack) = [{}, list(1, 2)]
let (v1, l1, rows) = [{}, {}, [l0, map(fn(x) = x, v0), l0[0:8]]]
let (c0, c1) = [Counter {{ count: 0, total: 0, any: 1 }}, {{ any: 2.5, total: 1, count: 3 }}]
let (nest, f) = [{{ items: l0, inner: c0, g: twice }}, {}]
let (table, buffer, source) = [dict_new(), buf_new(8), rng(3)]
let (shapes, streams) = [[Dot, Line(2), Many(i64(3)), Many(0.5), None], {{ h: rng(4) }}]
let copies = list()
fn share() {{ copies = list(reshape(v0, 2, 4), reshape(m0, 24), l0[0:len(l0)]) }}
share()
fn reach(x) {{ r0 = r0 / 2 + x; w0 }}
"""

EDGES = (
    "0 -0 1 -1 0.5 -2.5 3.0 1e300 (0/0) (1/0) 4503599627370496 9007199254740993 2147483648".split()
)
EDGES += ["9223372036854775807", "9223372036854775808", "-4503599627370497", "1e-320"]
UNARY = (
    "abs sqrt floor ceil round exp log sin tanh square relu sign f64 int f64_floor f64_sqrt".split()
)
EDGE_I64S = ["i64(-9223372036854775808)", "i64(9007199254740992)", "i64(0)", "i64(64)"]
EXACT = "f64 int abs f64_floor f64_round bnot".split()
BINARY = "minimum maximum f64_mod f64_pow shl".split()
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]
OPERATORS = [*COMPARISONS, *"+ - * / // % + - * / // % ^ band bor xor shl shr".split()]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.wildness = self.random.choice([0, 0, 0.002, 0.02])
        self.is_systems = self.random.random() < 0.5
        self.names = {"whole": ["w0", "w1"], "integer": ["n0", "n1"], "real": ["r0", "r1", "r2"]}
        self.count = 0

    def pick(self, *choices):
        """One of the choices, with each <sort> in it written out."""
        return self.fill(self.random.choice(choices))

    def fill(self, template):
        first, *rest = template.split("<<")
        parts = (part.split(">>", 1) for part in rest)
        return first + "".join(self.write(sort) + after for sort, after in parts)

    def write(self, sort):
        self.count += 1
        if sort in self.names and self.random.random() < self.wildness:
            return self.pick(*EDGES, "<<real>>", "flag", "v0")
        is_leaf = self.count > self.budget or self.random.random() < 0.35
        return getattr(self, sort + "_leaf" if is_leaf and sort in self.names else sort)()

    def fresh(self):
        self.serial = getattr(self, "serial", 0) + 1
        return f"x{self.serial}"

    def whole_leaf(self):
        return self.pick(*self.names["whole"] * 2, str(self.random.randint(-3, 9)), "len(stack)")

    def whole(self):
        return self.pick(
            "(<<whole>> + <<whole>>)",
            "(<<whole>> - <<whole>>)",
            "(<<whole>> * <<whole>> % 1000)",
            "(<<whole>> * <<whole_leaf>>)",
            "(<<whole>> % 7)",
            "(<<whole>> % -4)",
            "(<<whole>> // 4)",
            "(<<whole>> // (abs(<<whole>>) + 1))",
            "(-<<whole>>)",
            "minimum(<<whole>>, <<whole>>)",
            "maximum(<<whole>>, <<whole>>)",
            "text[<<index>>]",
            "buf_get8(buffer, <<index>>)",
            'str_find(text, "t", <<index>>)',
            "len(table)",
            "(match <<integer>> { 0 => <<whole>>, -1 => 4, k if k > 5 => 1, _ => <<whole>> })",
            "(if <<truth>> { <<whole>> } else { <<whole>> })",
        )

    def integer_leaf(self):
        return self.pick(
            *self.names["integer"] * 2, "<<whole_leaf>>", "c0.count", "nest.inner.count"
        )

    def integer(self):
        return self.pick(
            "i64(<<whole>>)",
            "(i64(<<integer>>) * <<integer>>)",
            "(i64(<<integer>>) * 6364136223846793005)",
            "(<<whole>> + i64(<<integer>>))",
            "(i64(<<integer>>) - <<integer>>)",
            "(<<integer>> // 8)",
            "(<<integer>> % 4)",
            "(i64(<<integer>>) % (<<integer>> bor 1))",
            "(<<integer>> // (<<whole>> bor 1))",
            "(<<integer>> xor <<integer>>)",
            "(<<integer>> shl <<whole>>)",
            "shr(<<integer>>, <<integer>>)",
            "bnot(<<integer>>)",
            "(-<<integer>>)",
            "ids[<<index>>]",
            "gcd(<<whole>>, 360)",
            "bump(c0)",
            "c1.bump(<<whole>>)" if self.wildness else "bump(c1, <<whole>>)",
        )

    def real_leaf(self):
        return self.pick(
            *self.names["real"] * 3, "<<integer_leaf>>", "<<whole_leaf>>", "0.75", "2.0", "<<edge>>"
        )

    def edge(self):
        return self.pick(*EDGES) if self.random.random() < 0.3 else "1.25"

    def real(self):
        return self.pick(
            *(f"(<<real>> {op} <<real>>)" for op in "+-*+-*"),
            "(f64(<<real>>) / f64(<<real>>))",
            "(<<real>> / 4)",
            "(<<real>> % 3)",
            "(f64(<<real>>) % f64(<<real>>))",
            "(<<real>> // 2.5)",
            "(<<real>> ^ 2)",
            "(<<real>> ^ <<whole_leaf>>)",
            "(-<<real>>)",
            "(<<real>> or <<real>>)",
            self.random.choice(UNARY) + "(f64(<<real>>))",
            self.random.choice(["maximum", "minimum", "atan2"]) + "(f64(<<real>>), <<whole>>)",
            "maximum(f64(<<real>>), f64(<<real>>))",
            "f64_fma(<<real>>, <<real>>, <<real>>)",
            "f64_mod(<<real>>, <<real>>)",
            "(if <<truth>> { <<real>> } else { <<real>> })",
            "(r1 + { r1 = <<real>>; 1 })",
            *["<<place>>"] * 6,
            "<<integer>>",
            "<<whole>>",
            "rand()",
            "randn()",
            self.random.choice(["rand(rng = source)", "rng_norm(streams)", "rng_f64(source)"]),
            "dict_or(table, <<index>>, <<real>>)",
            "clip(f64(<<real>>), f64(<<real>>), <<whole>>)",
            "(match <<shape>> { Line(x) => x, Many(3) => <<real>>, Many(x) => -x, _ => <<real>> })",
            "f(<<real>>)",
            "nest.g(<<real>>)",
            "(<<real>>).halved()",
            "clamp(<<real>>, -5, <<real>>)",
            "total(<<vector>>)",
            "reach(<<real>>)",
            self.random.choice(["noisy(<<real>>)", "depth(<<index>>)", "twice(<<real>>)"]),
        )

    def truth(self):
        op = self.random.choice(COMPARISONS)
        return self.pick(
            f"<<real>> {op} <<real>>",
            f"<<whole>> {op} <<whole>>",
            f"<<integer>> {op} <<real>>",
            "<<whole>> % 3 == 0",
            "(<<truth>> and <<truth>>)",
            "(<<truth>> or <<truth>>)",
            "(not (<<truth>>))",
            "flag",
            "f64_signbit(<<whole>> * <<whole>>)",
            "dict_has(table, <<index>>)",
            "(<<shape>> != <<shape>>)",
            "(<<shape>> == Dot)",
            '(text == "a text to scan")',
        )

    def index(self):
        if self.random.random() < self.wildness:
            return self.pick("<<whole>>", "<<real>>", "<<whole>> % 9")
        return self.pick(*["<<whole>> % 8"] * 3, "<<integer>> band 7", "3", "<<whole>> / 1.0 % 8")

    def shape(self):
        return self.pick("shapes[<<whole>> % 5]", "shapes[1]")

    def vector(self):
        return self.pick("v0", "v1", "l0", "l1", "nest.items", "rows[<<whole>> % 3]")

    def place(self):
        return self.pick(
            *["<<vector>>[<<index>>]"] * 5,
            "<<vector>>[-1 - <<whole>> % 8]",
            "m0[<<whole>> % 3, <<index>>]",
            "m0[<<whole>> % 3][<<index>>]",
            "c0.total",
            "c0.any",
            "c1.any",
            "stack[-1]",
        )

    def storable(self):
        return self.pick("f64(<<real>>)", "f64(<<real>>)", "<<whole>>", "i64(<<whole>>)")

    def upset(self):
        """What changes a type, an alias or a callee under the compiled code."""
        return self.pick(
            "print(show(<<real>>))",
            "w0 = i64(w0)",
            "n0 = f64(n0 % 100)",
            "v1 = v0",
            "v1 = v0 + 0",
            "v1 = reshape(v0, 8)",
            "(v0, v1) = [v1, v0]",
            "(l0, l1) = [l1, l0]",
            "(v1, l1) = [l1, v1]",
            "(c0, c1) = [c1, c0]",
            "l1 = l0[0:len(l0)]",
            "l0 = append(l0, 1)",
            "rows[1] = l1",
            "nest.items = v0",
            'c1 = with_field(c1, "any", 4)',
            "f = <<function>>",
            "nest.g = halved",
            "twice = fn(x) = x * 3",
            "seed(5)",
            *["share()"] * 4,
            "streams.h = source",
            "shapes[1] = Many(<<real>>)",
            "table = dict_new()",
        )

    def function(self):
        return self.pick("twice", "halved", "adder(1)", "f64", "reach", "fn(x) = x - r2")

    def declaration(self):
        sort, name = self.random.choice(list(self.names)), self.fresh()
        annotation = {"whole": "", "integer": ": I64", "real": self.pick("", "", ": F64")}[sort]
        line = f"let {name}{annotation} = {self.write(sort)}"
        self.names[sort] = [*self.names[sort], name]
        return line

    def statement(self):
        self.count, self.budget = 0, self.random.choice([2, 5, 10])
        whole, integer, real = (self.random.choice(names) for names in self.names.values())
        update = self.random.choice(["=", "=", "+=", "-=", "*="])
        simple = [
            "<<declaration>>",
            "<<declaration>>",
            f"{whole} = <<whole>> % 1000",
            f"{whole} += 1",
            f"{integer} = <<integer>>",
            f"{real} {update} <<real>>",
            f"{real} {update} <<real>>",
            f"({real}, r2) = [<<real>>, {real}]",
            "<<place>> = <<storable>>",
            f"<<place>> {update} f64(<<real>>)",
            "ids[<<index>>] = <<integer>>",
            "c0.count = <<whole>>",
            "flag = <<truth>>",
            "if len(rows) < 9 { push(rows, <<vector>>) }",
            "if <<truth>> { l1 = rows[<<whole>> % 3] }",
            "buf_set8(buffer, <<index>>, <<integer>>)",
            "table[<<index>>] = <<real>>",
            "if dict_has(table, 3) { table[3] += <<real>> } else { dict_set(table, 3, 1) }",
            "match <<shape>> { Dot => mix(1), Line(_) => { <<jump>> }, _ => { r2 = <<real>> } }",
            "mix(<<real>>)",
            "mix(<<real>>)",
            "swap(<<vector>>, <<index>>, <<index>>)",
            "if len(stack) < 40 { push(stack, <<real>>) } else { mix(pop(stack) + stack.pop()) }",
            "if <<truth>> { <<jump>> }",
        ]
        rare = ["if <<rarely>> { <<upset>> }"] * 2 + ["if <<rarely>> { fill(l0, <<whole>>) }"]
        compound = ["if <<truth>> <<block>>", "if <<truth>> <<block>> else if <<truth>> <<block>>"]
        compound += ["<<block>>", "<<inner_loop>>", "<<inner_loop>>"]
        return self.pick(*simple, *rare, *(compound if self.nesting < 3 else []))

    def rarely(self):
        return self.pick("turn % 97 == 5", "turn == 3", "turn == 1100", "turn % 2 == 0")

    def jump(self):
        if self.loops > 1:
            return self.pick("break", "continue")
        leave = "return <<real>>" if self.in_function else "break"
        return self.pick("continue", "if turn > 1150 { " + leave + " }")

    def block(self, first=None, **bound):
        outer = dict(self.names)
        for sort, name in bound.items():
            self.names[sort] = [*self.names[sort], name]
        self.nesting += 1
        lines = [first] if first else []
        lines += [
            self.statement() for _ in range(self.random.randint(1, 7 - 2 * min(self.nesting, 3)))
        ]
        self.nesting -= 1
        self.names = outer
        return "{\n" + "\n".join(lines) + "\n}"

    def inner_loop(self):
        name, count = self.fresh(), self.fresh()
        head, first, bound = self.random.choice(
            [
                (f"for {name} in range(<<whole>> % 4) ", None, {"whole": name}),
                (f"for {name} in range(<<integer>> band 3, -2, -2) ", None, {"whole": name}),
                (f"for {name} in range(1, <<whole>> % 5 - 2, w1 bor 1) ", None, {"whole": name}),
                (f"for {name} in <<vector>> ", f"if {name} > 2 {{ break }}", {"real": name}),
                (f"for ({name}, _) in [[1, 2], [3.5, 4]] ", None, {"real": name}),
                (f"let {count} = 0\nwhile {count} < 3 and <<truth>> ", f"{count} += 1", {}),
            ]
        )
        head = self.fill(head)
        self.loops += 1
        body = self.block(first, **bound)
        self.loops -= 1
        return head + body

    def outer_loop(self):
        self.nesting, self.loops = 0, 1
        head, first = self.random.choice(
            [
                ("for turn in range(turns) ", "let i = turn"),
                ("for turn in range(turns, 0, -1) ", "let i = turn"),
                ("for turn in arange(0, turns, 1) ", "let i = turn"),
                ("let turn = 0\nwhile turn < turns ", "let i = turn\nturn += 1"),
                ("let turn: I64 = 0\nwhile { turn += 1; turn < turns } ", "let i = f64(turn)"),
            ]
        )
        return head + self.block(first, whole="i")

    def section(self):
        """Variables, a loop that is run some times, and all that it may have changed."""
        self.count, self.budget = 0, 0
        scalars = [
            "2",
            "-3",
            "i64(5)",
            self.pick("7", "i64(-9)"),
            "0",
            "0.5",
            self.pick("1", "<<edge>>"),
        ]
        items = self.pick(
            "map(f64, range(20))", "map(i64, range(16))", "list(1, i64(2), 3.5, 4, 5, 6, 7, 8)"
        )
        aliases = [
            self.pick("v0", "v0 * 2", "v0[0:8]"),
            self.pick("l0", "l0[0:len(l0)]", "range(8)"),
        ]
        variables = VARIABLES.format(*scalars, items, *aliases, self.pick("twice", "adder(2)"))
        home = self.random.choice(["top level", "locals", "locals", "upvalues"])
        self.in_function = home != "top level"
        loop = self.outer_loop()
        report = (
            "show_all([w0, w1, n0, n1, r0, r1, r2, c0.count, c0.total, c0.any, c1.count, c1.any])\n"
        )
        report += "map(show_all, [v0, v1, l0, l1, stack, ids, m0[1], rows[1], rows[2]])\n"
        report += "print(copies, flag, digest, table, buffer, show(rand()), source, streams)\n"
        turns = self.pick("[1200]", "[1200, 40]", "[600, 500, 9, 9]")
        if home == "top level":
            return f"{variables}for turns in {turns} {{\n{loop}\n{report}}}\n"
        if home == "upvalues":
            calls = f"for turns in {turns} {{\nprint(str(work(turns)))\n{report}<<upset>>\n}}"
            return f"{{{variables}fn work(turns) {{\n{loop}\n}}\n{self.fill(calls)}\n}}\n"
        name = self.fresh()
        calls = f"for turns in {turns} {{ print(str({name}(turns))) }}"
        return f"fn {name}(turns) {{{variables}{loop}\n{report}}}\n{calls}\n"

    def operand(self, name, value):
        """One of the ways in which the compiler may come to know a value."""
        return self.pick(
            name, name, f"({value})", f"both[{'ab'.index(name)}]", f"mixture[at{name}]"
        )

    def operation(self):
        """A loop of its own for one operation on two edge cases, so that it is freshly guessed."""
        a, b = (self.pick(*EDGES, *EDGE_I64S, "<<small>>", "i64(<<small>>)") for _ in "ab")
        x, y = self.operand("a", a), self.operand("b", b)
        op, test = self.random.choice(OPERATORS), "true"
        if op in ("/", "//", "%"):
            test = "b != 0"
        if op == "/" and self.is_systems and ("i64" in a + b or "9007" in a + b or "807" in a + b):
            test = "b != 0 and (f64(a) % 1 != 0 or f64(b) % 1 != 0 or abs(f64(b)) == 1 and a == 3)"
        calls = [f"{self.random.choice(UNARY)}(f64({x}))", f"{self.random.choice(EXACT)}({x})"]
        calls += [f"{self.random.choice(BINARY)}({x}, {y})", f"-{x}", f"f64_from_bits({x} shr 12)"]
        expression = self.pick(*[f"{x} {op} {y}"] * 9, *calls)
        return (
            f"{{ let (a, b, ata, atb, r) = [{a}, {b}, 0, 1, list()]\n"
            "let (both, mixture) = [list(a, b), list(a, b, 0.5, i64(1))]\n"
            f"if {test} {{ for i in range(7) {{ push(r, {expression}) }} }}\n"
            "print(map(fn(x) = if x == true or x == false { x } else { show(x) }, r)) }\n"
        )

    def small(self):
        return str(self.random.randint(-9, 9))


def program(seed):
    writer = Writer(seed)
    sections = [writer.section() for _ in range(3)]
    sections.insert(0, "".join(writer.operation() for _ in range(40)))
    return ("mode systems\n" if writer.is_systems else "") + PRELUDE + "".join(sections)
