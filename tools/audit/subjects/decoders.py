"""std/transformer and std/llama against the same models in PyTorch."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from ..harness import Audit, flatten
from ..inputs import Labels, Real, replace
from ..pytorch import by_torch
from .nn import EPS, attention, gelu

VOCAB, DIM, CONTEXT = 5, 4, 4

# The shapes of the parameters, for one block.
ATTENTION = dict.fromkeys(("Wq", "Wk", "Wv", "Wo"), (DIM, DIM))
LAYER_NORM, RMS_NORM = {"gamma": (DIM,), "beta": (DIM,)}, {"gamma": (DIM,)}
PLAIN = {"fc1": {"W": (16, DIM), "b": (16,)}, "fc2": {"W": (DIM, 16), "b": (DIM,)}}
GATED = {"w_gate": (10, DIM), "w_up": (10, DIM), "w_down": (DIM, 10)}
GPT_BLOCK = {"ln1": LAYER_NORM, "attn": ATTENTION, "ln2": LAYER_NORM, "ff": PLAIN}
LLAMA_BLOCK = {"attn_norm": RMS_NORM, "attn": ATTENTION, "ffn_norm": RMS_NORM, "ff": GATED}
TABLE = {"W": (VOCAB, DIM)}
GPT = {"tok": TABLE, "pos": {"W": (CONTEXT, DIM)}, "blocks": [GPT_BLOCK], "lnf": LAYER_NORM}
LLAMA = {"tok": TABLE, "blocks": [LLAMA_BLOCK], "norm": RMS_NORM, "output": TABLE}


def layer_norm(p: Any, X: Any) -> Any:
    return F.layer_norm(X, [DIM], p["gamma"], p["beta"], EPS)


def rms_norm(p: Any, X: Any) -> Any:
    return F.rms_norm(X, [DIM], p["gamma"], EPS)


def feedforward(p: Any, X: Any) -> Any:
    return F.linear(gelu(F.linear(X, *p["fc1"].values())), *p["fc2"].values())


def swiglu_ff(p: Any, X: Any) -> Any:
    return F.linear(F.silu(F.linear(X, p["w_gate"])) * F.linear(X, p["w_up"]), p["w_down"])


def gpt_block(p: Any, X: Any) -> Any:
    X = X + attention(p["attn"], layer_norm(p["ln1"], X), causal=True)
    return X + feedforward(p["ff"], layer_norm(p["ln2"], X))


def llama_block(p: Any, X: Any) -> Any:
    X = X + attention(p["attn"], rms_norm(p["attn_norm"], X), causal=True, base=10000)
    return X + swiglu_ff(p["ff"], rms_norm(p["ffn_norm"], X))


def gpt_logits(p: Any, ids: Any) -> Any:
    X = gpt_block(p["blocks"][0], p["tok"]["W"][ids] + p["pos"]["W"][: ids.shape[-1]])
    return F.linear(layer_norm(p["lnf"], X), p["tok"]["W"])


def llama_logits(p: Any, ids: Any) -> Any:
    X = llama_block(p["blocks"][0], p["tok"]["W"][ids])
    return F.linear(rms_norm(p["norm"], X), p["output"]["W"])


def loss(logits: Any, p: Any, ids: Any, targets: Any) -> Any:
    return F.cross_entropy(logits(p, ids).flatten(0, -2), targets.flatten())


def generate(logits: Any, p: Any, ids: Any) -> Any:
    for _ in range(5):
        ids = torch.cat([ids, logits(p, ids[-CONTEXT:])[-1:].argmax(-1)])
    return ids


def drawn(a: Audit, shapes: Any) -> Any:
    return replace(shapes, tuple, lambda shape: a.rng.normal(size=shape) / 2)


def parts(a: Audit) -> None:
    X = Real(a.rng.normal(size=(3, DIM)))
    for call, make, f, shapes in (
        ("transformer.feedforward(p, X)", "feedforward_params(4, 16", feedforward, PLAIN),
        ("transformer.swiglu_ff(p, X)", "swiglu_ff_params(4, 10", swiglu_ff, GATED),
        (f"transformer.block(p, X, 2, {EPS})", "block_params(4, 2, 4", gpt_block, GPT_BLOCK),
        (f"llama.block(p, X, 2, {EPS}, 10000)", "block_params(4, 2, 10", llama_block, LLAMA_BLOCK),
    ):
        p = drawn(a, shapes)
        a.compare(call, by_torch(f), p=p, X=X)
        made = f'{call.split(".")[0]}.{make}, "he")'
        a.holds(f"map_leaves(shape, {made}) == map_leaves(shape, p)", p=p)

    # The widths of Llama 2 7B and 13B.
    a.holds("transformer.swiglu_hidden(4096, 256) == 11008")
    a.holds("llama.config_with(32000, 5120, 40, 40, 4096, 256, 10000).hidden == 13824")
    a.compare("transformer.slice_last(t, 2)", lambda t: t[-2:], t=Real(a.rng.normal(size=5)))


def model(a: Audit, module: str, name: str, logits: Any, shapes: Any) -> None:
    p, its = drawn(a, shapes), f"{module}.{name}"
    cfg = f"{module}.config({VOCAB}, {DIM}, 2, 1, {CONTEXT})"
    a.holds(f'map_leaves(shape, {its}_params({cfg}, "he")) == map_leaves(shape, p)', p=p)
    a.compare(f"{module}.num_params(p)", lambda p: sum(x.size for x in flatten(p)), p=p)

    ids, batch = Labels([1, 0, 1]), Labels([[3, 0, 4], [2, 2, 1]])
    real = replace(p, np.ndarray, Real)
    a.compare(
        f"{its}_logits(p, ids, {cfg})", by_torch(logits), p=real, ids=ids, skip="scale narrow"
    )
    cost = partial(loss, logits)
    for ending, xs, ys in (
        ("", ids, [2, 4, -100]),
        ("_batch", batch, [[0, 4, 1], [2, -100, -100]]),
    ):
        call, inputs = f"{its}_loss{ending}(p, xs, ys, {cfg})", {"p": p, "xs": xs, "ys": Labels(ys)}
        a.compare(call, by_torch(cost), aligned="xs ys", skip="column", **inputs)
        a.compare(f"grad(fn(p) = {call})(p)", by_torch(torch.func.grad(cost)), **inputs)
        a.refuses(call, "0 to 4", p=p, xs=xs, ys=np.full(np.shape(ys), VOCAB))
    a.refuses(f"{its}_loss(p, zeros(2, 3), zeros(3, 2), {cfg})", "[3, 2]", p=p)

    greedy = by_torch(partial(generate, logits))
    a.compare(f"{module}.generate(p, ids, 5, {cfg})", greedy, p=p, ids=ids)
    sampled = f"{module}.generate_sampled(p, ids, 5, {cfg}, random.new_rng(1), 1, 1, 1)"
    a.compare(sampled, greedy, p=p, ids=ids)
    a.refuses(f"{module}.generate(p, zeros(0), 5, {cfg})", "prompt", p=p)


def audit(a: Audit) -> None:
    parts(a)
    reading = "from_pretrained new_cache next_logits"
    a.exempt("transformer", reading, "tools/compare_decoders.py compares them")
    chatting = "chat_format chat_text chat_ids chat_stops"
    a.exempt("llama", f"{reading} {chatting}", "tools/compare_decoders.py compares them")
    a.exempt("lora", "adapter attach merge save load", "bench/lora.py and that tool use PEFT")
    model(a, "transformer", "gpt", gpt_logits, GPT)
    model(a, "llama", "llama", llama_logits, LLAMA)
