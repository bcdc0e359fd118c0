"""Time a step of LoRA training beside PyTorch with PEFT, and compare their peaks of memory.

MODEL_FOLDER=FOLDER PYTHON_WITH_PEFT bench/lora.py build/twill

Both start from one adapter of rank 8 on the queries and values, compute in f32 and step with AdamW,
each in a process of its own. Their losses must agree. The time is that of the best step.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
import time

from harness import BENCH, measure, model_path, print_heading, print_row

SPEED_TARGET, MEMORY_TARGET, TOLERANCE = 1.5, 0.5, 1e-3


def run_peer(args: argparse.Namespace, folder: str) -> None:
    """Writes the adapter and the tokens for twill, and then prints what lora.tw does."""
    import numpy
    import peft
    import torch
    import transformers

    torch.manual_seed(1)
    transformers.logging.disable_progress_bar()
    base = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    config = peft.LoraConfig(r=8, lora_alpha=16, target_modules=["q_proj", "v_proj"])
    model = peft.get_peft_model(base, config)
    model.save_pretrained(args.peer)
    tokens = torch.randint(base.config.vocab_size, (args.batch, args.length + 1))
    numpy.save(f"{args.peer}/tokens.npy", tokens.numpy())
    optimiser = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad])
    for _ in range(args.steps):
        start = time.perf_counter()
        logits = model(tokens[:, :-1], use_cache=False).logits.flatten(0, 1)
        loss = torch.nn.functional.cross_entropy(logits, tokens[:, 1:].flatten())
        del logits
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        print(loss.item(), time.perf_counter() - start)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill")
    parser.add_argument("--batch", type=int, default=2)
    parser.add_argument("--length", type=int, default=128)
    parser.add_argument("--steps", type=int, default=4)
    parser.add_argument("--peer", help=argparse.SUPPRESS)
    args = parser.parse_args()
    folder = str(model_path("MODEL_FOLDER"))
    if args.peer:
        run_peer(args, folder)
        return 0

    with tempfile.TemporaryDirectory() as adapter:
        theirs = measure([sys.executable, __file__, *sys.argv[1:], "--peer", adapter])
        ours = measure([args.twill, BENCH / "lora.tw", folder, adapter, str(args.steps)])
    print_heading("", "A step, s", "Peak, GB", "Last loss")
    seconds, losses = [], []
    for name, (output, peak) in (("twill", ours), ("PyTorch", theirs)):
        figures = list(map(float, output.split()))
        seconds.append(min(figures[1::2]))
        losses.append(figures[-2])
        print_row(name, f"{seconds[-1]:.2f}", f"{peak / 1e9:.2f}", f"{losses[-1]:.4f}")
    is_fast = seconds[1] >= SPEED_TARGET * seconds[0]
    is_small = ours.peak_bytes <= MEMORY_TARGET * theirs.peak_bytes
    return 0 if is_fast and is_small and abs(losses[0] - losses[1]) <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
