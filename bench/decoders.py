"""Time std/llama or GPT-2 beside llama.cpp at 16, 8 and 4 bits, and compare their perplexities.

MODEL_FOLDER=FOLDER MODEL_GGUF=FILE PYTHON_WITH_LLAMA_CPP bench/decoders.py build/twill

FILE is the model of FOLDER in f16, as llama.cpp's convert_hf_to_gguf.py writes it. Generation is of
greedy tokens after a short prompt. Each figure is the best of the rounds, in which the two take
turns, and llama.cpp's is the better of those with and without flash attention. The first token
is timed from the start of an example's process to its end, with the files cached.
"""

from __future__ import annotations

import argparse
import ctypes
import json
import math
import os
import sys
import tempfile
import time
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import llama_cpp
import numpy
from harness import BENCH, let_threads_sleep, measure, model_path, print_heading, print_row

SHORT_PROMPT, TOKENS, LONG_PROMPT, PASSAGES = 16, 64, 512, 4
GENERATION_TARGET, PROMPT_TARGET, FIRST_TOKEN_TARGET = 1.2, 1.0, 0.5

# Our weight type, and llama.cpp's of the same size.
PAIRS = {"bf16": "F16", "w8a8": "Q8_0", "w4a8": "Q4_0"}


def quantized(source: str, kind: str, folder: str) -> str:
    if kind == "F16":
        return source
    path = Path(folder, f"{Path(source).stem}-{kind}.gguf")
    if not path.exists():
        options = llama_cpp.llama_model_quantize_default_params()
        options.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{kind}")
        failed = llama_cpp.llama_model_quantize(source.encode(), bytes(path), ctypes.byref(options))
        assert not failed, f"llama.cpp cannot make {kind}"
    return str(path)


def open_peer(path: str, **options: bool) -> Any:
    threads = len(os.sched_getaffinity(0))
    sizes = {"n_ctx": LONG_PROMPT, "n_batch": LONG_PROMPT, "n_ubatch": LONG_PROMPT}
    return llama_cpp.Llama(
        path, n_threads=threads, n_threads_batch=threads, verbose=False, **sizes, **options
    )


def passages(peer: Any) -> list[list[int]]:
    """Runs of tokens from the reference manual that comes with Python, evenly spaced."""
    prose = " ".join(" ".join(topics[name] for name in sorted(topics)).split())
    starts = range(0, len(prose), len(prose) // PASSAGES + 1)
    texts = (prose[start : start + 12 * LONG_PROMPT].encode() for start in starts)
    return [peer.tokenize(text, add_bos=False)[:LONG_PROMPT] for text in texts]


def peer_rates(peer: Any, ids: list[int]) -> list[float]:
    """Tokens a second, in generation and on the long prompt."""

    def step(tokens: list[int]) -> list[int]:
        peer.eval(tokens)
        logits = llama_cpp.llama_get_logits_ith(peer.ctx, -1)
        return [int(numpy.ctypeslib.as_array(logits, [peer.n_vocab()]).argmax())]

    peer.reset()
    token = step(ids[:SHORT_PROMPT])
    start = time.perf_counter()
    for _ in range(TOKENS):
        token = step(token)
    generation = TOKENS / (time.perf_counter() - start)
    peer.reset()
    start = time.perf_counter()
    step(ids)
    prompt = len(ids) / (time.perf_counter() - start)
    let_threads_sleep()
    return [generation, prompt]


def peer_perplexity(path: str, texts: list[list[int]]) -> float:
    peer, losses = open_peer(path, logits_all=True), []
    for ids in texts:
        peer.reset()
        peer.eval(ids)
        logits = peer.scores[: len(ids) - 1]
        logits = logits - logits.max(1, keepdims=True)
        chosen = logits[range(len(ids) - 1), ids[1:]]
        losses.append((numpy.log(numpy.exp(logits).sum(1)) - chosen).mean())
    return math.exp(numpy.mean(losses))


def is_gpt2() -> bool:
    config = json.loads((model_path("MODEL_FOLDER") / "config.json").read_text())
    return bool(config["model_type"] == "gpt2")


def first_token_seconds(twill: str, weights: str) -> float:
    example = BENCH.parent / "examples" / ("gpt2/main.tw" if is_gpt2() else "chat.tw")
    words = [str(model_path("MODEL_FOLDER")), "Why is the sky blue?", f"--weights={weights}"]
    start = time.perf_counter()
    measure([twill, example, *words, "--tokens=1"])
    return time.perf_counter() - start


def run_twill(twill: str, weights: str, task: str, texts: list[list[int]]) -> list[float]:
    words = [str(model_path("MODEL_FOLDER")), task, json.dumps(texts), f"--weights={weights}"]
    sizes = [f"--short={SHORT_PROMPT}", f"--tokens={TOKENS}", *["--gpt2"] * is_gpt2()]
    return list(map(float, measure([twill, BENCH / "decoders.tw", *words, *sizes]).output.split()))


def compare_speed(args: argparse.Namespace, files: dict[str, str]) -> bool:
    beside = ["Theirs", "Ratio"]
    print_heading("twill, llama.cpp", "Generation", *beside, "Prompt", *beside, "First token, s")
    is_met = True
    for weights, path in files.items():
        peers = [open_peer(path, flash_attn=flash) for flash in (False, True)]
        ids, our_rounds, their_rounds = passages(peers[0])[0], [], []
        for _ in range(args.rounds):
            our_rounds.append(run_twill(args.twill, weights, "speed", [ids]))
            their_rounds += [peer_rates(peer, ids) for peer in peers]
        ours, theirs = numpy.max(our_rounds, 0), numpy.max(their_rounds, 0)
        cells = [(f"{a:.0f}", f"{b:.0f}", f"{a / b:.2f}") for a, b in zip(ours, theirs)]
        first = min(first_token_seconds(args.twill, weights) for _ in range(args.rounds))
        print_row(f"{weights}, {PAIRS[weights]}", *cells[0], *cells[1], f"{first:.2f}")
        is_met &= first <= FIRST_TOKEN_TARGET
        is_met &= all(ours / theirs >= [GENERATION_TARGET, PROMPT_TARGET])
    return is_met


def compare_perplexity(args: argparse.Namespace, files: dict[str, str]) -> bool:
    print_heading("twill, llama.cpp", "Perplexity", "Theirs")
    is_met = True
    for weights, path in files.items():
        texts = passages(open_peer(path))
        [ours] = run_twill(args.twill, weights, "perplexity", texts)
        theirs = peer_perplexity(path, texts)
        print_row(f"{weights}, {PAIRS[weights]}", f"{ours:.3f}", f"{theirs:.3f}")
        is_met &= round(ours, 2) <= round(theirs, 2)
    return is_met


def main() -> int:
    comparisons = {"speed": compare_speed, "perplexity": compare_perplexity}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill")
    parser.add_argument("--weights", nargs="+", choices=PAIRS, default=list(PAIRS))
    parser.add_argument("--only", choices=comparisons)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", help="a folder in which llama.cpp's quantised files are kept")
    args = parser.parse_args()
    source = str(model_path("MODEL_GGUF"))
    is_met = True
    with tempfile.TemporaryDirectory() as folder:
        files = {name: quantized(source, PAIRS[name], args.keep or folder) for name in args.weights}
        for name in [args.only] if args.only else comparisons:
            is_met &= comparisons[name](args, files)
            print()
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
