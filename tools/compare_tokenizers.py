"""Compare std/tokenizer with the `tokenizers` package, on published tokenisers and odd strings.

PYTHON_WITH_TOKENIZERS tools/compare_tokenizers.py build/twill [NAME ...]

A name is one of those below, any other model on the hub, or a tokenizer.json. The ids of a text,
those without special tokens, those of a pair that is cut short, and two decodings must be equal.

The rules of Llama 3, Qwen2 and Llama 2, and the other parts that a file can have, are tried on a
vocabulary that the package trains on the odd strings, so that every rule changes some ids.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from odd_strings import odd_strings
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, processors, trainers
from tokenizers import normalizers as norm
from tokenizers import pre_tokenizers as pre

PROBE = Path(__file__).resolve().parent / "tokenizer_probe.tw"
PAIR_LENGTH = 41

PUBLISHED = [
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "openai-community/gpt2",
    "FacebookAI/roberta-base",
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/all-mpnet-base-v2",
    "google-bert/bert-base-cased",
    "google-bert/bert-base-multilingual-cased",
]

LLAMA3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
QWEN2_WORDS = LLAMA3_WORDS.replace("{1,3}", "")
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]


def trained(model: Any, normalizer: Any, splitters: list[Any], decoder: Any, **options: Any) -> Any:
    """Training cuts at nothing, so tokens reach across the places where the rules must cut."""
    t = Tokenizer(model)
    t.normalizer = normalizer
    if "initial_alphabet" in options:
        t.pre_tokenizer = pre.ByteLevel(add_prefix_space=False, use_regex=False)
    trainer = trainers.BpeTrainer(vocab_size=3000, show_progress=False, **options)
    t.train_from_iterator(odd_strings(1000, []), trainer)
    t.pre_tokenizer = pre.Sequence(splitters) if splitters else None
    t.decoder = decoder
    return t


def byte_level(pattern: str, normalizer: Any = None, **settings: Any) -> Any:
    splitters = [
        pre.Split(Regex(pattern), "isolated"),
        pre.ByteLevel(add_prefix_space=False, use_regex=False),
    ]
    options = {"initial_alphabet": pre.ByteLevel.alphabet(), "special_tokens": ["<|a|>", "<|b|>"]}
    return trained(models.BPE(**settings), normalizer, splitters, decoders.ByteLevel(), **options)


def llama3() -> Any:
    t = byte_level(LLAMA3_WORDS, ignore_merges=True)
    start = processors.TemplateProcessing("<|a|> $A", "<|a|> $A <|a|>:1 $B:1", [("<|a|>", 0)])
    t.post_processor = processors.Sequence([processors.ByteLevel(), start])
    return t


def qwen2() -> Any:
    t = byte_level(QWEN2_WORDS, norm.NFC())
    t.add_tokens([AddedToken("<tool_call>", normalized=False)])
    return t


def llama2(splitters: list[Any], normalizer: Any) -> Any:
    joins = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    decoder = decoders.Sequence([*joins, decoders.Strip(" ", 1, 0)])
    model = models.BPE(unk_token="<unk>", fuse_unk=True, byte_fallback=True)
    options = {"special_tokens": ["<unk>", "<s>", *BYTE_TOKENS], "limit_alphabet": 300}
    t = trained(model, norm.Replace(" ", "▁"), splitters, decoder, **options)
    t.normalizer = normalizer
    file = json.loads(t.to_str())
    file["added_tokens"] = file["added_tokens"][:2]
    return Tokenizer.from_str(json.dumps(file))


def medley(normalizers: list[Any], splitters: list[Any], decoder: Any, fuses: bool) -> Any:
    model = models.BPE(unk_token="<unk>", fuse_unk=fuses)
    options = {"special_tokens": ["<unk>"], "limit_alphabet": 1500}
    t = trained(model, norm.Sequence(normalizers), splitters, decoder, **options)
    t.add_tokens([AddedToken("the", single_word=True), AddedToken("<r>", rstrip=True), "<r>>"])
    t.post_processor = processors.BertProcessing(("a", 5), ("b", 6))
    return t


MADE: dict[str, Callable[[], Any]] = {
    "llama3": llama3,
    "qwen2": qwen2,
    "llama2": lambda: llama2([], norm.Sequence([norm.Prepend("▁"), norm.Replace(" ", "▁")])),
    "mistral": lambda: llama2([pre.Metaspace(prepend_scheme="first", split=False)], None),
    "nfkc": lambda: medley(
        [norm.NFKC(), norm.Strip(), norm.Replace(Regex(r" {2,}|^\d+?|(?:\w')+$"), "$0")],
        [pre.Punctuation("merged_with_previous"), pre.Digits(), pre.Metaspace()],
        decoders.Metaspace(),
        fuses=True,
    ),
    "nfkd": lambda: medley(
        [norm.NFKD(), norm.StripAccents(), norm.Lowercase()],
        [pre.Split(Regex("[a-e]|(?=t)"), "contiguous"), pre.Split(".", "merged_with_next", True)]
        + [pre.Whitespace()],
        None,
        fuses=False,
    ),
}


def file_of(name: str, folder: str) -> str:
    if name in MADE:
        MADE[name]().save(f"{folder}/{name}.json")
        return f"{folder}/{name}.json"
    return name if Path(name).is_file() else str(hf_hub_download(name, "tokenizer.json"))


def expected(t: Any, texts: list[str]) -> list[Any]:
    """What the probe prints. The file's padding and truncation are no part of the tokeniser."""
    t.no_padding()
    t.no_truncation()
    whole = [t.encode(text).ids for text in texts]
    t.encode_special_tokens = True
    plain = [t.encode(text, add_special_tokens=False).ids for text in texts]
    t.encode_special_tokens = False
    t.enable_truncation(PAIR_LENGTH)
    pairs = [t.encode(a, b) for a, b in zip(texts, texts[1:] + texts[:1])]
    return [
        [[ids, bare, pair.ids, pair.type_ids], [t.decode(ids), t.decode(ids[::2], False)]]
        for ids, bare, pair in zip(whole, plain, pairs)
    ]


