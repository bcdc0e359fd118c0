"""Seeded programs for the checker, with functions, branches, loops, mutation, records and
computed sizes.

Each piece of a program is made with a model of what it does to shapes, so that the next piece can
be made to fit. In most programs one size is then made wrong, and about half fail. Which ones do is
for twill's run to say: the model only steers.

No size is written as a literal, so the type check finds none of the errors. It would refuse one
in a branch that is never taken.
"""

import pickle
import random
from collections import ChainMap
from typing import Any, Callable, NamedTuple

PRELUDE = """\
let one = 1
fn unseen(x) = dict_or(hidden, "absent" + str(rand()), x)
let hidden = dict_new()
hidden[str(rand())] = unit
"""


class Piece(NamedTuple):
    """An expression or statement, and its effect on a model. A tensor is a tuple of sizes."""

    text: str
    run: Callable[[ChainMap], Any]


class MisfitError(Exception):
    pass


class LoopJumpError(Exception):
    pass


class ReturnError(Exception):
    pass


def require(condition):
    if not condition:
        raise MisfitError


def broadcast(a, b):
    require(all(x == y or 1 in (x, y) for x, y in zip(a, b)))
    return tuple(y if x == 1 else x for x, y in zip(a, b))


def product(a, b):
    require(a[1] == b[0])
    return (a[0], b[1])


def joined(a, b, axis):
    require(a[1 - axis] == b[1 - axis])
    return (a[0] + b[0], a[1]) if axis == 0 else (a[0], a[1] + b[1])


def made(rows, columns):
    require(0 < rows < 200 and 0 < columns < 200)
    return (rows, columns)


def reshaped(a, rows, columns):
    require(a[0] * a[1] == rows * columns)
    return made(rows, columns)


def sliced(a, stop):
    require(0 < stop <= a[0])
    return (stop, a[1])


def item(container, key):
    require(key in container if isinstance(container, dict) else 0 <= key < len(container))
    return container[key]


def combine(template, effect, *parts):
    text = template.format(*(part.text for part in parts))
    return Piece(text, lambda model: effect(*(part.run(model) for part in parts)))


def constant(text, value):
    return Piece(text, lambda _: value)


def variable(name):
    return Piece(name, lambda model: model[name])


def visible(model):
    return {name: value for scope in reversed(model.maps) for name, value in scope.items()}


def copied(model):
    """Two names for one list or record stay so."""
    return ChainMap(*pickle.loads(pickle.dumps(model.maps)))


def assign(model, name, value):
    next(scope for scope in model.maps if name in scope)[name] = value


