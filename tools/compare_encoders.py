"""Compare std/bert and examples/resnet.tw with PyTorch, on published models.

PYTHON_WITH_PEERS tools/compare_encoders.py build/twill [NAME ...]

It needs `transformers`, `sentence-transformers` and Pillow. A name is a model on the hub, or a
folder. An encoder's ids must be the same, and its embeddings, states and logits must agree within
1e-3. So must a ResNet's logits, on pictures that Pillow resamples.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub import snapshot_download
from odd_strings import SENTENCES, odd_strings
from PIL import Image
from safetensors.torch import load_file
from sentence_transformers import SentenceTransformer

ROOT = Path(__file__).resolve().parent.parent
TOLERANCE, BATCH = 1e-3, 4

MODELS = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/all-mpnet-base-v2",
    "intfloat/e5-small-v2",
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "dslim/bert-base-NER",
    "google-bert/bert-base-cased",
    "FacebookAI/roberta-base",
    "timm/resnet18.a1_in1k",
    "timm/resnet50.a1_in1k",
]

# From timm's names of tensors to those of the ResNet in `transformers`.
RENAMINGS = [
    (r"^(conv1|bn1)", r"resnet.embedder.embedder.\1"),
    (r"^layer(\d)\.(\d+)", lambda m: f"resnet.encoder.stages.{int(m[1]) - 1}.layers.{m[2]}"),
    (r"(\d)\.(conv|bn)(\d)", lambda m: f"{m[1]}.layer.{int(m[3]) - 1}.{m[2]}1"),
    (r"downsample\.0", "shortcut.conv1"),
    (r"downsample\.1", "shortcut.bn1"),
    ("conv1", "convolution"),
    ("bn1", "normalization"),
    ("^fc", "classifier.1"),
]


def gap(ours: Any, theirs: Any) -> float:
    assert ours.shape == theirs.shape, (ours.shape, theirs.shape)
    return float(np.abs(ours - np.asarray(theirs)).max())


def encoder_gaps(twill: str, folder: str, count: int) -> dict[str, float]:
    texts = [*SENTENCES, " ".join(SENTENCES) * 2, *odd_strings(count, [])]
    with tempfile.TemporaryDirectory() as out:
        Path(out, "texts.json").write_text(json.dumps(texts))
        probe = [twill, str(ROOT / "tools" / "bert_probe.tw"), folder]
        subprocess.run([*probe, f"{out}/texts.json", f"{out}/found.npz"], check=True)
        ours = dict(np.load(f"{out}/found.npz"))

    embedder = SentenceTransformer(folder, device="cpu")
    start = time.perf_counter()
    gaps = {"embeddings": gap(ours["embeddings"], embedder.encode(texts))}
    print(f"  {ours['seconds']:.2f} s to embed, beside {time.perf_counter() - start:.2f}")

    batch = embedder.tokenizer(
        texts[:BATCH], texts[1 : BATCH + 1], padding=True, return_tensors="pt"
    )
    architecture = transformers.AutoConfig.from_pretrained(folder).architectures[0]
    model = getattr(transformers, architecture).from_pretrained(folder)
    theirs = model(**batch, output_hidden_states=True)
    gaps["ids"] = gap(ours["ids"], batch.input_ids)
    gaps["states"] = gap(ours["states"], theirs.hidden_states[-1])
    return gaps | ({"logits": gap(ours["logits"], theirs.logits)} if "logits" in ours else {})


def resnet_in(folder: str) -> Any:
    weights = load_file(f"{folder}/model.safetensors")
    is_basic = "layer1.0.conv3.weight" not in weights
    config = transformers.ResNetConfig(
        layer_type="basic" if is_basic else "bottleneck",
        hidden_sizes=[(64 if is_basic else 256) << stage for stage in range(4)],
        depths=[sum(bool(re.match(rf"layer{i}\.\d+\.conv1", k)) for k in weights) for i in "1234"],
        num_labels=len(weights["fc.bias"]),
    )
    for pattern, replacement in RENAMINGS:
        weights = {re.sub(pattern, replacement, k): v for k, v in weights.items()}  # type: ignore
    model = transformers.ResNetForImageClassification(config).eval()
    model.load_state_dict(weights)
    return model


def prepared(picture: Any, cfg: dict[str, Any]) -> Any:
    """timm's transform for evaluation, but in floats, where timm rounds to bytes on the way."""
    side = cfg["input_size"][1]
    shorter = int(side / cfg["crop_pct"])
    height, width = (n * shorter // min(picture.shape[:2]) for n in picture.shape[:2])
    method = Image.Resampling[cfg["interpolation"].upper()]
    planes = [Image.fromarray(plane) for plane in picture.transpose(2, 0, 1).astype("f4")]
    x = np.stack([plane.resize((width, height), method) for plane in planes], -1)
    top, left = round((height - side) / 2), round((width - side) / 2)
    x = (x[top : top + side, left : left + side] / 255 - cfg["mean"]) / cfg["std"]
    return torch.tensor(x.transpose(2, 0, 1)[None], dtype=torch.float32)


def resnet_gaps(twill: str, folder: str) -> dict[str, float]:
    model, rng, gaps = resnet_in(folder), np.random.default_rng(0), {}
    cfg = json.loads(Path(folder, "config.json").read_text())["pretrained_cfg"]
    for height, width in ((480, 640), (201, 150)):
        blots = Image.fromarray(rng.integers(0, 256, (9, 9, 3), "u1")).resize((width, height))
        picture = np.asarray(blots) ^ rng.integers(0, 16, (height, width, 3), "u1")
        with tempfile.TemporaryDirectory() as out:
            np.save(f"{out}/picture.npy", picture)
            command = [twill, str(ROOT / "examples" / "resnet.tw"), folder, f"{out}/picture.npy"]
            lines = subprocess.check_output([*command, "--top", "100000"], text=True).splitlines()
        by_class = sorted((int(i), float(logit)) for _, logit, i in map(str.split, lines))
        theirs = model(prepared(picture, cfg)).logits[0]
        gaps[f"logits at {height} by {width}"] = gap(np.array(by_class)[:, 1], theirs)
    return gaps


def folder_of(name: str) -> str:
    if Path(name).is_dir():
        return name
    wanted = ["*.json", "vocab.txt", "model.safetensors"]
    return str(snapshot_download(name, allow_patterns=wanted, ignore_patterns="*/*/*"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill")
    parser.add_argument("names", nargs="*", default=MODELS)
    parser.add_argument("--strings", type=int, default=200, help="how many odd strings to embed")
    args = parser.parse_args()
    torch.set_grad_enabled(False)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    faults = 0
    for name in args.names:
        print(name, flush=True)
        folder = folder_of(name)
        is_resnet = "pretrained_cfg" in Path(folder, "config.json").read_text()
        twill = args.twill
        gaps = (
            resnet_gaps(twill, folder) if is_resnet else encoder_gaps(twill, folder, args.strings)
        )
        for what, size in gaps.items():
            faults += not size <= TOLERANCE
            print(f"  {'ok' if size <= TOLERANCE else 'WRONG'}: {what} within {size:.1e}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
