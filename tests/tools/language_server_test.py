"""Drives `twill lsp` over its protocol, as an editor does, and `twill fmt --write` on real files.

In a test's text, `|` marks the cursor. Positions are worked out here, in UTF-16 units.
"""

import json
import os
import re
import subprocess
import tempfile
import traceback
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlparse

from harness import suites

SMILE = 'let s = "é😀"; '  # 14 code points, 15 UTF-16 units and 18 bytes


def position(text, index):
    lines = re.split("\r\n|\r|\n", text[:index])
    units = len(lines[-1].encode("utf-16-le", "surrogatepass")) // 2
    return {"line": len(lines) - 1, "character": units}


def span(text, part, after=""):
    """The range of the first `part` at or after the first `after`."""
    start = text.index(part, text.index(after))
    return {"start": position(text, start), "end": position(text, start + len(part))}


def frame(body):
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def path_of(uri):
    return Path(unquote(urlparse(uri).path))


class Editor:
    def __init__(self, twill, folder):
        self.twill, self.folder = twill, folder
        self.uri = (folder / "main.tw").as_uri()
        self.requests = 0
        self.server = subprocess.Popen(
            [twill, "lsp", "--stdio"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "XDG_CACHE_HOME": str(folder / "cache")},
        )
        self.introduction = self.request("initialize", capabilities={})

    def send_bytes(self, body):
        self.server.stdin.write(frame(body))
        self.server.stdin.flush()

    def send(self, **message):
        self.send_bytes(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def receive(self):
        header = re.fullmatch(rb"Content-Length: (\d+)\r\n", self.server.stdout.readline())
        assert header and self.server.stdout.readline() == b"\r\n", "the server has stopped"
        return json.loads(self.server.stdout.read(int(header[1])).decode())

    def request(self, method, **params):
        self.requests += 1
        self.send(id=self.requests, method=method, params=params)
        answer = self.receive()
        assert answer["id"] == self.requests, answer
        return answer["result"]

    def refusal(self):
        answer = self.receive()
        assert "result" not in answer and answer["error"]["message"], answer
        return answer["id"], answer["error"]["code"]

    def diagnostics(self, uri=None):
        message = self.receive()
        assert message["method"] == "textDocument/publishDiagnostics", message
        assert message["params"]["uri"] == (uri or self.uri), message
        return message["params"]["diagnostics"]

    def notify(self, method, uri=None, **params):
        document = {"uri": uri or self.uri, **params.pop("textDocument", {})}
        self.send(method=f"textDocument/{method}", params={"textDocument": document, **params})
        return self.diagnostics(uri)

    def open(self, text, uri=None):
        return self.notify("didOpen", uri, textDocument={"text": text, "version": 1})

    def ask(self, method, **params):
        return self.request(f"textDocument/{method}", textDocument={"uri": self.uri}, **params)

    def at_cursor(self, method, marked):
        self.open(marked.replace("|", "", 1))
        return self.ask(method, position=position(marked, marked.index("|")))

    def hover(self, marked):
        answer = self.at_cursor("hover", marked)
        return answer and answer["contents"]["value"]

    def completions(self, marked):
        return [item["label"] for item in self.at_cursor("completion", marked)]

    def save(self, name, text):
        path = self.folder / name
        path.write_bytes(text.encode())
        return path.as_uri()


def expect(found, wanted):
    assert found == wanted, f"expected {wanted!r}, found {found!r}"


def expect_in(found, *parts):
    assert found and all(part in found for part in parts), f"expected {parts!r} in {found!r}"


# The protocol


def it_announces_what_it_offers(editor):
    answer = editor.introduction
    expect(answer["serverInfo"]["name"], "twill")
    expect(answer["capabilities"]["textDocumentSync"], 1)
    for feature in ("hover", "definition", "documentSymbol", "documentFormatting", "inlayHint"):
        expect(answer["capabilities"][f"{feature}Provider"], True)


def what_it_cannot_use_does_not_stop_it(editor):
    for body in (b"", b"{", b"\xff\x00", b"[" * 9999):
        editor.send_bytes(body)
        expect(editor.refusal(), (None, -32700))
    for body, identity in ((b"[1]", None), (b'{"id":4}', 4), (b'{"id":5,"method":1}', 5)):
        editor.send_bytes(body)
        expect(editor.refusal(), (identity, -32600))
    editor.send(id=1, result=None)
    editor.send(method="$/cancelRequest", params={"id": 1})
    editor.send(method="textDocument/didOpen", params={"textDocument": {"uri": 5}})
    editor.send(id="a\n😀", method="workspace/unheardOf")
    expect(editor.refusal(), ("a\n😀", -32601))
    expect(editor.ask("hover", position={"line": 0, "character": 0}), None)
    editor.open("let a = 1")
    for place in (None, "here", {"line": -1, "character": 0}, {"line": 9**9, "character": 9**9}):
        expect(editor.ask("hover", position=place), None)


def a_request_out_of_turn_is_refused(editor):
    """Each row is a request and its error. A document opened out of turn gets no diagnostics."""
    rows = [("textDocument/hover", -32002), ("shutdown", -32002), ("initialize", None)]
    rows += [("initialize", -32600), ("$/unknown", -32601), ("shutdown", None)]
    rows += [(method, -32600) for method in ("textDocument/hover", "unknown", "initialize")]
    document = {"textDocument": {"uri": editor.uri, "text": ""}}
    opening = {"method": "textDocument/didOpen", "params": document}
    requests = [{"id": number, "method": method} for number, (method, _) in enumerate(rows)]
    given = b"".join(frame(json.dumps(body).encode()) for body in (opening, *requests, opening))
    done = subprocess.run([editor.twill, "lsp"], input=given, capture_output=True)
    answers = map(json.loads, re.split(rb"Content-Length: \d+\r\n\r\n", done.stdout)[1:])
    codes = [answer.get("error", {}).get("code") for answer in answers]
    expect(codes, [code for _, code in rows])


def its_status_says_how_it_ended(editor):
    start = frame(b'{"id":0,"method":"initialize"}')
    leave, shut_down = frame(b'{"method":"exit"}'), frame(b'{"id":1,"method":"shutdown"}')
    other_header = shut_down.replace(b"Content-Length", b"Content-Type: x\r\ncontent-length")
    for given, status in [
        (start + other_header + leave, 0),
        (start + leave + shut_down, 1),
        (b"Content-Length: 999999999999\r\n\r\n{", 0),
        (b"Content-Type: x\r\n\r\n", 1),
        (b"Content-Length: -2\r\n\r\n{}", 1),
        (b"Content-Length: two\r\n\r\n{}", 1),
    ]:
        done = subprocess.run([editor.twill, "lsp"], input=given, capture_output=True)
        expect((given, done.returncode), (given, status))


# Diagnostics


def diagnostics_follow_the_text(editor):
    text = f"let w = zeros(4, 3)\r\n{SMILE}print(w @ zeros(5))\r\n"
    [found] = editor.open(text)
    expect((found["range"], found["severity"], found["source"]), (span(text, "@"), 1, "twill"))
    expect_in(found["message"], "[4, 3]", "[5]")

    broken = text + f"{SMILE}let = 1"
    [found] = editor.notify("didChange", contentChanges=[{"text": ""}, {"text": broken}])
    expect(found["range"], span(broken, "=", after="let = 1"))
    [found] = editor.notify("didSave", text="print(ones(3, bf16) + ones(3))")
    expect(found["severity"], 2)
    expect(editor.notify("didSave"), [found])
    expect(editor.notify("didClose"), [])


def positions_count_as_the_editor_does(editor):
    for text in ("\ufefflet a = )", 'let a = "\ud83d" + )', "let a = 1\r\n\tlet b = 2\rlet c = )"):
        [found] = editor.open(text, "untitled:Untitled-1")
        expect(found["range"], span(text, ")"))


def a_finding_in_an_import_is_shown_at_the_call(editor):
    library = f"{SMILE}fn layer(x) = zeros(4, 3) @ x\n"
    uri = editor.save("lib é.tw", library)
    text = 'import "lib é.tw" as lib\nprint(lib.layer(zeros(5)))\n'
    [found] = editor.open(text)
    expect(found["range"], span(text, "layer"))
    expect_in(found["message"], "[5]", "lib é.tw:1:")
    expect(found["relatedInformation"][0]["location"], {"uri": uri, "range": span(library, "@")})
    expect(found["relatedInformation"][-1]["message"], "in layer, called here")

    editor.open(library, uri)
    editor.notify("didSave", uri, text=library.replace("3", "5"))
    expect(editor.diagnostics(), [])


def an_open_import_counts_before_it_is_saved(editor):
    library = "fn layer(x) = zeros(4, 3) @ x\n"
    uri = editor.save("lib.tw", library)
    text = 'import "lib.tw" as lib\nlib.layer(zeros(5))\n'
    [on_disk] = editor.open(text)
    editor.open(library, uri)
    edited = "\n" + library.replace("3", "5")
    editor.notify("didChange", uri, contentChanges=[{"text": edited}])
    expect(editor.diagnostics(), [])

    editor.notify("didChange", uri, contentChanges=[{"text": "fn ("}])
    expect(editor.open(text), [])
    found = editor.ask("definition", position=span(text, "layer")["start"])
    expect(found, {"uri": uri, "range": span(edited, "layer")})
    editor.notify("didClose", uri)
    expect(editor.diagnostics(), [on_disk])


# Hover and hints


def hover_knows_the_shape_at_that_place(editor):
    expect_in(editor.hover(f"let x = zeros(2, 3)\n{SMILE}print(|x)\nlet x = zeros(7)"), "[2, 3]")
    expect_in(editor.hover("fn f(v) = sum(v|)\nf(zeros(6))"), "[6]")
    expect_in(editor.hover("fn f(|v: [4, 5]) = v"), "[4, 5]")
    expect_in(editor.hover("let p = { w: zeros(8) }\nprint(p.|w)"), "p.w", "[8]")
    expect_in(editor.hover("let p = { w: zeros(8) }\nprint(|p.w)"), "record", "`w`", "[8]")
    expect_in(editor.hover("unit USD\nlet price: USD = 3\nprint(pr|ice * 2)"), "USD")
    expect_in(editor.hover('let name = "a"\nprint(|name)'), "Str")
    for text in ("print(unkn|own)", "let x = 1 # |x", 'let x = "a |x"', "let x = 1  |  "):
        expect(editor.hover(text), None)


def hover_shows_documentation(editor):
    expect_in(editor.hover("# Doubles *it*.\nfn f(x) = x * 2\n|f(1)"), "fn f(x)", r"Doubles \*it\*")
    expect_in(editor.hover("print(soft|max([1, 2]))"), "softmax(x")
    expect_in(editor.hover("[1, 2].su|m()"), "sum(x")
    expect_in(editor.hover('import "std/nn" as nn\nlet f = nn.den|se'), "fn dense(")
    expect_in(editor.hover("fn sum(mine) = mine\nsu|m(1)"), "fn sum(mine)")


def hover_works_while_the_text_does_not_parse(editor):
    start = "let w = zeros(2, 3)\n"
    for rest in ("let y = |w @", "print(|w, \nlet z = 1", "let let |w )", 'print("é\nprint(|w)'):
        expect_in(editor.hover(start + rest), "[2, 3]")
    expect_in(editor.hover("fn f(v: [9]) {\n  if |v[0] >\n\nfn g() = 1"), "[9]")


def hints_give_the_shape_of_each_let(editor):
    text = f"{SMILE}let a = zeros(2, 3)\nlet b: [3] = a[0]\nfn f(x: [4]) {{ let c = x * 2; c }}\n"
    editor.open(text)
    hints = editor.ask("inlayHint", range=span(text, text))
    ends = [span(text, "let a")["end"], span(text, "let c")["end"]]
    expect([(h["position"], h["label"]) for h in hints], list(zip(ends, [": [2, 3]", ": [4]"])))
    expect(editor.ask("inlayHint", range=span(text, "fn f(x: [4]) { let c = x")), hints[1:])


# Definitions, completion and symbols


def definition_follows_scopes(editor):
    """`$` marks the definition."""
    for marked in [
        f"let x = 1\n{SMILE}let $x = 2\nprint(|x)\nlet x = 3",
        "let $x = 1\nfn f() { let x = |x + 1 }",
        "let x = 1\nfn f(a, $x) = a + |x",
        "let $x = 1\nif true { let x = 2 }\nprint(|x)",
        "let $x = [1]\nfor x in |x {}",
        "for (i, $x) in [] { print(|x) }",
        "match None { Some($x) if |x > 0 => 1, x => 2 }",
        "print(|later())\nfn $later() = 1",
        "fn f() = |late\nlet $late = 1",
        "let f = 1\n{ let $f = fn(n) = |f(n - 1) }",
        "fn $twice(x) = x * 2\n[1].twi|ce()",
        "struct $P { x: I64 }\nlet P = 1\nfn f(p: |P) = p",
        "struct P { $x: I64 }\nfn f(p: P) = p.|x",
        "struct P { $x: I64 }\nlet x = 1\nP { |x: x }",
        "fn f(a, $rate = 1) = a\nlet rate = 2\nf(1, |rate = rate)",
        "let p = { q: { $w: 1 } }\np.q.|w",
        "enum E { A, $B(I64) }\nmatch A { E.|B(n) => n, _ => 0 }",
        "unit $m\nlet d: 1/|m = 2",
        "fn f($x) {\n  g(|x, ,\n",
    ]:
        plain = marked.replace("|", "")
        found = editor.at_cursor("definition", marked.replace("$", ""))
        start = found and found["range"]["start"]
        expect((marked, start), (marked, position(plain, plain.index("$"))))
    for marked in ("print(|x)\nlet x = 1", "let k = 1\nf(|k = 2)", "let a: a.b = 1\na.|b"):
        expect(editor.at_cursor("definition", marked), None)


def definition_crosses_imports(editor):
    inner = f'import "outer #1.tw"\r\n{SMILE}fn deep() = 1\r\nenum Color {{ Red }}\r\n'
    uri = editor.save("inner.tw", inner)
    outer = editor.save("outer #1.tw", 'import "inner.tw"\nimport "inner.tw" as i\n')
    for marked, part in [
        ('import "outer #1.tw"\n|deep()', "deep"),
        ('import "outer #1.tw" as o\no.i.|deep()', "deep"),
        ('import "inner.tw" as i\nprint(|Red)', "Red"),
        ('import "inner.tw" as i\nfn f(c: i.|Color) = c', "Color"),
    ]:
        expect(editor.at_cursor("definition", marked), {"uri": uri, "range": span(inner, part)})
    expect(editor.at_cursor("definition", 'import "out|er #1.tw"')["uri"], outer)
    expect(editor.at_cursor("definition", 'import "absent.tw" as a\na.|f'), None)

    found = editor.at_cursor("definition", 'import "std/nn" as nn\nnn.|dense')
    text = path_of(found["uri"]).read_text()
    expect(text, (suites.ROOT / "std" / "nn.tw").read_text())
    expect(found["range"], span(text, "dense", after="fn dense("))


def completion_offers_what_is_in_scope(editor):
    found = editor.completions("fn f(param) {\n  let near = 1\n  g(|\n}\nfn h(other) = 1")
    expect_in(found, "param", "near", "f", "h", "zeros", "while")
    assert "other" not in found and len(found) == len(set(found)), found
    expect(editor.completions("let a = 1 # a|"), [])
    expect_in(editor.completions('import "std/|'), "nn", "term/caps")


def completion_offers_members(editor):
    found = editor.completions(f'import "std/nn" as nn\n{SMILE}print(nn.|)')
    assert "dense" in found and "zeros" not in found, found
    make = "fn make() = { w: 1, inner: { b: 2 } }\nlet p = make()\n"
    for rest in (
        "p.|",
        "p.|\nlet q = 1",
        "print(p.in|",
        "fn f(r) = r.|\nlet q = f(p)",
        "if p.|\nprint(1)",
        "make().|",
        "print(make().in|)",
        "fn same(r) = r\nlet q = same(p).|",
        "let ps = [p, p]\nps[0].|",
    ):
        expect((rest, editor.completions(make + rest)), (rest, ["w", "inner"]))
    expect(editor.completions(make + "let b = 1 + p.inner.|"), ["b"])
    expect(editor.completions("struct P { x: I64 }\nfn f(p: P) {\n  p.|\n"), ["x"])
    expect(editor.completions("enum E { A, B }\nE.|"), ["A", "B"])
    found = editor.completions("let v = [1, 2]\nv.|")
    assert "sum" in found and "v" not in found and "while" not in found, found


def hover_names_the_sizes_of_unknown_data(editor):
    text = 'let X = read_csv("absent.csv")\nlet h = X @ randn(8, 64)\nlet r = X[1:, 0]\n'
    expect_in(editor.hover(text.replace("let h", "let |h")), "[n, 64]")
    expect_in(editor.hover(text.replace("let r", "let |r")), "[n - 1]")
    expect_in(editor.hover('let |h = linear(load("absent"), randn(64, 8))'), "[..., 64]")
    expect_in(editor.hover("fn f(x: [rows, 3]) = |x"), "[rows, 3]")


def the_editor_knows_what_data_files_hold(editor):
    editor.save("t.csv", 'day,"unit ""net"" price"\n1,2.5\n2,3.5\n3,4\n')
    header = b'{"h.0.w":{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]}}'
    weights = len(header).to_bytes(8, "little") + header + bytes(24)
    (editor.folder / "w.safetensors").write_bytes(weights)
    text = 'let t = read_table("t.csv")\nlet w = load("w.safetensors")\n'
    expect_in(editor.hover(text + "t.|day"), "[3]")
    expect_in(editor.hover(text + "|w"), "h.0.w", "[2, 3]", "f32")
    expect(editor.completions(text + "t.|"), ["day"])
    for line in ('t["|', 'print(field(t, "|"))', 'f(t, g(1), ["day", "|'):
        expect(editor.completions(text + line), ["day", 'unit "net" price'])
    quoted = editor.at_cursor("completion", text + 't["|')[1]
    expect(quoted["textEdit"]["newText"], r"unit \"net\" price")
    (key,) = editor.at_cursor("completion", text + 'w["h.0|"]')
    expect(key["textEdit"], {"range": span(text + 'w["h.0', "h.0"), "newText": "h.0.w"})
    expect_in(key["detail"], "[2, 3]")
    for line in ('print("|', '# t["|', 'print("t", "|'):
        expect(editor.completions(text + line), [])


def std_builtins_has_the_builtins_as_members(editor):
    hidden = 'import "std/builtins" as core\nfn zeros() = 1\n'
    found = editor.completions(hidden + "core.|")
    assert "zeros" in found and "while" not in found, found
    expect_in(editor.hover(hidden + "core.ze|ros(2)"), "zeros(", "[dtype]")
    expect_in(editor.completions('import "std/|'), "builtins")


def constants_are_offered_but_not_as_methods(editor):
    expect_in(editor.completions("print(|)"), "pi", "inf", "nan")
    assert "pi" not in editor.completions("let v = [1, 2]\nv.|")
    expect_in(editor.hover("print(p|i)"), "pi: F64", "circumference")


def symbols_outline_the_top_level(editor):
    text = (
        f"{SMILE}fn f(x) {{ let y = x }}\nlet broken = = 1\nstruct P {{ a: I64 }}\nenum E {{ A }}"
    )
    editor.open(text)
    symbols = editor.ask("documentSymbol")
    outline = [(s["name"], s["kind"], [c["name"] for c in s["children"]]) for s in symbols]
    expect(outline, [("s", 13, []), ("f", 12, []), ("P", 23, ["a"]), ("E", 10, ["A"])])
    expect(symbols[1]["range"], span(text, "fn f(x) { let y = x }"))
    expect(symbols[2]["selectionRange"], span(text, "P"))


def an_open_bracket_hides_no_later_definition(editor):
    rest = "# Of g.\nfn g(y) {\n  y\n}\nstruct P { a: I64 }\nlet z = 1\n"
    for start in (
        "fn f(x) {\n",
        "fn f(x) {\n  x  # {\n\n",
        "fn f(x) {\n  if x {\n    1\n}\n",
        "fn f(x) {\n  for i in x {\n    print(i +\n\n",
        "let f = [\n  1,\n",
        "struct f {\n  a: I64,\n",
    ):
        for line_end in ("\n", "\r\n"):
            text = (start + rest).replace("\n", line_end)
            editor.open(text)
            symbols = editor.ask("documentSymbol")
            expect((text, [s["name"] for s in symbols]), (text, ["f", "g", "P", "z"]))
            expect(symbols[2]["selectionRange"], span(text, "P"))
    expect_in(editor.hover("fn f(x) {\n  x\n" + rest + "|g(1)"), "Of g.")
    expect_in(editor.completions("fn f(param) {\n  |\n" + rest), "param", "g")


def the_editors_colour_every_keyword(editor):
    keywords = [i["label"] for i in editor.at_cursor("completion", "|") if i["kind"] == 14]
    expect_in(keywords, "let", "shr")
    for name in ("nvim/syntax/twill.vim", "vscode/twill.tmLanguage.json"):
        expect_in(re.findall(r"\w+", (suites.ROOT / "editors" / name).read_text()), *keywords)


# Formatting


def formatting_replaces_the_whole_text(editor):
    text = 'let a=1\r\nprint( "é😀" )'
    editor.open(text)
    edit = {"range": span(text, text), "newText": 'let a = 1\nprint("é😀")\n'}
    expect(editor.ask("formatting", options={}), [edit])
    editor.open("let a=")
    expect(editor.ask("formatting", options={}), None)


def text_that_is_not_utf8_is_checked_but_not_formatted(editor):
    params = {"textDocument": {"uri": editor.uri, "text": 'print( "é" )'}}
    message = json.dumps({"method": "textDocument/didOpen", "params": params}, ensure_ascii=False)
    editor.send_bytes(message.encode("latin-1"))
    expect(editor.diagnostics(), [])
    expect(editor.ask("formatting", options={}), None)


def fmt_write_keeps_links_and_permissions(editor):
    real, link, broken = (editor.folder / name for name in ("real", "link.tw", "broken.tw"))
    real.write_bytes("\ufefflet a=1 #é\r\n".encode())
    real.chmod(0o751)
    link.symlink_to(real)
    broken.write_text("let a=")
    done = suites.run([editor.twill, "fmt", "--write", str(editor.folder)])
    expect((done.returncode, done.stdout, broken.read_text()), (1, "", "let a="))
    expect(real.read_bytes().decode(), "let a = 1  # é\n")
    expect((link.is_symlink(), real.stat().st_mode & 0o777), (True, 0o751))

    inode = real.stat().st_ino
    expect(suites.run([editor.twill, "fmt", "-w", str(link)]).returncode, 0)
    expect(real.stat().st_ino, inode)


def run_test(twill, test):
    """The server must also end cleanly, which under AddressSanitizer means without a leak."""
    with tempfile.TemporaryDirectory(prefix="twill é %20 ") as folder:
        editor = Editor(twill, Path(folder))
        try:
            test(editor)
            expect(editor.request("shutdown"), None)
            editor.send(method="exit")
            expect(editor.server.wait(suites.TIME_LIMIT_S), 0)
            return None
        except Exception:
            return traceback.format_exc(limit=-3)[-3000:]
        finally:
            editor.server.kill()
            editor.server.communicate()


def tests(build):
    twill = build.twill
    for test in [
        it_announces_what_it_offers,
        what_it_cannot_use_does_not_stop_it,
        a_request_out_of_turn_is_refused,
        its_status_says_how_it_ended,
        diagnostics_follow_the_text,
        positions_count_as_the_editor_does,
        a_finding_in_an_import_is_shown_at_the_call,
        an_open_import_counts_before_it_is_saved,
        hover_knows_the_shape_at_that_place,
        hover_shows_documentation,
        hover_works_while_the_text_does_not_parse,
        hints_give_the_shape_of_each_let,
        definition_follows_scopes,
        definition_crosses_imports,
        completion_offers_what_is_in_scope,
        completion_offers_members,
        hover_names_the_sizes_of_unknown_data,
        the_editor_knows_what_data_files_hold,
        std_builtins_has_the_builtins_as_members,
        constants_are_offered_but_not_as_methods,
        symbols_outline_the_top_level,
        an_open_bracket_hides_no_later_definition,
        the_editors_colour_every_keyword,
        formatting_replaces_the_whole_text,
        text_that_is_not_utf8_is_checked_but_not_formatted,
        fmt_write_keeps_links_and_permissions,
    ]:
        yield test.__name__.replace("_", " "), partial(run_test, twill, test)
