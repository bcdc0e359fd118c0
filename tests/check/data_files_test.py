"""What the checker reads of data files: binary headers, large tables, and what it leaves."""

import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from harness import suites

ROWS = 60_000  # of about 22 bytes, so that a table is too large to be read at once


def twill_on(twill, folder, source, *words, command="check", **options):
    Path(folder, "main.tw").write_text(source)
    return suites.run([twill, command, "main.tw", *words], cwd=folder, **options)


def refuses(twill, folder, source, *parts):
    result = twill_on(twill, folder, source)
    assert result.returncode == 1 and all(part in result.stderr for part in parts), result.stderr


def accepts(twill, folder, source):
    result = twill_on(twill, folder, source)
    assert result.returncode == 0 and not result.stderr, result.stderr


def runs(twill, folder, source, *words, **options):
    result = twill_on(twill, folder, source, *words, command="run", **options)
    assert result.returncode == 0 and not result.stderr, result.stderr


def headers_give_shapes_and_dtypes(twill, folder):
    saving = """
        let w = { small: [1, 2], big: randn(700, 600).to(f32), last: randn(40, 9) }
        save(w.big, "w.npy"); save(w, "w.npz"); save(w, "z.npz", compress = true)
        save(w, "w.safetensors")
        save({ ...w, q: quantize(w.big), size: 5, trees: gbm_fit(w.last, randn(40)) }, "w.bin")
    """
    runs(twill, folder, saving)
    refuses(twill, folder, 'load("w.npy") @ ones(7, f32)', "[700, 600]", '"w.npy"')
    for name in ("w.npz", "z.npz", "w.safetensors", "w.bin"):
        refuses(
            twill, folder, f'let w = load("{name}")\nw.last @ w.big', "[40, 9]", "[700, 600]", name
        )
        refuses(twill, folder, f'load("{name}").bug', "did you mean big", name)
        accepts(twill, folder, f'load("{name}").big @ ones(600, f32)')
    saved = 'let w = load("w.bin")\n'
    refuses(twill, folder, saved + "linear(w.last, w.q)", "[700, 600]")
    refuses(twill, folder, saved + "gbm_predict(w.trees, w.big)", "9", "[700, 600]")
    refuses(twill, folder, saved + "zeros(w.size) + w.small", "[5]", "w.bin")


def a_damaged_file_is_no_finding(twill, folder):
    runs(
        twill,
        folder,
        'for e in ["npy", "npz", "safetensors", "bin"] {'
        ' save(if e == "npy" { randn(99) } else { { w: randn(99) } }, "w." + e) }',
    )
    for path in Path(folder).glob("w.*"):
        whole = path.read_bytes()
        for length in (0, 9, 70, len(whole) - 1):
            path.write_bytes(whole[:length])
            accepts(twill, folder, f'load("{path.name}").absent + ones(2)')


def write_table(folder, header="", last="", end="\n"):
    rows = "".join(f"{row},{row}.5,0.125{end}" for row in range(ROWS))
    Path(folder, "t.csv").write_bytes((header + rows + last).encode())


def the_rows_of_a_large_table_are_counted(twill, folder):
    for end, last, count in (("\n", "", ROWS), ("\r\n", "", ROWS), ("\n", "1,2,3", ROWS + 1)):
        write_table(folder, last=last, end=end)
        refuses(twill, folder, 'read_csv("t.csv") + ones(2)', f"[{count}, 3]")
    for last in ("\n\n1,2,3\n", "# the end\n1,2,3\n", ",,\n1,2,3\n"):
        write_table(folder, last=last)
        runs(twill, folder, f'ones({ROWS + 1}) @ read_csv("t.csv")')
        refuses(twill, folder, 'read_csv("t.csv") + ones(2)', ", 3]")


def a_guess_about_a_large_table_is_confirmed(twill, folder):
    table = 'let t = read_table("t.csv")\n'
    write_table(folder, "a,b,c\n")
    refuses(twill, folder, table + "t.a + t.b[1:]", f"[{ROWS - 1}]")
    write_table(folder, "a,b,c\n", last='1,2,"two\nlines"\n')
    runs(twill, folder, table + f't.c[0] + "!"\nt.a + ones({ROWS + 1})')


