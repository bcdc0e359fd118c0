"""Time examples/gpt2 in each weight type beside `transformers` in f32, on the real model.

GPT2_FOLDER=FOLDER PYTHON_WITH_TRANSFORMERS bench/gpt2.py build/twill

Both choose greedily with a key-value cache. A rate counts the tokens after the first, and each
figure is the best of the rounds. The first token is timed from outside, from the process's start.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable

import torch
import transformers
from harness import BENCH, NOT_RUN, let_threads_sleep, print_heading, print_row

PROMPT = "Hello, I'm a language model,"
TOKENS, ROUNDS = 48, 2
WEIGHT_TYPES = ["f32", "bf16", "int8", "int4"]
PEER = "transformers f32"


def time_twill(twill: str, folder: str, weights: str) -> tuple[float, float]:
    """Seconds to the first token, and tokens a second."""
    command = [twill, str(BENCH.parent / "examples" / "gpt2" / "main.tw"), folder, PROMPT]
    command += [f"--weights={weights}", f"--tokens={TOKENS}"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        assert child.stdout and child.stderr
        child.stdout.read(len(PROMPT) + 1)
        first = time.perf_counter() - start
        report = child.stderr.read().decode()
    rate = re.search(rf"{TOKENS - 1} more at (\S+) a second", report)
    if not rate:
        sys.exit(report)
    return first, float(rate[1])


def peer_timer(folder: str) -> Callable[[], float]:
    transformers.logging.disable_progress_bar()
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    prompt = transformers.AutoTokenizer.from_pretrained(folder)(PROMPT, return_tensors="pt")

    def tokens_a_second() -> float:
        times = []

        def note_time(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            times.append(time.perf_counter())
            return logits

        options = {"max_new_tokens": TOKENS, "do_sample": False, "pad_token_id": 0}
        with torch.inference_mode():
            model.generate(**prompt, **options, logits_processor=[note_time])
        let_threads_sleep()
        return (len(times) - 1) / (times[-1] - times[0])

    return tokens_a_second


def main() -> int:
    folder = os.environ.get("GPT2_FOLDER")
    if not folder:
        print("Not run: set GPT2_FOLDER to the files that docs/models.md downloads.")
        return NOT_RUN
    time_peer = peer_timer(folder)
    rate = dict.fromkeys([PEER, *WEIGHT_TYPES], 0.0)
    first = dict.fromkeys(WEIGHT_TYPES, float("inf"))
    for _ in range(ROUNDS):
        rate[PEER] = max(rate[PEER], time_peer())
        for weights in WEIGHT_TYPES:
            seconds, speed = time_twill(sys.argv[1], folder, weights)
            first[weights], rate[weights] = min(first[weights], seconds), max(rate[weights], speed)

    print_heading("Weights", "Tokens a second", "Times `transformers`", "First token, s")
    for name, speed in rate.items():
        wait = f"{first[name]:.2f}" if name in first else ""
        print_row(name, f"{speed:.1f}", f"{speed / rate[PEER]:.2f}", wait)
    targets = {
        "f32 at 1.3 times transformers": rate["f32"] >= 1.3 * rate[PEER],
        "int8 at twice f32": rate["int8"] >= 2 * rate["f32"],
        "a first token within a second": max(first.values()) < 1,
    }
    missed = [target for target, is_met in targets.items() if not is_met]
    if missed:
        print("\nMissed:", "; ".join(missed))
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
