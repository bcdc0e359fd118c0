"""Compare examples/gpt2 with `transformers`, on the real model.

PYTHON_WITH_TRANSFORMERS tools/compare_gpt2.py build/twill FOLDER

On ten prompts, the token ids, the greedy tokens and the printed text must be the same, and the f32
logits at each place of the prompt must agree within 1e-3. Over the greedy tokens, where repetition
magnifies rounding, the gap is shown beside that of `transformers` from itself in f64.

Seeded odd strings try the tokeniser further. Last comes what each weight type costs in perplexity.
In every type the probe checks that the cache changes no bit.
"""

from __future__ import annotations

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy
import torch
import transformers

ROOT = Path(__file__).resolve().parent.parent
STEPS, TOLERANCE = 32, 1e-3

PROMPTS = [
    "Hello, I'm a language model,",
    "The capital of France is",
    "A",
    "def fibonacci(n):\n    if n < 2:\n\treturn n\n",
    "  It's 3:45 p.m.; they've paid $1,234.56 (we'd said 1000)  ",
    "Über den Wolken muss die Freiheit wohl grenzenlos sein, sagte Zoë",
    "吾輩は猫である。名前は",
    "Москва — столица России, а",
    "I love it 😀🎉 👩‍👩‍👧 ½ + ٣ = Ⅻ\u00a0",
    "The end.<|endoftext|>Scientists have discovered",
]

PROSE = (
    "It was late in the afternoon when the train finally pulled into the station. The passengers, "
    "tired from the long journey, gathered their bags and stepped out onto the platform. A light "
    "rain had begun to fall, and the streets of the old town were nearly empty. Maria looked "
    "around for her brother, who had promised to meet her, but there was no sign of him."
)

FRAGMENTS = [
    *"'s 't 're 've 'm 'll 'd 'S 'l ' '' ’s <|endoftext|> <|endoftext| the The 007 1.5 ...".split(),
    *" \t\n\r\v\f\0\x1c\x1f\x7f\x85\xa0\xad\u180e\u2003\u200b\u2028\u3000\ufeff\ufffd\u0301",
    *[" "] * 12,
    "\r\n",
]


def odd_string(rng: random.Random) -> str:
    def part() -> str:
        kind = rng.random()
        if kind < 0.5:
            return rng.choice(FRAGMENTS) * rng.choice([1, 1, 1, 2, 3, 9])
        if kind < 0.7:
            source = rng.choice([PROSE, *PROMPTS])
            start = rng.randrange(len(source))
            return source[start : start + rng.randrange(20)]
        code = rng.randrange(rng.choice([0x80, 0x800, 0x3400, 0x20000, 0x110000]))
        return "" if 0xD800 <= code < 0xE000 else chr(code)

    return "".join(part() for _ in range(rng.randrange(25)))


def probe(args: argparse.Namespace, texts: list[str], *model: str) -> tuple[list[Any], list[Any]]:
    """Each text's ids and, given a weight type and a count of steps, its logits."""
    with tempfile.TemporaryDirectory() as out:
        Path(out, "texts.json").write_text(json.dumps(texts))
        command = [args.twill, ROOT / "tools" / "gpt2_probe.tw", args.folder, f"{out}/texts.json"]
        lines = subprocess.check_output([*command, *model, out] if model else command).splitlines()
        logits = [numpy.load(f"{out}/{i}.npy") for i in range(len(texts))] if model else []
    return [json.loads(line) for line in lines], logits


def compare_prompts(args: argparse.Namespace, tokenizer: Any) -> int:
    model = transformers.AutoModelForCausalLM.from_pretrained(args.folder, dtype=torch.float32)
    exact = transformers.AutoModelForCausalLM.from_pretrained(args.folder, dtype=torch.float64)
    faults = 0
    for prompt, ids, logits in zip(PROMPTS, *probe(args, PROMPTS, "f32", str(STEPS))):
        start = tokenizer.encode(prompt)
        options = {"max_new_tokens": STEPS, "do_sample": False, "eos_token_id": []}
        theirs = model.generate(torch.tensor([start]), pad_token_id=0, **options)
        expected, in_f64 = (m(torch.tensor([ids])).logits[0].numpy() for m in (model, exact))
        gaps, own_gaps = abs(expected - logits), abs(expected - in_f64)
        gap = gaps[:-STEPS].max()
        more = tokenizer.decode(theirs[0, len(start) :], clean_up_tokenization_spaces=False)
        command = [args.twill, ROOT / "examples/gpt2/main.tw", args.folder, prompt]
        shown = subprocess.run([*command, f"--tokens={STEPS}"], capture_output=True).stdout.decode()
        checks = {
            "ids": ids[:-STEPS] == start,
            "greedy tokens": ids == theirs[0].tolist(),
            "logits": gap <= TOLERANCE,
            "text": shown == prompt + more.split(tokenizer.eos_token)[0] + "\n",
        }
        wrong = [name for name, holds in checks.items() if not holds]
        faults += len(wrong)
        verdict = "WRONG " + ", ".join(wrong) if wrong else "ok"
        later = f"later {gaps.max():.1e}, its own {own_gaps.max():.1e}"
        print(f"{verdict}: logits within {gap:.1e} ({later}) for {prompt!r}", flush=True)
    return faults


def compare_tokenizers(args: argparse.Namespace, tokenizer: Any) -> int:
    rng = random.Random(1)
    texts = [odd_string(rng) for _ in range(args.strings)]
    ours = probe(args, texts)[0]
    wrong = [text for i, text in enumerate(texts) if ours[i] != tokenizer.encode(text)]
    print(f"{len(wrong)} of {len(texts)} odd strings have other ids", *map(ascii, wrong[:5]))
    return len(wrong)


def print_perplexities(args: argparse.Namespace) -> None:
    for weights in ("f32", "bf16", "int8", "int4"):
        [ids], [logits] = probe(args, [PROSE], weights, "0")
        loss = torch.nn.functional.cross_entropy(torch.tensor(logits[:-1]), torch.tensor(ids[1:]))
        print(f"{weights}: perplexity {loss.exp():.2f} over {len(ids)} tokens")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill")
    parser.add_argument("folder", type=lambda path: Path(path).resolve())
    parser.add_argument("--strings", type=int, default=5000, help="how many odd strings to try")
    args = parser.parse_args()
    torch.set_grad_enabled(False)
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(args.folder)
    faults = compare_prompts(args, tokenizer) + compare_tokenizers(args, tokenizer)
    print_perplexities(args)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
