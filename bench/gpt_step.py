"""Time a training step of examples/gpt.tw beside the same model in PyTorch, in one run.

PYTHON_WITH_TORCH bench/gpt_step.py build/twill

PyTorch gets its fused attention, layer norm, cross-entropy and Adam.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch.nn import functional

EXAMPLE = Path(__file__).parent.parent / "examples" / "gpt.tw"
DIM, HEADS, DEPTH, CONTEXT, BATCH = 48, 4, 2, 16, 16
STEPS, ROUNDS = 400, 5


def time_twill(twill: str) -> tuple[float, int, int]:
    """Seconds a step of the example's own loop, and its counts of parameters and of tokens."""
    setup, rest = EXAMPLE.read_text().split("for step in range(1, steps + 1) {")
    loop = "for step in range(1, steps + 1) {" + rest[: rest.index("\n}\n") + 3]
    report = "print(f64(mono_ns() - start) / steps, tf.num_params(model), cfg.vocab)"
    with tempfile.NamedTemporaryFile("w", suffix=".tw") as file:
        file.write(f"{setup}let start = mono_ns()\n{loop}{report}")
        file.flush()
        nanoseconds, count, vocab = subprocess.check_output([twill, file.name]).split()[-3:]
    return float(nanoseconds) / 1e9, int(count), int(vocab)


def torch_step(vocab: int, expected_count: int) -> Callable[[], None]:
    nn = torch.nn
    token, position = nn.Embedding(vocab, DIM), nn.Embedding(CONTEXT, DIM)
    final_norm = nn.LayerNorm(DIM)
    blocks = [
        [
            nn.LayerNorm(DIM),
            nn.Linear(DIM, 3 * DIM, bias=False),
            nn.Linear(DIM, DIM, bias=False),
            nn.Sequential(
                nn.LayerNorm(DIM), nn.Linear(DIM, 4 * DIM), nn.GELU("tanh"), nn.Linear(4 * DIM, DIM)
            ),
        ]
        for _ in range(DEPTH)
    ]
    model = nn.ModuleList([token, position, final_norm, *map(nn.ModuleList, blocks)])
    nn.init.normal_(token.weight, std=0.1)
    nn.init.normal_(position.weight, std=0.02)
    assert sum(p.numel() for p in model.parameters()) == expected_count
    adam = torch.optim.Adam(model.parameters(), lr=0.003, betas=(0.9, 0.99), fused=True)
    tokens = torch.randint(vocab, (440,))

    def step() -> None:
        at = torch.randint(len(tokens) - CONTEXT, (BATCH, 1)) + torch.arange(CONTEXT)
        x = token(tokens[at]) + position.weight
        for norm, qkv, out, feedforward in blocks:
            q, k, v = qkv(norm(x)).view(BATCH, CONTEXT, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
            heads = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
            x = x + out(heads.transpose(1, 2).reshape(x.shape))
            x = x + feedforward(x)
        logits = functional.linear(final_norm(x), token.weight)
        adam.zero_grad()
        functional.cross_entropy(logits.flatten(0, 1), tokens[at + 1].flatten()).backward()
        adam.step()

    return step


def main() -> int:
    ours, count, vocab = time_twill(sys.argv[1])
    step, theirs = torch_step(vocab, count), float("inf")
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for _ in range(STEPS):
            step()
        theirs = min(theirs, (time.perf_counter() - start) / STEPS)
        time.sleep(0.25)  # its worker threads spin for a while
        ours = min(ours, time_twill(sys.argv[1])[0])
    print(f"{count} parameters: twill {ours * 1e3:.2f} ms, PyTorch {theirs * 1e3:.2f} ms a step")
    print(f"{theirs / ours:.2f}x PyTorch")
    return 0 if ours <= theirs else 1


if __name__ == "__main__":
    sys.exit(main())
