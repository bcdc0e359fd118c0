"""examples/gpt2 on a tiny model with a tiny vocabulary, against a plain version in Python.

tools/compare_gpt2.py tries the real model.
"""

import json
import math
import random
import re
import struct
import tempfile
import unicodedata
from array import array
from functools import partial
from pathlib import Path

from harness.suites import ROOT, run, run_source

MAIN, PROBE = ROOT / "examples" / "gpt2" / "main.tw", ROOT / "tools" / "gpt2_probe.tw"
DIM, HEADS, DEPTH, CONTEXT, MERGES = 24, 2, 2, 48, 90
END = "<|endoftext|>"
TEXTS = [
    "the weaver's loom, they've said, is the weaver's own",
    "  two  spaces,\ttabs\n\nand\u00a0\u3000 ends  ",
    "Zoë wove 1234 ½ ٣ threads: 吾輩は猫 😀😀 e\u0301",
    "'s'S ' s''ll aaaaaaa 'd",
    f"one{END} two {END}{END[:-1]}",
    "",
]

# The tokeniser.

VISIBLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
HIDDEN = [byte for byte in range(256) if byte not in VISIBLE]
SYMBOL = {**{b: chr(b) for b in VISIBLE}, **{b: chr(256 + i) for i, b in enumerate(HIDDEN)}}


def words_of(text):
    letters, numbers = (
        "".join(c for c in set(text + "a0") if unicodedata.category(c)[0] == kind) for kind in "LN"
    )
    runs = rf" ?[{letters}]+| ?[{numbers}]+| ?[^\s{letters}{numbers}]+"
    words = re.findall(rf"'s|'t|'re|'ve|'m|'ll|'d|{runs}|\s+(?!\S)|\s+", text)
    return [" ".join(SYMBOL[byte] for byte in word.encode()) for word in words]


def merged(word, merge):
    return re.sub(rf"(?<!\S){re.escape(merge)}(?!\S)", lambda _: merge.replace(" ", ""), word)


def draw_merges(rng):
    """Over whole texts, so that a word that is cut in the wrong place gets other tokens."""
    lines, merges = [" ".join(words_of(text)) for text in TEXTS], []
    while len(merges) < MERGES:
        made = {END, *(merge.replace(" ", "") for merge in merges)}
        pairs = [pair for line in lines for pair in zip(line.split(), line.split()[1:])]
        merges.append(" ".join(rng.choice([pair for pair in pairs if "".join(pair) not in made])))
        lines = [merged(line, merges[-1]) for line in lines]
    return merges


