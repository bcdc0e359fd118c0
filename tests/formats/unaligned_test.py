"""A tensor that is mapped from a file may start at any address."""

import struct
from functools import partial
from json import dumps
from math import prod
from random import Random

from harness import samples, suites

# Large enough for fusion, threads and the tiles of a product.
LARGE_SHAPES = {"A": [70, 90], "B": [90, 70], "ids": [50]}
LARGE_SAMPLES = """exp(A) * A - s; A @ B; linear(A[0], A); A[0] @ B; B @ A[:, 0]; transpose(A) @ A;
    sum(A, 0); max(A, 1); sum(A * A); A[ids]; A[:, ids]; gather(A, ids); sort(A); argsort(A);
    argmax(A); cumsum(A); softmax(A); A.to(f64); A.to(f32); A.to(bf16); A.to(i8); ids + 1; A == A;
    concat([A, A], 1); linear(A, quantize(A)); gbm_predict(gbm_fit(m, m[:, 0]), m); median(A);
    take_along(A[0], ids, 0); where(greater(A, 1), A, 0); topk(A, 3); v[1]; sum(ids); v @ v;
    gbm_fit(w, v); plot(v); reshape(ids, 5, 10) @ reshape(ids, 10, 5); cumsum(ids); sort(ids)"""
PACKERS = {
    "F64": partial(struct.pack, "<d"),
    "F32": partial(struct.pack, "<f"),
    "F16": partial(struct.pack, "<e"),
    "BF16": lambda x: struct.pack("<f", x)[2:],
    "I32": lambda x: struct.pack("<i", int(40 * x)),
}


def safetensors_file(shapes, dtype, misalignment):
    random, header, elements = Random(1), {}, b""
    for name, shape in sorted(shapes.items(), key=lambda item: item[0] == "ids"):
        stored = "I32" if name == "ids" else dtype
        start = len(elements)
        elements += b"".join(PACKERS[stored](random.uniform(0.3, 1.7)) for _ in range(prod(shape)))
        header[name] = {"dtype": stored, "shape": shape, "data_offsets": [start, len(elements)]}
    text = dumps(header).encode()
    text += b" " * (-len(text) % 8 + misalignment)
    return struct.pack("<Q", len(text)) + text + elements


def check_unaligned(build, dtype):
    """Every builtin's samples give the same on a mapped file at an odd offset as at an even one."""
    shapes = {**samples.SHAPES, **LARGE_SHAPES}
    lines = ['let file = load("p.safetensors")', "let axis = 1"]
    lines += [f"let {name} = file.{name}" for name in shapes]
    for builtin in samples.table(build.list_builtins):
        for sample in builtin.samples:
            lines.append(f"print({sample})")
            if builtin.derivative == "rules":
                names = ", ".join(samples.SHAPES)
                body = f"let ({names}) = p; sum(leaves({sample})[0])"
                lines.append(f"print(grad(fn(p) {{ {body} }})(list({names})))")
    lines += [f"print({sample.strip()})" for sample in LARGE_SAMPLES.split(";")]
    even, odd = (
        suites.run_among(
            build.twill, {"p.safetensors": safetensors_file(shapes, dtype, by)}, "\n".join(lines)
        )
        for by in (0, 1)
    )
    if even.returncode or odd.returncode:
        return (even.stderr + odd.stderr)[:3000]
    return None if even.stdout == odd.stdout else "the results differ"


def tests(build):
    for dtype in ("F64", "F32", "F16", "BF16"):
        yield dtype, partial(check_unaligned, build, dtype)
