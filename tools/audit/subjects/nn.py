"""std/nn against PyTorch."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch.nn import init

from ..harness import Audit
from ..inputs import Labels, Real
from ..pytorch import by_torch, slope_by_torch

EPS = 1e-5

gelu = partial(F.gelu, approximate="tanh")


def moments(draw: Any, *sizes: int) -> Any:
    weights = draw(torch.empty(sizes))
    return [weights.abs().mean(), weights.std()]


def initialisers(a: Audit) -> None:
    torch.manual_seed(0)
    a.define("fn moments(W) = [mean(abs(W)), sqrt(var(W))]")

    def compare(weights: str, draw: Any, *sizes: int) -> None:
        reference = by_torch(partial(moments, draw, *sizes))
        a.compare(f"moments({weights})", reference, tolerance=0.03)

    strategies = {
        "he": init.kaiming_normal_,
        "xavier": init.xavier_normal_,
        "lecun": partial(init.kaiming_normal_, nonlinearity="linear"),
        "uniform": init.xavier_uniform_,
        "zeros": init.zeros_,
    }
    for name, draw in strategies.items():
        compare(f'nn.init("{name}", 500, 60)', draw, 500, 60)
        compare(f'nn.dense_params(500, 60, "{name}").W', draw, 500, 60)
        compare(f'nn.attention_params(200, "{name}").Wo', draw, 200, 200)
        compare(f'nn.conv_init_as("{name}", 200, 10, 3, 5)[0]', draw, 200, 10, 3, 5)
        compare(f'nn.conv_params(200, 10, 3, 5, "{name}").W', draw, 200, 10, 3, 5)
    compare("nn.he_init(500, 60)", strategies["he"], 500, 60)
    compare("nn.xavier_init(500, 60)", strategies["xavier"], 500, 60)
    compare("nn.uniform_init(500, 60)", strategies["uniform"], 500, 60)
    compare("nn.conv_init(200, 10, 3, 5)[0]", strategies["he"], 200, 10, 3, 5)
    compare("nn.embedding_init(500, 60)", partial(init.normal_, std=0.1), 500, 60)
    compare("nn.embedding_params(500, 60).W", partial(init.normal_, std=0.1), 500, 60)
    compare("nn.dropout(ones(90000), 0.3, true)", lambda x: F.dropout(init.ones_(x), 0.3), 90000)
    a.refuses('nn.conv_params(1, 1, 1, 1, "kaiming")', "kaiming")
    a.refuses("nn.dropout(ones(2), 50, true)", "50")

    norm = torch.nn.BatchNorm1d(3)
    a.compare("nn.batchnorm_params(3)", by_torch(lambda: [norm.weight, norm.bias]))
    a.compare("nn.batchnorm_state(3)", by_torch(lambda: [norm.running_mean, norm.running_var]))
    a.compare("nn.layernorm_params(3)", by_torch(lambda: list(torch.nn.LayerNorm(3).parameters())))
    a.compare("nn.rms_norm_params(3)", by_torch(lambda: torch.nn.RMSNorm(3).weight))


def linear_layers(a: Audit) -> None:
    def normal(*sizes: int) -> Any:
        return a.rng.normal(size=sizes)

    W, b, x = normal(3, 4), normal(3), Real(normal(4))
    dense, inputs = by_torch(F.linear), {"x": x, "W": W, "b": b}
    a.compare("nn.dense(W, b, x)", dense, aligned="x", skip="column", **inputs)
    a.compare("nn.dense_apply({ W: W, b: b }, x)", dense, aligned="x W", **inputs)
    a.compare("transpose(nn.dense(W, b, transpose(x)))", dense, x=normal(3, 4), W=W, b=b)
    a.refuses("nn.dense_apply({ W: ones(3, 4), b: ones(3, 1) }, ones(4))", "[3, 3]")

    # The output is as wide as it has channels, so that a bias could go along the wrong axis.
    W, images = normal(3, 2, 2, 2), Real(normal(2, 2, 4, 4))
    for bias in ("b", "reshape(b, 3, 1, 1)"):
        for call in ("conv([W, BIAS], x)", "conv_apply(LAYER, x)", "conv_batch(LAYER, x)"):
            call = call.replace("LAYER", "{ W: W, b: BIAS }").replace("BIAS", bias)
            a.compare(f"nn.{call}", by_torch(F.conv2d), x=images, W=W, b=b)
    a.compare("nn.maxpool([], x, 2)", by_torch(lambda x: F.max_pool2d(x, 2)), x=images)

    for call in ("nn.embed(W, ids)", "nn.embedding({ W: W }, ids)"):
        a.compare(call, by_torch(F.embedding), ids=Labels([1, 0, 1]), W=Real(normal(3, 2)))
        for wrong in (-1, 3, 0.5):
            a.refuses(call, str(wrong), ids=np.array([0, wrong]), W=normal(3, 2))


def shapes(a: Audit) -> None:
    for call, f in {
        "flatten(x)": torch.flatten,
        "flatten_from(x, 1)": lambda x: x.flatten(1),
        "unsqueeze_first(x)": lambda x: x[None],
        "numel_of(x)": torch.numel,
        "concat_dims(list(7), shape(x))": lambda x: [7, *x.shape],
        "keepdim(x[:, 0], x, 1)": lambda x: x[:, :1].expand_as(x),
        "split_heads(x[0], 3, 2, 2)": lambda x: x[0].view(3, 2, 2).transpose(0, 1),
        "merge_heads(x, 3, 8)": lambda x: x.transpose(0, 1).flatten(1),
        "causal_mask(3)": lambda x: torch.full((3, 3), -1e9).triu(1),
    }.items():
        a.compare(f"nn.{call}", by_torch(f), x=a.rng.normal(size=(2, 3, 4)))


def batch_norm(x: Any, p: Any, train: bool) -> Any:
    mean, var = torch.zeros(3), torch.ones(3)
    return [F.batch_norm(x, mean, var, p["gamma"], p["beta"], train, 0.25, EPS), mean, var]


def norms(a: Audit) -> None:
    p = {"gamma": a.rng.normal(size=3), "beta": a.rng.normal(size=3)}
    x = Real(a.rng.normal(size=(5, 3)))
    for name, f in {
        "layernorm": lambda x, p: F.layer_norm(x, [3], p["gamma"], p["beta"], EPS),
        "rms_norm": lambda x, p: F.rms_norm(x, [3], p["gamma"], EPS),
    }.items():
        call = f"nn.{name}(p, x, {EPS})"
        a.compare(call, by_torch(f), x=x, p=p)
        a.compare(f"grad(fn(x) = sum({call}))(x)", slope_by_torch(f), x=x, p=p, skip="nan")
        a.refuses(call, "[5, 1]", x=np.ones((5, 1)), p=p)
    for batch in (x, Real(a.rng.normal(size=(2, 3, 2, 3)))):
        for train in (True, False):
            call = f"nn.batchnorm(p, x, zeros(3), ones(3), 0.25, {EPS}, train)"
            a.compare(call, by_torch(batch_norm), x=batch, p=p, train=train)
    a.refuses(call, "2 or more", x=np.ones((1, 3)), p=p, train=True)
    a.refuses(call, "[3, 3]", x=np.ones((2, 3, 3)), p=p, train=True)


def angles(start: int, T: int, dh: int, base: float) -> Any:
    return torch.outer(torch.arange(start, start + T), base ** (-torch.arange(0.0, dh, 2) / dh))


def rotate(x: Any, base: float) -> Any:
    turns = torch.exp(1j * angles(0, x.shape[-2], x.shape[-1], base))
    turned = torch.complex(*x.chunk(2, -1)) * turns
    return torch.cat([turned.real, turned.imag], -1)


def attention(p: Any, X: Any, causal: bool, base: float = 0) -> Any:
    """With two heads."""
    projected = (F.linear(X, p[name]) for name in ("Wq", "Wk", "Wv"))
    q, k, v = (x.unflatten(-1, (2, -1)).transpose(-2, -3) for x in projected)
    if base:
        q, k = rotate(q, base), rotate(k, base)
    mixed = F.scaled_dot_product_attention(q, k, v, is_causal=causal)
    return F.linear(mixed.transpose(-2, -3).flatten(-2), p["Wo"])


def attentions(a: Audit) -> None:
    # The weights take the dtype of X, and so they have few bits.
    a.define("fn as_input(p, X) = map_leaves(fn(W) = cast(W, dtype(X)), p)")
    p = {name: a.rng.integers(-8, 9, (8, 8)) / 16 for name in ("Wq", "Wk", "Wv", "Wo")}
    X = Real(a.rng.normal(size=(3, 8)))
    for call, f in {
        "attention_heads(as_input(p, X), X, 2)": partial(attention, causal=False),
        "attention_causal(as_input(p, X), X, 2)": partial(attention, causal=True),
        "attention_causal_rope(as_input(p, X), X, 2, 50)": partial(attention, causal=True, base=50),
    }.items():
        a.compare(f"nn.{call}", by_torch(f), p=p, X=X)
    a.refuses("nn.attention_heads(p, X, 3)", "3", "8", p=p, X=X)
    a.compare(
        "nn.self_attention(W[0], W[1], W[2], X)",
        by_torch(lambda W, X: F.scaled_dot_product_attention(*(X @ W))),
        W=a.rng.normal(size=(3, 8, 2)),
        X=X,
    )
    for call, start in (("rope_tables(3, 8, 50)", 0), ("rope_tables_from(5, 3, 8, 50)", 5)):
        table = angles(start, 3, 8, 50).numpy()
        a.compare(f"nn.{call}", lambda table=table: [np.cos(table), np.sin(table)])
    call = "nn.rope(X, nn.rope_tables(3, 8, 50)[0], nn.rope_tables(3, 8, 50)[1])"
    a.compare(call, by_torch(partial(rotate, base=50)), X=X)


def activations(a: Audit) -> None:
    x = Real(np.append(a.rng.normal(size=9), 0))
    for call, f in {
        "softplus(x)": partial(F.softplus, threshold=40),
        "leaky_relu(x)": F.leaky_relu,
        "gelu(x)": gelu,
        "silu(x)": F.silu,
        "mish(x)": F.mish,
        "elu(x, 0.5)": partial(F.elu, alpha=0.5),
        "relu6(x)": F.relu6,
        "softsign(x)": F.softsign,
        "log_softmax(x, 0)": partial(F.log_softmax, dim=0),
    }.items():
        a.compare(f"nn.{call}", by_torch(f), x=x)
        a.compare(f"grad(fn(x) = sum(nn.{call}))(x)", slope_by_torch(f), x=x, skip="nan", floor=1)
    for name, squash in (("glu", torch.sigmoid), ("swiglu", F.silu), ("geglu", gelu)):
        gated = by_torch(lambda x, gate, squash=squash: x * squash(gate))
        gate = Real(a.rng.normal(size=10))
        a.compare(f"nn.{name}(x, gate)", gated, x=x, gate=gate, aligned="x gate")


def layers(a: Audit) -> None:
    """Each layer is its function, which is compared above. p stands for its parameters."""
    a.define("fn through(layer, x) = nn.forward(nn.sequential([layer]), [layer[1]], x)")
    for layer, same in {
        'dense_layer(2, 4, "he")': "nn.dense_apply(p, x)",
        'conv_layer(3, 2, 2, 2, "he")': "nn.conv_apply(p, x)",
        "maxpool_layer(2)": "maxpool2d(x, 2)",
        "flatten_layer()": "nn.flatten(x)",
        "flatten_from_layer(1)": "nn.flatten_from(x, 1)",
        "dropout_layer(0.5, false)": "x",
        "layernorm_layer(4, 0.1)": "nn.layernorm(p, x, 0.1)",
        "rms_norm_layer(4, 0.1)": "nn.rms_norm(p, x, 0.1)",
        "embedding_layer(3, 2)": "nn.embedding(p, x)",
        'attention_layer(4, 2, "he")': "nn.attention_heads(p, x, 2)",
        'causal_attention_layer(4, 2, "he")': "nn.attention_causal(p, x, 2)",
        "relu_layer()": "relu(x)",
        "tanh_layer()": "tanh(x)",
        "sigmoid_layer()": "sigmoid(x)",
        "gelu_layer()": "nn.gelu(x)",
        "silu_layer()": "nn.silu(x)",
        "softmax_layer(1)": "softmax(x, 1)",
    }.items():
        x = np.array([2, 0]) if "embedding" in layer else a.rng.normal(size=(2, 4, 4))
        a.holds(f"(fn(made) = through(made, x) == (fn(p) = {same})(made[1]))(nn.{layer})", x=x)
    a.refuses("nn.forward(nn.sequential([nn.relu_layer()]), [[], []], 1)", "1 and 2")


def dot_product_attention(q: Any, k: Any, v: Any, mask: Any, causal: bool) -> Any:
    """PyTorch's causal mask starts at the first key, and ours ends at the last."""
    rows, keys = q.shape[-2], k.shape[-2]
    bias = torch.zeros(mask.shape).masked_fill(~mask, -np.inf) if mask.dtype == torch.bool else mask
    if causal:
        bias = bias + torch.full((rows, keys), -np.inf).triu(keys - rows + 1)
    return F.scaled_dot_product_attention(q, k, v, bias, enable_gqa=True)


