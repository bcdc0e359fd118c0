"""Tiny made-up models in the files of the hub, and their logits in plain Python."""

import json
import math
import random
import struct
from array import array

DIM, DEPTH, CONTEXT = 12, 2, 96
SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<|begin_of_text|>"]
SPECIAL += ["<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"]
VOCAB, END = 256 + len(SPECIAL), 256


def tokenizer_file():
    """Each byte is a token, with its value as its id."""
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    hidden = [byte for byte in range(256) if byte not in visible]
    vocab = {**{chr(b): b for b in visible}, **{chr(256 + i): b for i, b in enumerate(hidden)}}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    added = [{"id": END + i, "content": s, "special": True, **flags} for i, s in enumerate(SPECIAL)]
    bytewise = {"type": "ByteLevel", "add_prefix_space": False, "use_regex": True}
    model = {"type": "BPE", "vocab": vocab, "merges": []}
    parts = {"added_tokens": added, "pre_tokenizer": bytewise, "decoder": bytewise, "model": model}
    return json.dumps(parts).encode()


def decode(ids):
    return bytes(i for i in ids if i < END).decode(errors="replace")


def safetensors(tensors):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, (shape, values) in tensors.items():
        offsets = [len(data), len(data) + 4 * len(values)]
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": offsets}
        data += values.tobytes()
    text = json.dumps(header).encode()
    text += b" " * (len(text) % 2 == 0)  # the tensors of GPT-2's file are not aligned either
    return struct.pack("<Q", len(text)) + text + data


def dot(a, b):
    return sum(x * y for x, y in zip(a, b))


def add(a, b):
    return [x + y for x, y in zip(a, b)]


def pieces(values, length):
    return [values[i : i + length] for i in range(0, len(values), length)]


def attend(query, keys, values):
    shares = [math.exp(dot(query, key) / math.sqrt(len(query))) for key in keys]
    return [dot(shares, column) / sum(shares) for column in zip(*values)]


class Tiny:
    def __init__(self, config):
        self.config, self.tensors, self.rng = config, {}, random.Random(7)

    def draw(self, name, *shape, mean=0):
        values = (self.rng.gauss(mean, 0.3) for _ in range(math.prod(shape)))
        self.tensors[name] = shape, array("f", values)

    def rows(self, name):
        shape, values = self.tensors[name]
        return pieces(values, shape[-1])

    def with_bias(self, name, y):
        return add(y, self.rows(f"{name}.bias")[0]) if f"{name}.bias" in self.tensors else y

    def scaled(self, name, x, eps):
        spread = math.sqrt(dot(x, x) / DIM + eps)
        gains = self.rows(f"{name}.weight")[0]
        return self.with_bias(name, [a / spread * gain for a, gain in zip(x, gains)])

    def files(self, **settings):
        return {
            "config.json": json.dumps({**self.config, **settings}, indent=2).encode(),
            "tokenizer.json": tokenizer_file(),
            "model.safetensors": safetensors(self.tensors),
        }

    def logits(self, ids):
        """Those after each of the ids."""
        memories = [[] for _ in range(DEPTH)]
        return [self.step(token, place, memories) for place, token in enumerate(ids)]

    def greedy(self, ids, steps):
        memories, tokens = [[] for _ in range(DEPTH)], list(ids)
        for place in range(len(ids) + steps - 1):
            logits = self.step(tokens[place], place, memories)
            if place == len(tokens) - 1:
                tokens.append(logits.index(max(logits)))
        return tokens[len(ids) :]


