"""Runs the examples in README.md and docs/. docs/testing.md lists the marks on their fences."""

import os
import re
import shutil
import tempfile
import textwrap
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from harness import suites

FENCE = re.compile(r"^( *)```(.*)\n((?:.*\n)*?)\1```$", re.MULTILINE)
PROMPT = r"twill> |   \.\.\.> "
RESULTS = ("output", "error", "warning")


@dataclass
class Block:
    line: int
    kind: str
    options: list
    text: str
    results: dict = field(default_factory=dict)

    def file_name(self):
        return next((word[5:] for word in self.options if word.startswith("file=")), None)


def blocks_of(page):
    """A result block becomes part of the program right before it."""
    blocks, end = [], 0
    for fence in FENCE.finditer(page):
        kind, *options = fence[2].split() or [""]
        text = textwrap.dedent(fence[1] + ".\n" + fence[3])[2:]
        follows_program = (
            blocks and blocks[-1].kind == "twill" and page[end : fence.start()].isspace()
        )
        if kind in RESULTS and follows_program:
            blocks[-1].results[kind] = text
        else:
            blocks.append(Block(page.count("\n", 0, fence.start()) + 1, kind, options, text))
        end = fence.end()
    return blocks


def difference(shown, found):
    """A line `...` stands for any lines. Spaces at the end of a line do not count."""
    lines = [line.rstrip() for line in shown.splitlines()]
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else re.escape(line) + r" *\n" for line in lines
    )
    ended = found if found.endswith("\n") or not found else found + "\n"
    return None if re.fullmatch(pattern, ended) else f"the page shows\n{shown}but it gives\n{found}"


class Reader:
    """Follows one page from top to bottom, in a folder of its own."""

    def __init__(self, twill, folder):
        self.folder = Path(folder)
        path = f"{Path(twill).parent}{os.pathsep}{os.environ['PATH']}"
        self.environment = {**os.environ, "PATH": path}
        self.program = self.printed = ""

    def shell(self, command, typed=""):
        return suites.run(command, shell=True, input=typed, cwd=self.folder, env=self.environment)

    def save(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def run_program(self, block):
        if "continued" not in block.options:
            self.program = self.printed = ""
        name = block.file_name() or "example.tw"
        self.save(name, self.program + block.text)
        done = self.shell(f"twill {name}")
        output = done.stdout.removeprefix(self.printed)
        if done.returncode == 0:
            self.program, self.printed = self.program + block.text, done.stdout
        status = 1 if "error" in block.results else 0
        return (
            difference(block.results.get("error", block.results.get("warning", "")), done.stderr)
            or difference(block.results.get("output", ""), output)
            or (None if done.returncode == status else f"its status is {done.returncode}")
        )

    def run_console(self, block):
        before, *steps = re.split(r"^\$ ", block.text, flags=re.MULTILINE)
        if before or not steps:
            return "a shell session must start with `$ `"
        for step in steps:
            command, _, shown = step.partition("\n")
            done = self.shell(f"exec 2>&1; {command}")
            if fault := difference(shown, done.stdout):
                return f"for `{command}`, {fault}"
        return None

    def run_repl(self, block):
        entry = re.compile(rf"^(?:{PROMPT})(.*\n)", re.MULTILINE)
        done = self.shell("twill repl 2>&1", typed="".join(entry.findall(block.text)))
        _banner, *answers = re.split(PROMPT, done.stdout)
        if not answers:
            return f"there is no prompt in\n{done.stdout}"
        return difference(entry.sub("", block.text), "".join(answers[:-1]))

    def follow(self, block):
        if block.file_name() and not block.results:
            return self.save(block.file_name(), block.text)
        if block.kind in ("", *RESULTS):
            return "a fence needs a mark, and a result must come right after its program"
        runners = {"twill": self.run_program, "console": self.run_console, "repl": self.run_repl}
        return runners[block.kind](block) if block.kind in runners else None


def check_examples(twill, path):
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(suites.ROOT / "examples", Path(folder, "examples"))
        reader = Reader(twill, folder)
        faults = [(b.line, reader.follow(b)) for b in blocks_of(path.read_text(encoding="utf-8"))]
    return "\n".join(f"{path.name}:{line}: {fault}" for line, fault in faults if fault) or None


def anchors_of(path):
    headings = re.findall(
        r"^#+ (.*)", FENCE.sub("", path.read_text(encoding="utf-8")), re.MULTILINE
    )
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def check_links(path):
    prose = re.sub(r"`[^`]*`", "", FENCE.sub("", path.read_text(encoding="utf-8")))
    broken = []
    for link in re.findall(r"\]\(([^):\s]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = path.parent / name if name else path
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    return f"these lead nowhere: {broken}" if broken else None


def check_sources(path):
    """Paths in the project exist, and a function in the cell before one is in that file."""
    prose = FENCE.sub("", path.read_text(encoding="utf-8"))
    cited = re.findall(r"(?:\| `(\w+)` \| )?`((?:src|tests|tools|selfhost|bench)/[\w./-]*)`", prose)
    missing = [name for _, name in cited if not (suites.ROOT / name).exists()]
    for function, name in cited:
        source = suites.ROOT / name
        if function and source.is_file() and f"{function}(" not in source.read_text("utf-8"):
            missing.append(function)
    return f"these do not exist: {missing}" if missing else None


def check_man_page(twill):
    usage = suites.run([twill, "help"], check=True).stdout
    words = re.findall(r"^  twill ([a-z]+)|(--[a-z-]+|\b[A-Z]+_[A-Z]+)", usage, re.MULTILINE)
    page = (suites.ROOT / "docs" / "twill.1").read_text().replace("\\-", "-")
    missing = [command or other for command, other in words if (command or other) not in page]
    return f"docs/twill.1 lacks {missing}" if missing or not words else None


def tests(build):
    twill = build.twill
    for path in [suites.ROOT / "README.md", *sorted(suites.ROOT.glob("docs/*.md"))]:
        yield f"the examples of {path.name}", partial(check_examples, twill, path)
        yield f"the links of {path.name}", partial(check_links, path)
        yield f"the sources that {path.name} names", partial(check_sources, path)
    yield "the man page has all that `twill help` has", partial(check_man_page, twill)