def fused_attention(a: Audit) -> None:
    # 130 queries are more than one block.
    for rows, keys in ((3, 5), (130, 133)):
        q, k, v = (a.rng.normal(size=(1, *sizes, 2)) for sizes in ((4, rows), (2, keys), (2, keys)))
        for causal in (False, True):
            f = partial(dot_product_attention, causal=causal)
            flag = str(causal).lower()
            bias = a.rng.normal(size=(4, 1, keys))
            call = f"nn.attention(q, k, v, b, {flag})"
            a.compare(
                call, by_torch(f), q=Real(q) if rows == 3 else q, k=k, v=v, b=bias, skip="nan"
            )
            slope = torch.func.grad(lambda *x, f=f: f(*x).square().sum(), (0, 1, 2, 3))
            call = f"grads(fn(q, k, v, b) = sum(square({call})))(q, k, v, b)"
            a.compare(
                call, by_torch(lambda *x, slope=slope: list(slope(*x))), q=q, k=k, v=v, b=bias
            )
            chosen = by_torch(lambda q, k, v, b, f=f: f(q, k, v, b > 0))
            a.compare(f"nn.attention(q, k, v, b > 0, {flag})", chosen, q=q, k=k, v=v, b=bias)


def channel_norms(a: Audit) -> None:
    gamma, beta, centre, spread = a.rng.integers(1, 9, (4, 4)) / 4
    p = "{gamma: cast(g, dtype(x)), beta: cast(b, dtype(x))}"

    def batch_norm(x: Any, g: Any, b: Any, m: Any, v: Any, train: bool) -> Any:
        return [F.batch_norm(x, m, v, g, b, train), m, v]

    for sizes in ((3, 4), (2, 4, 3), (2, 4, 2, 3)):
        x = a.rng.normal(size=sizes)
        reference = by_torch(lambda x, g, b: F.group_norm(x, 2, g, b))
        a.compare(f"nn.group_norm({p}, x, 2)", reference, x=Real(x), g=gamma, b=beta)
        for train in (False, True):
            call = f"nn.batch_norm({p}, x, [m, v], {str(train).lower()})"
            reference = by_torch(partial(batch_norm, train=train))
            a.compare(call, reference, x=Real(x), g=gamma, b=beta, m=centre, v=spread)
    a.compare("nn.gelu_exact(x)", by_torch(F.gelu), x=Real(a.rng.normal(size=7)))