def sequence(pieces):
    def run(model):
        for piece in pieces:
            piece.run(model)

    return Piece("\n".join(piece.text for piece in pieces), run)


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.is_determined = seed % 2 == 0  # nothing is hidden from the checker
        self.sizes_until_fault = self.random.randrange(1, 20) if self.chance(0.9) else -1
        self.names = 0
        self.depth = 0
        self.in_loop = self.in_function = False

    def chance(self, probability):
        return self.random.random() < probability

    def new_name(self, letter):
        self.names += 1
        return f"{letter}{self.names}"

    def perhaps_hidden(self, piece):
        if self.is_determined or self.chance(0.9):
            return piece
        return combine("unseen({})", lambda value: value, piece)

    # Expressions

    def place(self, model, kind):
        """A variable, field or item that holds a value of that Python type."""
        found = []
        for name, value in sorted(visible(model).items()):
            keys = (
                value if type(value) is dict else range(len(value)) if type(value) is list else ()
            )
            found += [(name, key) for key in keys if type(value[key]) is kind][:3]
            found += [(name, None)] if type(value) is kind else []
        name, key = self.random.choice(found)
        place = variable(name)
        if key is not None:
            text = f"{name}.{key}" if type(key) is str else f"{name}[{key} * one]"
            place = Piece(text, lambda now: item(now[name], key))
        return self.perhaps_hidden(place)

    def number(self, model):
        form = self.random.randrange(5)
        if form == 0:
            return combine("len({})", len, self.place(model, list))
        if form == 1:
            return combine("shape({})[1]", lambda a: a[1], self.place(model, tuple))
        if form == 2:
            return combine("len({})", lambda a: a[0], self.place(model, tuple))
        return self.place(model, int)

    def size(self, model, wanted):
        """An expression that is now `wanted`, unless this is the one to be wrong."""
        self.sizes_until_fault -= 1
        if self.sizes_until_fault == 0:
            wanted += self.random.choice([1, 2])
        base = self.number(model)
        gap = wanted - base.run(model)
        return combine(f"({{}} + {gap})", lambda n: n + gap, base) if gap else base

    def new_tensor(self, model, rows=None, columns=None):
        sizes = [self.size(model, n or self.random.randrange(2, 6)) for n in (rows, columns)]
        maker = self.random.choice(["zeros({}, {})", "randn({}, {})", "ones([{}, {}])"])
        return combine(maker, made, *sizes)

    def tensor(self, model, nesting=2):
        if nesting == 0 or self.chance(0.2):
            return self.place(model, tuple)
        a = self.tensor(model, nesting - 1)
        rows, columns = a.run(model)
        forms = [
            lambda: combine("({} + {})", broadcast, a, self.new_tensor(model, rows, columns)),
            lambda: combine("({} * {})", broadcast, a, self.new_tensor(model, 1, columns)),
            lambda: combine("({} @ {})", product, a, self.new_tensor(model, columns)),
            lambda: combine(
                "linear({}, {})",
                lambda x, w: product(x, w[::-1]),
                a,
                self.new_tensor(model, None, columns),
            ),
            lambda: combine("transpose({})", lambda x: x[::-1], a),
            lambda: combine("softmax(tanh({}), 1)", lambda x: x, a),
            lambda: combine("mean({}, 0, keepdims = true)", lambda x: (1, x[1]), a),
            lambda: combine(
                "concat([{}, {}], 0)",
                lambda x, y: joined(x, y, 0),
                a,
                self.new_tensor(model, 1, columns),
            ),
            lambda: combine(
                "reshape({}, {}, {})",
                reshaped,
                a,
                self.size(model, columns),
                self.size(model, rows),
            ),
            lambda: combine("{}[:{}]", sliced, a, self.size(model, max(rows - 1, 1))),
            lambda: combine("grad(fn(w) = sum(w * w))({})", lambda x: x, a),
            lambda: combine(
                "map_leaves(fn(w) = transpose(w), {{ w: {} }}).w", lambda x: x[::-1], a
            ),
            lambda: combine(
                "fold(fn(h, w) = h @ w, {}, [{}])", product, a, self.new_tensor(model, columns)
            ),
        ]
        return self.random.choice(forms)()

    def value(self, model, kind):
        if kind is int:
            return self.size(model, self.random.randrange(2, 6))
        if kind is tuple:
            return self.tensor(model)
        if self.chance(0.4):
            return self.place(model, kind)
        if kind is list:
            return combine("[{}, {}]", lambda *xs: list(xs), self.tensor(model), self.tensor(model))
        parts = (self.tensor(model), self.value(model, int))
        return combine("{{ w: {}, n: {} }}", lambda w, n: {"w": w, "n": n}, *parts)

    def condition(self, model):
        if not self.is_determined and self.chance(0.6):
            return self.random.choice([constant("rand() < 2", True), constant("rand() > 2", False)])
        limit = self.random.randrange(2, 6)
        return combine(f"{{}} < {limit}", lambda n: n < limit, self.number(model))

    # Statements

    def kind(self):
        return self.random.choice([int, tuple, tuple, list, dict])

    def declaration(self, model):
        name, value = self.new_name("v"), self.value(model, self.kind())
        return Piece(
            f"let {name} = {value.text}", lambda now: now.maps[0].update({name: value.run(now)})
        )

    def assignment(self, model):
        kind = self.kind()
        name = self.random.choice(
            [n for n, value in sorted(visible(model).items()) if type(value) is kind]
        )
        value = self.value(model, kind)
        return Piece(f"{name} = {value.text}", lambda now: assign(now, name, value.run(now)))

    def mutation(self, model):
        form = self.random.randrange(4)
        if form == 0:
            return combine("push({}, {})", list.append, self.place(model, list), self.tensor(model))
        if form == 1:
            return combine(
                "{1}[0] = {0}",
                lambda x, xs: xs.__setitem__(0, x),
                self.tensor(model),
                self.place(model, list),
            )
        field, kind = ("w", tuple) if form == 2 else ("n", int)
        return combine(
            f"{{1}}.{field} = {{0}}",
            lambda x, record: record.update({field: x}),
            self.value(model, kind),
            self.place(model, dict),
        )

    def probe(self, model):
        """Fails unless a tensor has exactly the shape that the model gives it."""
        tensor = self.place(model, tuple)
        like = self.new_tensor(model, *tensor.run(model))
        return combine("stack([{}, {}])", lambda a, b: require(a == b), tensor, like)

    def block(self, model, **names):
        """Its model is a copy, since the block may not run. Gives the text with its braces."""
        self.depth += 1
        body = self.statements(copied(model).new_child(names), self.random.randrange(1, 4))
        self.depth -= 1
        return Piece(f"{{\n{body.text}\n}}", body.run)

    def branch(self, model):
        test, then, otherwise = self.condition(model), self.block(model), self.block(model)
        template = self.random.choice(["if {} {} else {}", "match ({}) {{ true => {}, _ => {} }}"])
        return Piece(
            template.format(test.text, then.text, otherwise.text),
            lambda now: (then if test.run(now) else otherwise).run(now.new_child()),
        )

    def jump(self, model):
        test = self.condition(model)
        word = self.random.choice(["break", "continue"]) if self.in_loop else "return unit"

        def run(now):
            if test.run(now):
                raise ReturnError if word.startswith("return") else LoopJumpError(word)

        return Piece(f"if {test.text} {{ {word} }}", run)

    def loop(self, model):
        turns = self.random.choice([0, 1, 2, 3, 4, 40 if self.depth == 0 else 2])
        count = self.perhaps_hidden(constant(f"{turns} * one", turns))
        outer, self.in_loop = self.in_loop, True
        body = self.block(model)
        self.in_loop = outer

        def run(now):
            for _ in range(turns):
                try:
                    body.run(now.new_child())
                except LoopJumpError as jump:
                    if jump.args == ("break",):
                        break

        i = self.new_name("i")
        template = self.random.choice(
            [
                "for {i} in range({count}) {body}",
                "let {i} = 0\nwhile {i} < {count} {{\n{i} += 1\n{body}\n}}",
            ]
        )
        return Piece(template.format(i=i, count=count.text, body=body.text), run)

    def function(self, model):
        """Declares one that works on what it captures, and calls it, perhaps indirectly."""
        name, parameter = self.new_name("f"), self.new_name("x")
        argument = self.tensor(model)
        outer, self.in_loop, self.in_function = (self.in_loop, self.in_function), False, True
        body = self.block(model, **{parameter: argument.run(model)})
        self.in_loop, self.in_function = outer
        times = self.random.choice([0, 1, 1, 1, 2])

        def run(now):
            for _ in range(times):
                try:
                    body.run(now.new_child({parameter: argument.run(now)}))
                except ReturnError:
                    pass

        template = self.random.choice(["{0}({1})", "map({0}, [{1}])", "{{ go: {0} }}.go({1})"])
        calls = [
            ";" + template.format(self.perhaps_hidden(variable(name)).text, argument.text)
            for _ in range(times)
        ]
        return Piece("\n".join([f"fn {name}({parameter}) {body.text}", *calls]), run)

    def statement(self, model):
        forms = [self.declaration, self.assignment, self.mutation, self.probe]
        if self.depth < 2 + self.chance(0.3):
            forms += [self.branch, self.loop, self.function]
        if self.in_loop or self.in_function:
            forms.append(self.jump)
        piece = self.random.choice(forms)(model)
        return Piece(piece.text + ";", piece.run)

    def fitting(self, make, model):
        """A statement that the model can run, or else one that holds the fault."""
        while True:
            was_sound = self.sizes_until_fault > 0
            state = (self.depth, self.in_loop, self.in_function)
            piece = None
            try:
                piece = make(model)
                piece.run(copied(model))
            except (LoopJumpError, ReturnError):
                pass
            except MisfitError:
                self.depth, self.in_loop, self.in_function = state
                has_fault = was_sound and self.sizes_until_fault <= 0
                if not (piece and has_fault):
                    self.sizes_until_fault = 1 if has_fault else self.sizes_until_fault
                    continue
            return piece

    def statements(self, model, count, make=None):
        pieces = []
        for _ in range(count):
            pieces.append(self.fitting(make or self.statement, model))
            try:
                pieces[-1].run(model)
            except (MisfitError, LoopJumpError, ReturnError):
                pass
        return sequence(pieces)

    def program(self):
        model = ChainMap({"n": 3, "t": (3, 4), "xs": [(4, 3), (3, 3)], "r": {"w": (4, 4), "n": 4}})
        start = (
            "let n = 3 * one\nlet t = randn(n, n + 1)\nlet xs = [transpose(t), eye(n)]\n"
            "let r = { w: eye(n + 1), n: n + 1 }\n"
        )
        body = self.statements(model, self.random.randrange(3, 7))
        probes = self.statements(model, 5, self.probe)
        return f"{PRELUDE}{start}{body.text}\n{probes.text}\n"


def generate(seed):
    """The source, and whether it determines every size and condition."""
    generator = Generator(seed)
    return generator.program(), generator.is_determined
