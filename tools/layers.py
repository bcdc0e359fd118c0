"""Check that each folder of src/ uses only itself and the layers before it.

python3 tools/layers.py src [build]

It also checks that no folder is crowded, and that a header's type names nothing else. Given a
build, it reads the object files too, so that declaring a later layer's function is no way round.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

LAYERS = [
    "base",
    "base/text",
    "base/os",
    "syntax",
    "formatter",
    "kernel",
    "kernel/simd",
    "kernel/math",
    "kernel/loops",
    "tensor",
    "cpu",
    "cpu/linalg",
    "jit",
    "ir",
    "gpu/text",
    "gpu/driver",
    "gpu",
    "gpu/kernels",
    "ops/lazy",
    "ops",
    "ops/products",
    "ops/linalg",
    "ops/complex",
    "ops/registry",
    "schedule",
    "transforms",
    "random",
    "boost",
    "value",
    "tokenizer",
    "vm/notes",
    "vm",
    "vm/loops",
    "vm/record",
    "vm/eval",
    "parallel/parcel",
    "parallel/ranks",
    "parallel",
    "formats",
    "formats/zip",
    "formats/tensors",
    "formats/time",
    "formats/tables",
    "formats/charts",
    "builtins/core",
    "builtins/tensor",
    "builtins/system",
    "builtins",
    "check/domain",
    "check/walk",
    "check/rules",
    "check/types",
    "check/run",
    "check",
    "tools/help",
    "api",
    "tools/terminal",
    "tools/lsp",
    "tools/cli",
]
MOST_FILES = 40

# The one link upwards: dispatch picks among the tables that kernel/loops fills.
ALLOWED_LINK = (Path("kernel/dispatch.c"), "kernel/loops")

# A build includes just one of these, so they define the same types.
ALTERNATIVES = {Path(f"kernel/simd/{isa}.h") for isa in ("portable", "avx2", "avx512", "neon")}

INCLUDE = re.compile(r'^[ \t]*#[ \t]*(?:include|define[ \t]+\w+)[ \t]*"([^"]+)"', re.M)
COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.S)
TOKEN = re.compile(r"\w+|\S")
KERNEL_SUFFIX = re.compile(r"_[a-z0-9]+_f(?:32|64)$")

# The text of each C file, by its path from src/.
Sources = dict[Path, str]


def layer_of(path: Path) -> str:
    return path.parent.as_posix()


def is_later(used: Path, user: Path) -> bool:
    """False if either folder is not listed, which is reported once, elsewhere."""
    if layer_of(used) not in LAYERS or layer_of(user) not in LAYERS:
        return False
    return LAYERS.index(layer_of(used)) > LAYERS.index(layer_of(user))


def folder_errors(files: list[Path]) -> Iterator[str]:
    for folder, count in Counter(map(layer_of, files)).items():
        if folder not in LAYERS:
            yield f"{folder}/ is not among the layers in tools/layers.py"
        if count > MOST_FILES:
            yield f"{folder}/ holds {count} files, which is more than {MOST_FILES}"


def include_errors(sources: Sources) -> Iterator[str]:
    for path, text in sources.items():
        for name in INCLUDE.findall(text):
            beside = Path(os.path.normpath(path.parent / name))
            header = beside if beside in sources else Path(name)
            if header in sources and is_later(header, path):
                yield f"{path} includes {header}, from a later layer"


def skip_brackets(tokens: Iterator[str]) -> None:
    """Consume tokens until the bracket that is open has closed."""
    depth = 1
    while depth and (token := next(tokens, None)):
        depth += (token in "([{") - (token in ")]}")


def declared_names(tokens: Iterator[str]) -> Iterator[str]:
    """The names of one typedef, whose keyword has been read. Each is the last word of its
    declarator that stands outside parameters, bounds, members and attributes."""
    name = ""
    for token in tokens:
        if token in ",;":
            yield name
            if token == ";":
                return
        elif token == "(":
            first = next(tokens)
            if first == "(":
                skip_brackets(tokens)
            if first not in "*)":  # a star opens the declarator of a pointer to a function
                skip_brackets(tokens)
        elif token in "[{":
            skip_brackets(tokens)
        elif token.isidentifier() and token != "__attribute__":
            name = token


def typedef_names(text: str) -> set[str]:
    tokens = iter(TOKEN.findall(COMMENT_OR_LITERAL.sub(" ", text)))
    return {name for token in tokens if token == "typedef" for name in declared_names(tokens)}


def typedef_errors(sources: Sources) -> Iterator[str]:
    definers = defaultdict(list)
    for path, text in sources.items():
        for name in sorted(typedef_names(text)):
            definers[name].append(path)
    for name, paths in definers.items():
        is_in_header = any(path.suffix != ".c" for path in paths)
        if is_in_header and len(paths) > 1 and not ALTERNATIVES.issuperset(paths):
            yield f"the type {name} is defined in {' and '.join(map(str, paths))}"


def symbols(objects: Path, sources: Sources) -> Iterator[tuple[Path, str, bool]]:
    """Each external symbol of each source, and whether that source defines it. An object file
    whose source has gone is passed over."""
    for path in sorted(objects.rglob("*.o")):
        source = path.relative_to(objects).with_name(KERNEL_SUFFIX.sub("", path.stem) + ".c")
        if source in sources:
            for line in subprocess.check_output(["nm", "-gP", path], text=True).splitlines():
                name, kind = line.split()[:2]
                yield source, name, kind not in "Uvw"


def link_errors(objects: Path, sources: Sources) -> Iterator[str]:
    definers = defaultdict(list)
    uses = set()
    for source, name, is_defined in symbols(objects, sources):
        if is_defined:
            definers[name].append(source)
        else:
            uses.add((source, name))
    if not definers:
        yield f"{objects} holds no object files"
    for user, name in sorted(uses):
        found = definers[name]
        is_upwards = found and all(is_later(definer, user) for definer in found)
        if is_upwards and (user, layer_of(found[0])) != ALLOWED_LINK:
            yield f"{user} uses {name}, which {found[0]} defines in a later layer"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("src", type=Path)
    parser.add_argument("build", type=Path, nargs="?")
    args = parser.parse_args()
    files = sorted(path.relative_to(args.src) for path in args.src.rglob("*") if path.is_file())
    sources = {
        path: (args.src / path).read_text(encoding="utf-8")
        for path in files
        if path.suffix in (".c", ".h", ".inc", ".def")
    }
    if not sources:
        parser.error(f"{args.src} holds no C files")
    errors = [*folder_errors(files), *include_errors(sources), *typedef_errors(sources)]
    if args.build:
        errors += link_errors(args.build / "src", sources)
    for error in errors:
        print(error)
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
