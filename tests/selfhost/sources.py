"""What the sources in selfhost/, and the page that points into them, must keep to.

Run on its own, it renumbers the lines that docs/needs.md cites.
"""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SELFHOST = ROOT / "selfhost"
MAIN = str(SELFHOST / "main.tw")
NEEDS = ROOT / "docs" / "needs.md"

STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|#.*')
PLAIN_IMPORT = re.compile(r'^ *import "([^"]+)"$', re.M)
TOP_LEVEL_NAME = re.compile(r"^(?:fn|let) (\w+)", re.M)
CITATION = re.compile(r"`(selfhost/\S+):(\d+)`,\s+`([^`]+)`")

DEFINED = re.compile(r'^define\(\s*"([\w ]+)', re.M)

# These files hand builtins to the host, and alone may use its tensors.
HAND_OVER = ("crossing.tw", "host_calls.tw")

# The host can have a tensor with an axis only from a literal, or from one of these builtins.
NUMBER = r"-?[\d.][\d.e-]*"
TENSOR_LITERAL = re.compile(rf"(?<![\w\])?])\[\s*{NUMBER}(?:,\s*{NUMBER})*,?\s*\]")
FORBIDDEN = """
    tensor zeros ones fill eye rand randn linspace arange reshape broadcast_to unsqueeze stack
    read_csv read_frame read_table load grad grads value_and_grad vjp jvp hvp jacobian hessian
""".split()
FORBIDDEN_USE = re.compile(rf"(?<![\w.])(?:{'|'.join(FORBIDDEN)})\(|-> Tensor\b|: Tensor =")


def own_builtins():
    """The names that selfhost/ defines with a signature."""
    texts = (path.read_text() for path in SELFHOST.glob("builtins/*.tw"))
    return {name for text in texts for names in DEFINED.findall(text) for name in names.split()}


def host_tensors():
    for path in sorted(SELFHOST.rglob("*.tw")):
        if path.name in HAND_OVER:
            continue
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


def renumbered(citation):
    """The citation with the nearest line that holds its code, or with 0 if none does."""
    name, cited, code = citation.groups()
    lines = (ROOT / name).read_text().split("\n")
    places = [place for place, line in enumerate(lines, 1) if code in line]
    nearest = min(places, key=lambda place: abs(place - int(cited)), default=0)
    return citation[0].replace(f":{cited}`", f":{nearest}`", 1)


def stale_citations():
    for number, entry in enumerate(re.split(r"^\d+\. ", NEEDS.read_text(), flags=re.M)[1:], 1):
        holds = [
            found[2] != "0" and renumbered(found) == found[0] for found in CITATION.finditer(entry)
        ]
        if not holds or not all(holds):
            yield f"docs/needs.md: entry {number} is stale; try python3 tests/selfhost/sources.py"


def faults():
    return [*host_tensors(), *repeated_names(), *stale_citations()]


if __name__ == "__main__":
    NEEDS.write_text(CITATION.sub(renumbered, NEEDS.read_text()))