def only_plain_files_are_read(twill, folder):
    Path(folder, "t.csv").write_text("1,2\n3,4\n")
    with open(Path(folder, "t.csv")) as table:
        runs(twill, folder, 'read_csv("/dev/stdin") @ ones(2)', stdin=table)
    os.mkfifo(Path(folder, "pipe"))
    accepts(twill, folder, 'read_csv("pipe") @ ones(9)\nload("pipe")\nload(".")\nread_file("pipe")')


def a_file_that_may_be_rewritten_is_not_believed(twill, folder):
    Path(folder, "real").mkdir()
    Path(folder, "link").symlink_to("real")
    Path(folder, "alias.csv").symlink_to("real/t.csv")
    wide = '"1,2,3\\n"'
    for writing in (
        f'write_file("real/t.csv", {wide})',
        f'write_file("link/t.csv", {wide})',
        f'write_file("alias.csv", {wide})',
        f'write_file("real/" + (if rand() < 2 {{ "t" }} else {{ "u" }}) + ".csv", {wide})',
        f'write_file("new.csv", {wide}); rename("new.csv", "real/t.csv")',
        f'(if rand() < 2 {{ fn() = write_file("real/t.csv", {wide}) }} else {{ fn() = 0 }})()',
    ):
        Path(folder, "real", "t.csv").write_text("1,2\n")
        runs(twill, folder, writing + '\nread_csv("real/t.csv") @ ones(3)')
    Path(folder, "real", "t.csv").write_text("1,2\n")
    others = 'mkdir_all("real")\nsave(1, "real/other.bin")\nplot([1, 2])\n'
    refuses(twill, folder, others + 'read_csv("link/t.csv") @ ones(3)', "[1, 2]")


def a_run_knows_its_arguments(twill, folder):
    Path(folder, "t.csv").write_text("1,2\n")
    parsed = (
        'import "std/args" as cli\nlet path = cli.parse("", "", [cli.path("table", "")]).table\n'
    )
    for finding in ("let path = args()[1]\n", parsed):
        source = finding + 'print("started")\nread_csv(path) @ ones(3)'
        accepts(twill, folder, source)
        result = twill_on(twill, folder, source, "t.csv", command="run")
        assert result.returncode == 1 and not result.stdout and "t.csv" in result.stderr, result


def a_path_starts_at_the_file_that_is_running(twill, folder):
    Path(folder, "lib").mkdir()
    Path(folder, "t.csv").write_text("1,2\n")
    Path(folder, "lib", "t.csv").write_text("1,2,3\n")
    Path(folder, "lib", "m.tw").write_text('fn read() = read_csv("t.csv")\nlet own = read()\n')
    runs(twill, folder, 'import "lib/m.tw" as m\nm.own @ ones(3) + m.read() @ ones(2)')
    refuses(twill, folder, 'import "lib/m.tw" as m\nm.own @ ones(2)', "[1, 3]")


def the_repl_warns(twill, folder):
    entries = "let m = ones(2, 2, bf16)\ntranspose(m, 0, 1)[0, 0]\n(m + ones(2))[0, 0]\n"
    entries += "unit USD\nlet fee: USD = 1\nfee + 1\n"
    result = subprocess.run(
        [twill, "repl"], input=entries, capture_output=True, text=True, cwd=folder
    )
    assert result.stderr.count("warning") == 3 and "does nothing" in result.stderr, result.stderr
    assert "2\n" in result.stdout, result.stdout


def run_test(twill, test):
    with tempfile.TemporaryDirectory() as folder:
        try:
            test(twill, folder)
        except AssertionError as error:
            return str(error) or "a program was not refused"
    return None


def tests(build):
    for test in [
        headers_give_shapes_and_dtypes,
        a_damaged_file_is_no_finding,
        the_rows_of_a_large_table_are_counted,
        a_guess_about_a_large_table_is_confirmed,
        only_plain_files_are_read,
        a_file_that_may_be_rewritten_is_not_believed,
        a_run_knows_its_arguments,
        a_path_starts_at_the_file_that_is_running,
        the_repl_warns,
    ]:
        yield test.__name__.replace("_", " "), partial(run_test, build.twill, test)