class Tiny:
    """A model of random weights. Its ids are shuffled, so only vocab.json can tell them."""

    def __init__(self):
        self.rng = random.Random(7)
        self.merges = draw_merges(self.rng)
        self.tokens = [*SYMBOL.values(), *(merge.replace(" ", "") for merge in self.merges), END]
        self.rng.shuffle(self.tokens)
        self.tensors = {}
        self.draw("wte.weight", len(self.tokens), DIM)
        self.draw("wpe.weight", CONTEXT, DIM)
        layers = {"ln_1": [1], "attn.c_attn": [1, 3], "attn.c_proj": [1, 1]}
        layers.update({"ln_2": [1], "mlp.c_fc": [1, 4], "mlp.c_proj": [4, 1]})
        layers = {f"h.{i}.{name}": sizes for i in range(DEPTH) for name, sizes in layers.items()}
        for name, sizes in {**layers, "ln_f": [1]}.items():
            self.draw(f"{name}.weight", *(size * DIM for size in sizes), mean=len(sizes) == 1)
            self.draw(f"{name}.bias", sizes[-1] * DIM)

    def draw(self, name, *shape, mean=0):
        values = (self.rng.gauss(mean, 0.2) for _ in range(math.prod(shape)))
        self.tensors[name] = shape, array("f", values)

    def files(self, prefix="", **settings):
        header, data = {"__metadata__": {"format": "pt"}}, b""
        for name, (shape, values) in self.tensors.items():
            offsets = [len(data), len(data) + 4 * len(values)]
            header[prefix + name] = {"dtype": "F32", "shape": shape, "data_offsets": offsets}
            data += values.tobytes()
        text = json.dumps(header).encode()
        text += b" " * (len(text) % 2 == 0)  # the real file's tensors are not aligned either
        config = {"model_type": "gpt2", "vocab_size": len(self.tokens), "n_positions": CONTEXT}
        config.update(n_embd=DIM, n_head=HEADS, n_layer=DEPTH, layer_norm_epsilon=1e-5)
        return {
            "config.json": json.dumps({**config, **settings}, indent=2).encode(),
            "vocab.json": json.dumps({token: i for i, token in enumerate(self.tokens)}).encode(),
            "merges.txt": "\n".join(["#version: 0.2", *self.merges, ""]).encode(),
            "model.safetensors": struct.pack("<Q", len(text)) + text + data,
        }

    def encode(self, text):
        tokens = []
        for document in text.split(END):
            for word in words_of(document):
                for merge in self.merges:
                    word = merged(word, merge)
                tokens += word.split(" ")
            tokens.append(END)
        return [self.tokens.index(token) for token in tokens[:-1]]

    def decode(self, ids):
        byte_of = {symbol: byte for byte, symbol in SYMBOL.items()}
        return bytes(byte_of[c] for i in ids for c in self.tokens[i]).decode(errors="replace")

    def row(self, name, i):
        return self.tensors[f"{name}.weight"][1][i * DIM : (i + 1) * DIM]

    def dense(self, name, x):
        weight, bias = self.tensors[f"{name}.weight"][1], self.tensors[f"{name}.bias"][1]
        return [dot(x, weight[j :: len(bias)]) + b for j, b in enumerate(bias)]

    def norm(self, name, x):
        centred = [a - sum(x) / DIM for a in x]
        spread = math.sqrt(dot(centred, centred) / DIM + 1e-5)
        scaled = [a / spread * gain for a, gain in zip(centred, self.row(name, 0))]
        return add(scaled, self.tensors[f"{name}.bias"][1])

    def logits(self, ids):
        xs = [add(self.row("wte", token), self.row("wpe", i)) for i, token in enumerate(ids)]
        for block in (f"h.{i}." for i in range(DEPTH)):
            qkv = [self.dense(block + "attn.c_attn", self.norm(block + "ln_1", x)) for x in xs]
            for i, x in enumerate(xs):
                x = add(x, self.dense(block + "attn.c_proj", attend(qkv[: i + 1])))
                hidden = self.dense(block + "mlp.c_fc", self.norm(block + "ln_2", x))
                xs[i] = add(x, self.dense(block + "mlp.c_proj", [gelu(a) for a in hidden]))
        states = [self.norm("ln_f", x) for x in xs]
        return [[dot(x, self.row("wte", i)) for i in range(len(self.tokens))] for x in states]


def dot(a, b):
    return sum(x * y for x, y in zip(a, b))


def add(a, b):
    return [x + y for x, y in zip(a, b)]


def gelu(x):
    return x / 2 * (1 + math.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def attend(qkv):
    width, mixed = DIM // HEADS, []
    for at in range(0, DIM, width):
        query = qkv[-1][at : at + width]
        shares = [math.exp(dot(query, row[DIM + at :]) / math.sqrt(width)) for row in qkv]
        for j in range(2 * DIM + at, 2 * DIM + at + width):
            mixed.append(dot(shares, [row[j] for row in qkv]) / sum(shares))
    return mixed


# Running the example.


def write_files(folder, files):
    folder.mkdir()
    for name, content in files.items():
        if content is not None:
            (folder / name).write_bytes(content)


def run_main(twill, files, *words):
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder, "model"), files)
        return run([twill, MAIN, *words], cwd=folder, encoding="utf-8")


