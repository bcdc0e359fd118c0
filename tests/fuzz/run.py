"""Run libFuzzer targets, one at a time, each for so many seconds of processor time.

Seeds come from the project's own cases. What a target learns stays in BUILD/fuzz/corpus/ for the
next run, and a finding is left in BUILD/fuzz/ with the target's log.
"""

import argparse
import json
import os
import random
import re
import struct
import subprocess
import sys
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
LONGEST_INPUT = 2048
POLL_S = 0.5

# Words that the seeds seldom hold. Those that they do hold are added.
WORDS = ["1e18", "1e308", "-1", "(0 / 0)", "9223372036854775807", "zeros(0)", "zeros(1e15, 0)"]
WORDS += ["\\u0000", "\\ud83d", "\r\n", "\ufeff", "4294967296", "sep=", "NA", '""', "...", "=>"]

SAVING = """
let values = list(1.5, i64(7), "text", true, unit, zeros(0, 2), [[1, 2]], list(list(), "a"))
for name in ["bool", "i8", "i32", "f16", "bf16", "f32"] { push(values, cast(eye(2), name)) }
for bits in [4, 8] { push(values, {w: quantize(eye(2), bits), b: Some(1)}) }
let generator = rng(1)
push(values, [generator, generator])
push(values, gbm_fit(eye(3), [0, 1, 2], {rounds: 2}))
for (i, value) in enumerate(values) { save_value(value, str(i)) }
for name in ["bool", "i8", "i32", "f16", "bf16", "f32", "f64"] {
  save(cast(eye(2), name), name + ".npy")
  save({a: cast(eye(2), name), b: ones(1)}, name + ".safetensors")
  save({a: cast(eye(2), name), b: ones(1)}, name + ".npz", compress = len(name) == 3)
}
save({a: 1}, "noted.safetensors", metadata = {note: "é", step: "1"})
"""

TABLES = [
    'Title;;\r\n\r\nname;"size; net";n\r\n"say ""hé""";1.234,5;007\r\n"a\nb"; -2e3 ;NA\r\n',
    "# a b\nname    width\nalpha    0.25\n# late\nbeta    10.75\n",
    'sep=;\na;b\n1,5;"x"\n',
    '# note\na,"b c",d\n1,2.5,\n3,NA,0x1p4\n',
    "\ufeff1\t2\t3\n4\t\t6e1\r7\t1_000\t9",
    "1 2 3\n4 5 6\n",
]


def programs():
    """Parsing a module of std takes far longer than the rest of an input, so few import one."""
    for path in sorted(TESTS.rglob("*.cases")):
        for number, case in enumerate(re.split(rb"(?m)^=== .*\n", path.read_bytes())[1:]):
            program = re.split(rb"(?m)^--- ", case)[0]
            if b'"std/' not in program or number == 0:
                yield program


def tables():
    return [
        text.encode() + choice.to_bytes(2, "big") for text in TABLES for choice in (0, 1, 2, 118)
    ]


def session(text, rng):
    document = {"uri": "untitled:1"}
    lines = text.split("\n")
    line = rng.randrange(len(lines))
    position = {"line": line, "character": rng.randint(0, len(lines[line]))}
    span = {"start": position, "end": position}
    change = {"range": span, "text": "."} if rng.random() < 0.5 else {"text": text[:80]}
    asked = ["hover", "definition", "completion", "formatting", "documentSymbol", "inlayHint"]
    messages = [("didOpen", {"textDocument": {**document, "text": text}})]
    messages += [(method, {"position": position}) for method in rng.sample(asked, 3)]
    messages += [rng.choice([("didChange", {"contentChanges": [change]}), ("didClose", {})])]
    bodies = [{"id": 0, "method": rng.choice(["initialize", "shutdown", "initialized"])}]
    for method, params in messages:
        body = {"method": f"textDocument/{method}", "params": {"textDocument": document, **params}}
        bodies.insert(-1, body if method.startswith("did") else {"id": 1, **body})
    return "\0".join(json.dumps(body, separators=(",", ":")) for body in bodies).encode()


def sessions():
    rng = random.Random(1)
    texts = [program.decode(errors="replace") for program in programs()]
    return [session(text, rng) for text in texts[::4]]


def saved_files(build):
    folder = build / "fuzz" / "saved"
    folder.mkdir(exist_ok=True)
    (folder / "saving.tw").write_text(SAVING)
    subprocess.run([build / "twill", "saving.tw"], cwd=folder, check=True)
    header = b"{'descr': '>i8', 'fortran_order': True, 'shape': (2, 1), }\n"
    foreign = b"\x93NUMPY\x02\x00" + struct.pack("<I", len(header)) + header + bytes(16)
    return [foreign, *(path.read_bytes() for path in sorted(folder.iterdir()))]


def seeds_for(target, build):
    makers = {"load": lambda: saved_files(build), "table": tables, "lsp": sessions}
    return [seed for seed in makers.get(target, programs)() if len(seed) <= LONGEST_INPUT]


def dictionary(seeds):
    words = {word.encode() for word in WORDS}
    for seed in seeds:
        words.update(re.findall(rb"\b[a-z]\w+\(|\b[A-Z][A-Z0-9]+\b|^\w+ ", seed))
    escaped = ("".join(f"\\x{byte:02x}" for byte in word[:60]) for word in sorted(words))
    return "".join(f'"{word}"\n' for word in escaped)


def processor_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def prepare(target, build):
    """The command that runs the target."""
    folder = build / "fuzz"
    corpus = folder / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    seeds = seeds_for(target, build)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    (folder / f"{target}.dict").write_text(dictionary(seeds))
    return [
        folder / f"{target}_fuzzer",
        corpus,
        f"-dict={folder / target}.dict",
        f"-artifact_prefix={folder / target}-",
        f"-max_len={LONGEST_INPUT}",
        "-timeout=120",
        "-mutate_depth=3",  # more grafts would seldom leave a program that runs
        "-close_fd_mask=3",
        "-detect_leaks=0",  # the harness counts the bytes in use after every input
    ]


def finds_nothing(target, build, seconds):
    log = build / "fuzz" / f"{target}.log"
    with log.open("w") as file:
        process = subprocess.Popen(prepare(target, build), stdin=subprocess.DEVNULL, stderr=file)
    used = 0
    try:
        while used < seconds and process.poll() is None:
            used = processor_seconds(process)
            time.sleep(POLL_S)
        is_clean = process.poll() is None
    finally:
        process.kill()
        process.wait()
    inputs = re.findall(r"(?m)^#(\d+)\t", log.read_text(errors="replace")) or ["0"]
    verdict = "nothing found" if is_clean else f"see {log}"
    print(f"{target}: {used:.0f} s, {int(inputs[-1]):,} inputs: {verdict}", flush=True)
    return is_clean


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("seconds", type=float)
    parser.add_argument("targets", nargs="+")
    args = parser.parse_args()
    verdicts = [finds_nothing(name, args.build.resolve(), args.seconds) for name in args.targets]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