class TinyGpt2(Tiny):
    def __init__(self):
        sizes = {"vocab_size": VOCAB, "n_positions": CONTEXT, "n_embd": DIM, "n_layer": DEPTH}
        super().__init__({"model_type": "gpt2", "n_head": 2, "eos_token_id": END, **sizes})
        self.draw("wte.weight", VOCAB, DIM)
        self.draw("wpe.weight", CONTEXT, DIM)
        layers = {"ln_1": [1], "attn.c_attn": [1, 3], "attn.c_proj": [1, 1]}
        layers.update({"ln_2": [1], "mlp.c_fc": [1, 4], "mlp.c_proj": [4, 1]})
        layers = {f"h.{i}.{name}": sizes for i in range(DEPTH) for name, sizes in layers.items()}
        for name, sizes in {**layers, "ln_f": [1]}.items():
            self.draw(f"{name}.weight", *(size * DIM for size in sizes), mean=len(sizes) == 1)
            self.draw(f"{name}.bias", sizes[-1] * DIM)

    def dense(self, name, x):
        return self.with_bias(name, [dot(x, c) for c in zip(*self.rows(f"{name}.weight"))])

    def norm(self, name, x):
        return self.scaled(name, [a - sum(x) / DIM for a in x], 1e-5)

    def step(self, token, place, memories):
        x = add(self.rows("wte.weight")[token], self.rows("wpe.weight")[place])
        for i, memory in enumerate(memories):
            joint = self.dense(f"h.{i}.attn.c_attn", self.norm(f"h.{i}.ln_1", x))
            memory.append(pieces(joint, DIM // 2))
            heads = list(zip(*memory))
            mixed = [a for h in (0, 1) for a in attend(heads[h][-1], heads[2 + h], heads[4 + h])]
            x = add(x, self.dense(f"h.{i}.attn.c_proj", mixed))
            hidden = self.dense(f"h.{i}.mlp.c_fc", self.norm(f"h.{i}.ln_2", x))
            inner = [math.sqrt(2 / math.pi) * (a + 0.044715 * a**3) for a in hidden]
            gelu = [a / 2 * (1 + math.tanh(b)) for a, b in zip(hidden, inner)]
            x = add(x, self.dense(f"h.{i}.mlp.c_proj", gelu))
        state = self.norm("ln_f", x)
        return [dot(state, row) for row in self.rows("wte.weight")]


class TinyLlama(Tiny):
    """Four heads of queries share two of keys. `rotary` has the frequencies and their gain."""

    HEADS, GROUPS, WIDTH, HIDDEN, BASE = 4, 2, 8, 10, 100

    def __init__(self, rotary=None, **settings):
        config = {"model_type": "llama", "vocab_size": VOCAB, "hidden_size": DIM}
        config.update(num_attention_heads=self.HEADS, num_key_value_heads=self.GROUPS)
        config.update(head_dim=self.WIDTH, intermediate_size=self.HIDDEN, num_hidden_layers=DEPTH)
        config.update(max_position_embeddings=CONTEXT, rope_theta=self.BASE, eos_token_id=END)
        super().__init__({**config, **settings})
        self.frequencies, self.gain = rotary or ([self.BASE ** (-i / 4) for i in range(4)], 1)
        self.draw("model.embed_tokens.weight", VOCAB, DIM)
        if not settings.get("tie_word_embeddings"):
            self.draw("lm_head.weight", VOCAB, DIM)
        self.draw("model.norm.weight", DIM, mean=1)
        for i in range(DEPTH):
            self.draw_block(f"model.layers.{i}.")

    def draw_block(self, block):
        queries, keys = self.HEADS * self.WIDTH, self.GROUPS * self.WIDTH
        attention = {"q": (queries, DIM), "k": (keys, DIM), "v": (keys, DIM), "o": (DIM, queries)}
        mlp = {"gate": (self.HIDDEN, DIM), "up": (self.HIDDEN, DIM), "down": (DIM, self.HIDDEN)}
        for part, layers, flag in (("self_attn", attention, "attention"), ("mlp", mlp, "mlp")):
            for name, shape in layers.items():
                self.draw(f"{block}{part}.{name}_proj.weight", *shape)
                is_qwen = self.config["model_type"] == "qwen2" and name in ("q", "k", "v")
                if is_qwen or self.config.get(f"{flag}_bias"):
                    self.draw(f"{block}{part}.{name}_proj.bias", shape[0])
        for name in ("input_layernorm", "post_attention_layernorm"):
            self.draw(f"{block}{name}.weight", DIM, mean=1)

    def dense(self, name, x):
        return self.with_bias(name, [dot(x, row) for row in self.rows(f"{name}.weight")])

    def turned(self, head, place):
        turns = [complex(math.cos(place * f), math.sin(place * f)) for f in self.frequencies]
        pairs = [self.gain * complex(a, b) * t for a, b, t in zip(head, head[4:], turns)]
        return [z.real for z in pairs] + [z.imag for z in pairs]

    def attention(self, name, x, place, memory):
        q, k, v = (pieces(self.dense(f"{name}.{c}_proj", x), self.WIDTH) for c in "qkv")
        memory.append([*(self.turned(head, place) for head in k), *v])
        past, mixed = list(zip(*memory)), []
        for h, query in enumerate(q):
            mixed += attend(self.turned(query, place), past[h // 2], past[self.GROUPS + h // 2])
        return self.dense(f"{name}.o_proj", mixed)

    def step(self, token, place, memories):
        table = self.rows("model.embed_tokens.weight")
        x = table[token]
        for i, memory in enumerate(memories):
            block = f"model.layers.{i}."
            normed = self.scaled(block + "input_layernorm", x, 1e-6)
            x = add(x, self.attention(block + "self_attn", normed, place, memory))
            normed = self.scaled(block + "post_attention_layernorm", x, 1e-6)
            gate, up = (self.dense(f"{block}mlp.{name}_proj", normed) for name in ("gate", "up"))
            gated = [a / (1 + math.exp(-a)) * b for a, b in zip(gate, up)]
            x = add(x, self.dense(block + "mlp.down_proj", gated))
        state = self.scaled("model.norm", x, 1e-6)
        head = self.rows("lm_head.weight") if "lm_head.weight" in self.tensors else table
        return [dot(state, row) for row in head]