def probe(twill, files, texts, *model):
    """Each text's ids and, given a weight type and a count of steps, the first one's logits."""
    with tempfile.TemporaryDirectory() as out:
        write_files(Path(out, "model"), files)
        Path(out, "texts.json").write_text(json.dumps(texts))
        command = [twill, PROBE, f"{out}/model", f"{out}/texts.json"]
        done = run([*command, *model, out] if model else command)
        if done.returncode != 0:
            return done.stderr, None
        logits = array("f", Path(out, "0.npy").read_bytes().split(b"\n", 1)[1]) if model else None
    return [json.loads(line) for line in done.stdout.splitlines()], logits


def differs(found, expected):
    return None if found == expected else f"expected {expected!r}, found {found!r}"


def check_ids(twill, tiny):
    return differs(probe(twill, tiny.files(), TEXTS)[0], [tiny.encode(text) for text in TEXTS])


def check_logits(twill, tiny, weights, least, most):
    """Each type is as far from exact as its width suggests. The cache grows on the way."""
    ids, logits = probe(twill, tiny.files(), ["the loom"], weights, "36")
    if logits is None:
        return ids
    exact = [logit for row in tiny.logits(ids[0]) for logit in row]
    error = math.dist(logits, exact) / math.hypot(*exact)
    return None if least <= error <= most else f"the logits are off by {error}"


def greedy_text(tiny, prompt, steps):
    ids = tiny.encode(prompt)
    for _ in range(steps):
        logits = tiny.logits(ids)[-1]
        ids.append(logits.index(max(logits)))
    return prompt + tiny.decode(ids[-steps:]).split(END)[0] + "\n"


def check_greedy(twill, tiny, files):
    done = run_main(twill, files, "--tokens=6", "model", "--", "--Zoë")
    return differs(done.stdout or done.stderr, greedy_text(tiny, "--Zoë", 6))


def check_sampling(twill, tiny):
    def sample(*flags):
        return run_main(twill, tiny.files(), "model", "a", "--tokens", "6", *flags).stdout

    texts = [sample("--top-k", "9999", "--seed", seed) for seed in "112"]
    if texts[0] != texts[1] or texts[1] == texts[2]:
        return f"the seed does not decide the text: {texts}"
    return differs(sample("--top-k", "5", "--temperature", "1e-9"), greedy_text(tiny, "a", 6))


def check_end_of_text(twill):
    tiny = Tiny()
    logits = tiny.logits(tiny.encode("a"))[-1]
    first, end = logits.index(max(logits)), tiny.tokens.index(END)
    tiny.tokens[first], tiny.tokens[end] = END, tiny.tokens[first]
    return differs(run_main(twill, tiny.files(), "model", "a").stdout, "a\n")


def check_stream(twill):
    """Fed a byte at a time, it gives whole characters, and Python's U+FFFDs for the rest."""
    rng = random.Random(1)
    edges = [65, 127, 128, 143, 144, 159, 160, 191, 192, 194, 224, 225, 237, 240, 244, 245]
    data = bytes(rng.choices(edges, k=3000)) + "é猫😀".encode()[:-1]
    source = f"""import "{MAIN.parent}/utf8.tw" as utf8
        let stream = utf8.new_stream()
        fn show(s) {{ if s != "" {{ print(map(fn(i) = s[i], range(len(s)))) }} }}
        for byte in {list(data)} {{ show(utf8.feed(stream, chr(byte))) }}
        show(utf8.finish(stream))"""
    pieces = [bytes(json.loads(line)) for line in run_source(twill, source).stdout.splitlines()]
    text = "".join(piece.decode(errors="backslashreplace") for piece in pieces)
    return differs(text, data.decode(errors="replace"))


def check_message(twill, files, words, status, *phrases):
    done = run_main(twill, files, *words)
    said = done.stdout + done.stderr if status == 0 else done.stderr
    is_right = done.returncode == status and all(phrase in said for phrase in phrases)
    return None if is_right and ".tw:" not in said else f"status {done.returncode}: {said}"


