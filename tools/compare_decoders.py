"""Compare std/llama and std/transformer with `transformers` and PEFT, on published models.

PYTHON_WITH_TRANSFORMERS tools/compare_decoders.py build/twill [MODEL ...]

A model is a folder or a name on the hub. After each prompt the greedy tokens must be the same, and
the logits at each place of it must agree within 1e-3. The examples must print the same text, and a
chat model's adapter from finetune.tw must give the same logits in PEFT.

The model `made-up` stands for small random ones, which `transformers` makes and saves in shards,
with each setting that the published ones do not use.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy
import peft
import torch
import transformers

ROOT = Path(__file__).resolve().parent.parent
MODELS = ["HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2", "made-up"]
STEPS, TOLERANCE = 64, 1e-3

PROMPTS = [
    "Hello, I'm a language model,",
    "def fibonacci(n):\n    if n < 2:\n\treturn n\n",
    "Über den Wolken, sagte Zoë: 吾輩は猫である 😀",
    "A",
    "  It's 3:45 p.m.; they've paid $1,234.56 (we'd said 1000)  ",
    "Москва — столица России, а",
]

STRETCHED = {"rope_theta": 500.0, "factor": 4.0, "original_max_position_embeddings": 64}
LLAMA3 = {"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0, **STRETCHED}
MADE_UP: dict[str, tuple[str, dict[str, Any]]] = {
    "biases": ("llama", {"attention_bias": True, "mlp_bias": True, "head_dim": 24}),
    "linear": ("llama", {"rope_parameters": {"rope_type": "linear", "factor": 3.0}}),
    "Llama 3": ("llama", {"rope_parameters": LLAMA3, "tie_word_embeddings": True}),
    "Qwen2": ("qwen2", {"tie_word_embeddings": True}),
    "Qwen2 with YaRN": ("qwen2", {"rope_parameters": {"rope_type": "yarn", **STRETCHED}}),
}

Check = tuple[str, bool]


def greedy(model: Any, ids: list[int], steps: int, **options: Any) -> list[int]:
    prompt = torch.tensor([ids])
    options.update(do_sample=False, repetition_penalty=1.0, attention_mask=torch.ones_like(prompt))
    return list(model.generate(prompt, max_new_tokens=steps, **options)[0].tolist())


def compare_tokens(
    twill: str, folder: str, model: Any, prompts: list[list[int]], *flags: str
) -> Iterator[Check]:
    with tempfile.TemporaryDirectory() as out:
        numpy.savez(f"{out}/prompts.npz", *map(numpy.array, prompts))
        family = ["--gpt2"] if model.config.model_type == "gpt2" else []
        probe = [twill, str(ROOT / "tools" / "decoder_probe.tw"), folder, out, str(STEPS)]
        subprocess.run([*probe, *family, *flags], check=True)
        for i, ids in enumerate(prompts):
            ours = numpy.load(f"{out}/arr_{i}.npz")
            gap = abs(model(torch.tensor([ids])).logits[0].numpy() - ours["logits"]).max()
            yield f"the logits of {len(ids)} tokens are within {gap:.1e}", gap <= TOLERANCE
            theirs = greedy(model, ids, STEPS, eos_token_id=None)
            yield f"{STEPS} greedy tokens", ours["tokens"].tolist() == theirs


def run_example(twill: str, name: str, *words: str) -> str:
    return subprocess.check_output([twill, ROOT / "examples" / name, *words]).decode()


def compare_text(twill: str, folder: str, model: Any, tokenizer: Any) -> Iterator[Check]:
    prompt, is_gpt2 = PROMPTS[0], model.config.model_type == "gpt2"
    if is_gpt2:
        example, ids, start = "gpt2/main.tw", tokenizer.encode(prompt), 0
    else:
        messages = [{"role": "user", "content": prompt}]
        ids = tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
        example, start = "chat.tw", len(ids)
    options = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
    text = tokenizer.decode(greedy(model, ids, STEPS)[start:], **options)
    shown = run_example(twill, example, folder, prompt, f"--tokens={STEPS}")
    yield f"the text of {example}", shown == text + "\n"


def compare_adapter(twill: str, folder: str, model: Any, ids: list[int]) -> Iterator[Check]:
    before = model(torch.tensor([ids])).logits
    with tempfile.TemporaryDirectory() as adapter:
        data = str(ROOT / "examples" / "finetune.csv")
        run_example(twill, "finetune.tw", folder, data, adapter, "--steps=2", "--batch=1")
        adapted = peft.PeftModel.from_pretrained(model, adapter)
        moved = (adapted(torch.tensor([ids])).logits - before).abs().max()
        yield f"in PEFT the adapter moves a logit by {moved:.1e}", moved > 10 * TOLERANCE
        for what, holds in compare_tokens(twill, folder, adapted, [ids], f"--adapter={adapter}"):
            yield f"with the adapter, {what}", holds


def published(args: argparse.Namespace, name: str) -> Iterator[Check]:
    folder = name
    if not Path(name).is_dir():
        wanted = ["config.json", "generation_config.json", "tokenizer*", "model*.safetensors*"]
        folder = huggingface_hub.snapshot_download(name, allow_patterns=[*wanted, "chat_template*"])
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    prompts = [tokenizer.encode(prompt) for prompt in PROMPTS[: args.prompts]]
    yield from compare_tokens(args.twill, folder, model, prompts)
    if model.config.model_type == "gpt2" or tokenizer.chat_template:
        yield from compare_text(args.twill, folder, model, tokenizer)
    if tokenizer.chat_template:
        yield from compare_adapter(args.twill, folder, model, prompts[0])


def made_up(twill: str) -> Iterator[Check]:
    """The prompt is longer than twill reads in one pass."""
    sizes = {"vocab_size": 300, "hidden_size": 64, "intermediate_size": 80, "num_hidden_layers": 2}
    sizes.update(num_attention_heads=4, num_key_value_heads=2, max_position_embeddings=1024)
    torch.manual_seed(1)
    for name, (family, settings) in MADE_UP.items():
        config = transformers.AutoConfig.for_model(family, **sizes, **settings)
        model = transformers.AutoModelForCausalLM.from_config(config).eval()
        for weight in model.parameters():
            weight += 0.1 * torch.randn_like(weight)
        with tempfile.TemporaryDirectory() as folder:
            model.save_pretrained(folder, max_shard_size="100KB")
            prompt = torch.randint(300, [530]).tolist()
            for what, holds in compare_tokens(twill, folder, model, [prompt]):
                yield f"{name}, {what}", holds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill")
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--prompts", type=int, default=len(PROMPTS), help="how many to try")
    args = parser.parse_args()
    torch.set_grad_enabled(False)
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    faults = 0
    for name in args.models:
        for what, holds in made_up(args.twill) if name == "made-up" else published(args, name):
            print("ok" if holds else "WRONG", f"{name}: {what}", flush=True)
            faults += not holds
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
