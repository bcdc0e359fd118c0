"""What the sources in selfhost/, and the page that points into them, must keep to."""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SELFHOST = ROOT / "selfhost"
MAIN = str(SELFHOST / "main.tw")

STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|#.*')
PLAIN_IMPORT = re.compile(r'^import "([^"]+)"$', re.M)
TOP_LEVEL_NAME = re.compile(r"^(?:fn|let) (\w+)", re.M)
CITATION = re.compile(r"`(selfhost/\S+):(\d+)`,\s+`([^`]+)`")

# The host can have a tensor with an axis only from a literal, or from one of these builtins.
NUMBER = r"-?[\d.][\d.e-]*"
TENSOR_LITERAL = re.compile(rf"(?<![\w\])?])\[\s*{NUMBER}(?:,\s*{NUMBER})*,?\s*\]")
FORBIDDEN = """
    tensor zeros ones fill eye rand randn linspace arange reshape broadcast_to unsqueeze stack
    read_csv read_frame read_table load grad grads value_and_grad vjp jvp hvp jacobian hessian
""".split()
FORBIDDEN_USE = re.compile(rf"(?<![\w.])(?:{'|'.join(FORBIDDEN)})\(|-> Tensor\b|: Tensor =")


def host_tensors():
    for path in sorted(SELFHOST.rglob("*.tw")):
        code = STRING_OR_COMMENT.sub('""', path.read_text())
        for found in (*TENSOR_LITERAL.finditer(code), *FORBIDDEN_USE.finditer(code)):
            yield f"{path.relative_to(ROOT)}: {found[0]} uses the host's tensors or transforms"


def namespace_of(path, files):
    """Adds a file, and all that it imports plainly, to a set."""
    if path not in files:
        files.add(path)
        for name in PLAIN_IMPORT.findall(path.read_text()):
            namespace_of((path.parent / name).resolve(), files)
    return files


def repeated_names():
    """A second declaration in one namespace would silently replace the first."""
    found = set()
    for path in SELFHOST.rglob("*.tw"):
        files = namespace_of(path, set())
        names = Counter(name for f in files for name in TOP_LEVEL_NAME.findall(f.read_text()))
        found |= {name for name, count in names.items() if count > 1}
    return [f"selfhost/ declares {name} twice in one namespace" for name in sorted(found)]


def stale_citations():
    entries = re.split(r"^\d+\. ", (ROOT / "docs" / "needs.md").read_text(), flags=re.M)[1:]
    for number, entry in enumerate(entries, 1):
        citations = CITATION.findall(entry)
        if not citations:
            yield f"docs/needs.md: entry {number} cites no line"
        for name, line, code in citations:
            lines = (ROOT / name).read_text().split("\n")
            places = [place for place, text in enumerate(lines, 1) if code in text]
            if int(line) not in places:
                yield f"docs/needs.md: `{code}` is not at {name}:{line}, but at {places}"


def faults():
    return [*host_tensors(), *repeated_names(), *stale_citations()]
