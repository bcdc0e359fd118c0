"""Make tokens from a model in the shape of Llama 2 7B, with made-up bf16 weights.

PYTHON_WITH_TRANSFORMERS bench/llama.py build/twill [--depth 32]

std/llama and `transformers` run one after the other, each in a process of its own. The time is that
of reading a prompt and choosing the tokens greedily.
"""

from __future__ import annotations

import argparse
import os
import sys
import time

from harness import BENCH, NOT_RUN, measure, print_heading, print_row

PROMPT_LENGTH, TOKENS = 4, 6
FULL_DEPTH, PEAK_TARGET = 32, 15e9


def run_peer(depth: int) -> None:
    """Prints what llama.tw does: the bytes of the weights, and the seconds."""
    import torch
    import transformers

    config = transformers.LlamaConfig(num_hidden_layers=depth, eos_token_id=None)
    with torch.device("meta"):
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    model.to_empty(device="cpu").eval()
    for tensor in [*model.parameters(), *model.buffers()]:
        tensor.data.copy_(torch.randn(tensor.shape[-1]) / 64)
    prompt = torch.arange(PROMPT_LENGTH)[None]
    start = time.perf_counter()
    with torch.inference_mode():
        model.generate(prompt, max_new_tokens=TOKENS, do_sample=False)
    print(sum(weight.nbytes for weight in model.parameters()), time.perf_counter() - start)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill")
    parser.add_argument("--depth", type=int, default=FULL_DEPTH)
    parser.add_argument("--peer", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.peer:
        run_peer(args.depth)
        return 0
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if memory < PEAK_TARGET * args.depth / FULL_DEPTH:
        print(f"Not run: the machine has only {memory / 1e9:.0f} GB. Try a smaller --depth.")
        return NOT_RUN

    sizes = map(str, (args.depth, PROMPT_LENGTH, TOKENS))
    ours = measure([args.twill, BENCH / "llama.tw", *sizes])
    theirs = measure([sys.executable, __file__, *sys.argv[1:], "--peer"])
    print_heading("", "Weights, GB", "Peak, GB", "Tokens a second")
    for name, (output, peak) in (("twill", ours), ("transformers", theirs)):
        weights, seconds = map(float, output.split())
        assert peak > weights, f"the weights of {name} are not all in memory"
        print_row(name, f"{weights / 1e9:.2f}", f"{peak / 1e9:.2f}", f"{TOKENS / seconds:.2f}")
    return 0 if ours.peak_bytes <= PEAK_TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