def bad_files(tiny):
    """A file, what it wrongly holds, and what the message must say."""
    good = tiny.files()
    for name, content in good.items():
        yield name, None, "is missing"
        yield name, content[: len(content) // 2], "cut short"
    weights = "model.safetensors"
    yield weights, b"", "is empty"
    yield weights, b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"
    yield weights, b"PK\3\4 a pickled checkpoint", "not a safetensors file"
    yield weights, good[weights][:100], "cut short or damaged at byte"
    yield weights, tiny.files(prefix="bert.")[weights], "no tensor wte.weight"
    yield "vocab.json", b"<!DOCTYPE html>", "a web page"
    yield "vocab.json", b"[]", "not hold a JSON object"
    yield "vocab.json", b'{"a": 0}', "has 1 tokens"
    yield "vocab.json", good["vocab.json"].replace(b": 1,", b": 2,"), "no id of its own"
    yield "vocab.json", good["vocab.json"].replace(END.encode(), b"</s>"), "there is no token"
    yield "merges.txt", good["merges.txt"] + b"x y\n", "makes no token"
    yield "config.json", tiny.files(n_head=5)["config.json"], "no multiple"
    yield "config.json", tiny.files(n_layer=None)["config.json"], "as n_layer"


OTHER_MODELS = [
    ({"model_type": "llama"}, 'its model_type is "llama"'),
    ({"activation_function": "relu"}, "Name another folder"),
    ({"n_embd": 2 * DIM}, f", {DIM}], not ["),
    ({"n_layer": 1}, "more than 1 blocks"),
]

COMMAND_LINES = [
    (["--help"], 0, "--temperature T"),
    (["model", "x" * (CONTEXT - 2)], 0, "at most 2 will follow"),
    (["model", "x" * CONTEXT], 1, f"shorten it to {CONTEXT - 1}"),
    (["nowhere", "a"], 1, "there is no folder"),
    (["model/config.json", "a"], 1, "name the folder"),
    ([], 2, "usage:"),
    (["model", ""], 2, "the prompt is empty"),
    (["model", b"caf\xe9"], 2, "not UTF-8"),
    (["model", "two", "words"], 2, "put it in quotes"),
    (["model", "a", "--fast"], 2, "no flag --fast"),
    (["model", "a", "--tokens"], 2, "--tokens takes a whole number"),
    (["model", "a", "--top-k", "0"], 2, 'from 1 up, not "0"'),
    (["model", "a", "--weights", "f16"], 2, "f32, bf16, int8 or int4, not"),
    (["model", "a", "--top-k=2", "--temperature=nan"], 2, "a number above 0"),
    (["model", "a", "--temperature", "0.7"], 2, "add --top-k"),
]

# The least and the greatest relative error of the logits.
ERRORS = {"f32": (0, 1e-5), "bf16": (1e-4, 1e-2), "int8": (1e-3, 3e-2), "int4": (3e-2, 0.4)}


def tests(build):
    twill = build.twill
    tiny = Tiny()
    good = tiny.files()
    yield "token ids", partial(check_ids, twill, tiny)
    for weights, bounds in ERRORS.items():
        yield f"logits in {weights}", partial(check_logits, twill, tiny, weights, *bounds)
    yield "greedy text", partial(check_greedy, twill, tiny, good)
    resaved = tiny.files(prefix="transformer.")
    for name in ("config.json", "merges.txt"):
        resaved[name] = b"\xef\xbb\xbf" + resaved[name].replace(b"\n", b" \t\r\n") + b" "
    yield "files saved again on Windows", partial(check_greedy, twill, tiny, resaved)
    yield "sampling", partial(check_sampling, twill, tiny)
    yield "the end of the text", partial(check_end_of_text, twill)
    yield "whole characters", partial(check_stream, twill)

    refusal = partial(check_message, twill)
    for name, content, phrase in bad_files(tiny):
        files, remedy = {**good, name: content}, f"/model/{name}' https://"
        yield f"{name} {phrase}", partial(refusal, files, ["model", "a"], 1, phrase, remedy)
    for settings, phrase in OTHER_MODELS:
        files = tiny.files(**settings)
        yield f"{settings}", partial(refusal, files, ["model", "a"], 1, phrase)
    for words, status, phrase in COMMAND_LINES:
        yield f"says {phrase}", partial(refusal, good, words, status, phrase)
