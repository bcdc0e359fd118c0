"""training.tw in PyTorch, with its fused attention, layer norm, cross-entropy and Adam.

A first argument of --compile passes the loss through torch.compile, and --cuda uses a GPU.
With no arguments it only loads
what it needs, which shows how much memory that takes.
"""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch.nn import functional

Model = tuple[Any, Callable[[], Any]]  # a module, and the loss of its batch


def scatter(*sizes: int) -> Any:
    return (torch.arange(math.prod(sizes)) ** 2 % 10007).reshape(sizes)


def noise(*sizes: int) -> Any:
    return scatter(*sizes).double().sin().float()


def make_repeatable(model: Any) -> None:
    for layer in model.modules():
        if isinstance(layer, (nn.Linear, nn.Conv2d, nn.Embedding)):
            layer.weight.data = noise(*layer.weight.shape) * 0.04
        if getattr(layer, "bias", None) is not None:
            layer.bias.data.zero_()


def transformer(batch: int, context: int, vocab: int, dim: int, heads: int, depth: int) -> Model:
    def block() -> Any:
        feedforward = nn.Sequential(
            nn.LayerNorm(dim), nn.Linear(dim, 4 * dim), nn.GELU("tanh"), nn.Linear(4 * dim, dim)
        )
        projections = [nn.Linear(dim, dim, bias=False) for _ in range(4)]
        return nn.ModuleList([nn.LayerNorm(dim), *projections, feedforward])

    token, position = nn.Embedding(vocab, dim), nn.Embedding(context, dim)
    blocks, final_norm = [block() for _ in range(depth)], nn.LayerNorm(dim)
    tokens = scatter(batch, context + 1) % vocab

    def loss() -> Any:
        x = token(tokens[:, :-1]) + position.weight
        for norm, *qkv, out, feedforward in blocks:
            normed = norm(x)
            q, k, v = (w(normed).view(batch, context, heads, -1).transpose(1, 2) for w in qkv)
            mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
            x = x + out(mixed.transpose(1, 2).reshape(x.shape))
            x = x + feedforward(x)
        logits = functional.linear(final_norm(x), token.weight)
        return functional.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())

    return nn.ModuleList([token, position, final_norm, *blocks]), loss


def cnn(batch: int, side: int, width: int) -> Model:
    images, labels = noise(batch, 3, side, side), scatter(batch) % 10
    net = nn.Sequential(nn.Conv2d(3, width, 3, padding=1), nn.ReLU())
    for inward, outward in ((1, 2), (2, 4), (4, 4)):
        conv = nn.Conv2d(inward * width, outward * width, 3, padding=1)
        net.extend([conv, nn.ReLU(), nn.MaxPool2d(2)])
    hidden = nn.Linear(4 * width * (side // 8) ** 2, 256)
    net.extend([nn.Flatten(), hidden, nn.ReLU(), nn.Linear(256, 10)])
    return net, lambda: functional.cross_entropy(net(images), labels)


def new_adam(model: Any) -> Any:
    return torch.optim.Adam(model.parameters(), lr=0.0003, fused=True)


def train(steps: int, model: Any, loss: Callable[[], Any]) -> tuple[float, float]:
    """The milliseconds of the best step, and the last loss."""
    make_repeatable(model)
    adam, best, last = new_adam(model), math.inf, 0.0
    for _ in range(steps):
        start = time.perf_counter()
        adam.zero_grad()
        value = loss()
        value.backward()
        adam.step()
        last = value.item()
        best = min(best, time.perf_counter() - start)
    return best * 1e3, last


def main(words: list[str]) -> None:
    if not words:
        new_adam(nn.Linear(1, 1))
        return
    compiles = words[0] == "--compile"
    if words[0] == "--cuda":
        torch.set_default_device("cuda")
        torch.set_float32_matmul_precision("highest")
    steps, name, *sizes = words[1:] if words[0].startswith("--") else words
    build: Callable[..., Model] = cnn if name == "cnn" else transformer
    model, loss = build(*map(int, sizes))
    print(*train(int(steps), model, torch.compile(loss) if compiles else loss))


if __name__ == "__main__":
    main(sys.argv[1:])