def recurrent_cells(a: Audit) -> None:
    def leaves(state: Any) -> Any:
        return list(state) if isinstance(state, tuple) else state

    for name, cell in (("lstm", torch.nn.LSTMCell(3, 2)), ("gru", torch.nn.GRUCell(3, 2))):
        weights = [w.detach().numpy() for w in cell.parameters()]
        p = dict(zip(("W_ih", "W_hh", "b_ih", "b_hh"), weights))
        twice = by_torch(lambda _, x, cell=cell: leaves(cell(x[1], cell(x[0]))))
        call = f"nn.{name}_cell(p, x[1], nn.{name}_cell(p, x[0]))"
        for sizes in ((2, 3), (2, 5, 3)):
            a.compare(call, twice, p=p, x=a.rng.normal(size=sizes))
        made = f"nn.{name}_params(2, 3)"
        a.holds(f"map(shape, leaves({made})) == map(shape, leaves(p))", p=p)
        a.compare(f"max(abs(nn.{name}_params(100, 50).W_hh))", lambda: 0.1, tolerance=0.01)


def audit(a: Audit) -> None:
    for part in (initialisers, linear_layers, shapes, norms, attentions, activations, layers):
        part(a)
    for part in (fused_attention, channel_norms, recurrent_cells):
        part(a)