def without_broken_text(row: list[Any]) -> list[Any]:
    """Where byte tokens are not UTF-8, the package gives up on their whole run, and we do not."""
    return [row[0], [row[1][0], "\ufffd" in row[1][1] or row[1][1]]]


def differences(twill: str, name: str, count: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        path = file_of(name, folder)
        t = Tokenizer.from_file(path)
        texts = odd_strings(count, [a.content for a in t.get_added_tokens_decoder().values()])
        Path(folder, "texts.json").write_text(json.dumps(texts))
        lines = subprocess.check_output([twill, PROBE, path, f"{folder}/texts.json"]).splitlines()
    sides = [list(map(json.loads, lines)), expected(t, texts)]
    if getattr(t.model, "byte_fallback", False):
        sides = [list(map(without_broken_text, side)) for side in sides]
    rows = zip(texts, *sides, strict=True)
    wrong = sorted((row for row in rows if row[1] != row[2]), key=lambda row: len(row[0]))
    print(f"{name}: {len(wrong)} of {count} differ", flush=True)
    for text, ours, theirs in wrong[:1]:
        pairs = zip(ours[0] + ours[1], theirs[0] + theirs[1])
        print(
            f"  for {text!a}", *(f"  {a!a}\n  is not {b!a}" for a, b in pairs if a != b), sep="\n"
        )
    return len(wrong)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill")
    parser.add_argument("names", nargs="*", default=[*PUBLISHED, *MADE])
    parser.add_argument("--strings", type=int, default=5000, help="how many odd strings to try")
    args = parser.parse_args()
    return 1 if sum(differences(args.twill, name, args.strings) for name in args.names) else 0


if __name__ == "__main__":
    sys.exit(main())
