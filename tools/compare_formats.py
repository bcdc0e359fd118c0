"""Send npy, npz and safetensors files both ways between twill and the packages that define them.

    PEERS/bin/python tools/compare_formats.py build/twill

The packages write a file in every dtype, shape, byte order and version; twill loads it and saves
what it found; and the packages read that. twill's npy files must equal NumPy's byte for byte.
"""

from __future__ import annotations

import argparse
import io
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from safetensors.torch import load_file as load_torch
from safetensors.torch import save_file as save_torch

Check = tuple[str, bool]

READ_AS = {name: name for name in ("b1", "i1", "i4", "f2", "f4", "f8")}
READ_AS |= dict.fromkeys(("u1", "i2", "u2"), "i4") | dict.fromkeys(("u4", "i8", "u8"), "i8")
SHAPES = [(), (0,), (1,), (5,), (2, 0, 3), (3, 4), (2, 3, 4), (1000, 37)]
RANDOM = np.random.default_rng(1)


def sample(dtype: str, shape: tuple[int, ...]) -> Any:
    """Any bits, but for integers that no i64 holds, and for the NaNs that twill does not write."""
    bits = RANDOM.bytes(int(np.prod(shape)) * int(dtype[1]))
    if dtype == "b1":
        return (np.frombuffer(bits, "u1") > 127).reshape(shape)
    flat = np.frombuffer(bits, dtype)
    if dtype[0] == "f":
        flat = np.where(np.isnan(flat), np.array(np.nan, dtype), flat)
    return (flat >> 1 if dtype == "u8" else flat).reshape(shape)


def npy_bytes(array: Any, version: tuple[int, int] | None = None) -> bytes:
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def run(twill: str, folder: Path, lines: list[str]) -> subprocess.CompletedProcess[bytes]:
    (folder / "copy.tw").write_text("\n".join(lines))
    return subprocess.run([twill, "run", folder / "copy.tw"], capture_output=True)


def copy(twill: str, folder: Path, lines: list[str]) -> None:
    done = run(twill, folder, lines)
    if done.returncode:
        sys.exit(done.stderr.decode())


def npy_checks(twill: str, folder: Path) -> Iterator[Check]:
    forms = list(product(READ_AS, SHAPES, "<>", "CF", (1, 2, 3)))
    # Each rank moves the end of the header, and so its padding.
    forms += [("f4", (10 ** (rank % 3),) + (1,) * rank, "<", "C", 1) for rank in range(64)]
    expected = []
    for i, (dtype, shape, byte_order, order, version) in enumerate(forms):
        array = sample(dtype, shape)
        stored = array.astype(byte_order + dtype)
        stored = stored.copy(order="F") if order == "F" else stored
        (folder / f"{i}.npy").write_bytes(npy_bytes(stored, (version, 0)))
        expected.append(npy_bytes(array.astype(READ_AS[dtype])))
    copy(twill, folder, [f'save(load("{i}.npy"), "{i}.npy")' for i in range(len(forms))])
    for i, form in enumerate(forms):
        yield f"npy {form}", (folder / f"{i}.npy").read_bytes() == expected[i]

    for lacking in ("c8", "U3", "M8[s]", "f4,i4", "g", "O"):
        np.save(folder / "lacking.npy", np.zeros(2, lacking))
        done = run(twill, folder, ['load("lacking.npy")'])
        yield f"npy {lacking} fails", done.returncode == 1 and b"lacking.npy" in done.stderr


def npz_checks(twill: str, folder: Path) -> Iterator[Check]:
    arrays = {f"{d} é/😀 {s}": sample(d, s) for d, s in product(READ_AS, SHAPES)}
    arrays["f8 by columns"] = sample("f8", (3, 4)).astype(">f8", order="F")
    for writer, compress in product((np.savez, np.savez_compressed), ("false", "true")):
        for contents in (arrays, {}):
            writer(folder / "a.npz", **contents)
            copy(twill, folder, [f'save(load("a.npz"), "b.npz", compress = {compress})'])
            title = f"{writer.__name__}, compress = {compress}"
            with np.load(folder / "b.npz") as back:
                yield f"{title}: names", back.files == list(contents)
                for name, array in contents.items():
                    expected = npy_bytes(array.astype(READ_AS[name[:2]], order="C"))
                    yield f"{title}: {name}", npy_bytes(back[name]) == expected


def metadata_checks(twill: str, folder: Path) -> Iterator[Check]:
    for metadata in ({"format": "pt", 'é"\\': "😀\n\0", "": ""}, None):
        save_file({"w": np.ones(2)}, folder / "a.safetensors", metadata=metadata)
        about = 'load_metadata("a.safetensors")'
        copy(twill, folder, [f'save(load("a.safetensors"), "b.safetensors", metadata = {about})'])
        with safe_open(folder / "b.safetensors", "np") as back:
            is_same = back.metadata() == (metadata or {}) and back.get_tensor("w").sum() == 2
        yield f"metadata {metadata}", is_same


def safetensors_checks(twill: str, folder: Path) -> Iterator[Check]:
    arrays = {f'{d} "é\\😀\n{s}': sample(d, s) for d, s in product(READ_AS, SHAPES)}
    save_file(arrays, folder / "a.safetensors", metadata={"note": '{"nested": [1]}'})
    halves = {str(s): torch.tensor(sample("i2", s)).view(torch.bfloat16) for s in SHAPES}
    for half in halves.values():
        half.view(torch.int16)[half.isnan()] = 0x7FC0
    save_torch(halves, folder / "h.safetensors")
    lines = [f'save(load("{name}.safetensors"), "{name}.safetensors")' for name in "ah"]
    copy(twill, folder, [*lines, 'save(field(load("h.safetensors"), "(1000, 37)"), "h.npy")'])

    back, back_in_torch = load_file(folder / "a.safetensors"), load_torch(folder / "a.safetensors")
    yield "safetensors names", back.keys() == arrays.keys()
    for name, array in arrays.items():
        expected = npy_bytes(array.astype(READ_AS[name[:2]]))
        found = {npy_bytes(back[name]), npy_bytes(back_in_torch[name].numpy())}
        yield f"safetensors {name!r}", found == {expected}
    halves_back = load_torch(folder / "h.safetensors")
    for name, half in halves.items():
        same_bits = torch.equal(halves_back[name].view(torch.int16), half.view(torch.int16))
        yield f"safetensors bf16 {name}", halves_back[name].dtype == half.dtype and same_bits
    widened = npy_bytes(halves["(1000, 37)"].float().numpy())
    yield "npy of bf16", (folder / "h.npy").read_bytes() == widened


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill", help="the binary to check")
    twill = parser.parse_args().twill
    with tempfile.TemporaryDirectory() as folder:
        kinds = (npy_checks, npz_checks, safetensors_checks, metadata_checks)
        checks = [check for kind in kinds for check in kind(twill, Path(folder))]
    failed = [name for name, passed in checks if not passed]
    for name in failed:
        print("FAIL", name)
    print(f"{len(checks) - len(failed)} passed, {len(failed)} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
