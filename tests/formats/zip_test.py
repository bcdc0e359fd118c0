"""npz files against Python's zipfile, which NumPy reads and writes them with."""

import io
import os
import struct
import tempfile
import zipfile
from functools import partial
from pathlib import Path

from harness import suites

NPY = (suites.ROOT / "tests/data/np_f32.npy").read_bytes()
LOAD = 'let a = load("a.npz"); print(columns(a), a.x == load("x.npy"))'


class Pipe(io.BytesIO):
    """zipfile puts the sizes after each member when it cannot seek."""

    def seek(self, *_):
        raise OSError


def archive(members=(("x.npy", NPY),), method=zipfile.ZIP_DEFLATED, comment=b"", file=None):
    file = file or io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as out:
        out.comment = comment
        for name, contents in members:
            out.writestr(name, contents)
    return file.getvalue()


def with_entry_field(whole, offset, form, value):
    changed = bytearray(whole)
    struct.pack_into(form, changed, whole.rindex(b"PK\1\2") + offset, value)
    return bytes(changed)


def with_entry_repeated(whole, times):
    start, end = whole.rindex(b"PK\1\2"), whole.rindex(b"PK\5\6")
    directory = whole[start:end] * times
    ending = struct.pack("<4s4x2H2I2x", b"PK\5\6", times, times, len(directory), start)
    return whole[:start] + directory + ending


def claiming(size, packed):
    """A deflated member with that many bytes, which are no stream."""
    stored = archive([("x.npy", bytes(packed))], zipfile.ZIP_STORED)
    return with_entry_field(with_entry_field(stored, METHOD, "<H", 8), SIZE, "<I", size)


FLAGS, METHOD, CRC, SIZE = 8, 10, 16, 24

SOUND = {
    "a comment": lambda: archive(comment=b"c" * 65535),
    "sizes after the member": lambda: archive(file=Pipe()),
    "a name with no ending": lambda: archive([("x", NPY)]),
}

# An archive, and words of its refusal.
REFUSED = {
    "cut short": (lambda: archive()[:-1], "cut short"),
    "a wrong checksum": (lambda: with_entry_field(archive(), CRC, "<I", 1), "checksum"),
    "a size too small": (lambda: with_entry_field(archive(), SIZE, "<I", 9), "its 9 bytes"),
    "a size too large": (lambda: with_entry_field(archive(), SIZE, "<I", 999), "its 999 bytes"),
    "an impossible size": (lambda: claiming(1 << 30, 100), "cannot hold"),
    "a bomb": (lambda: claiming((1 << 30) + 1, 1 << 21), "past the limit"),
    "members that overlap": (lambda: with_entry_repeated(archive(), 1000), "overlap"),
    "encryption": (lambda: with_entry_field(archive(), FLAGS, "<H", 1), "encrypted"),
    "another method": (lambda: with_entry_field(archive(), METHOD, "<H", 12), "method 12"),
    "one name twice": (lambda: archive([("x.npy", NPY), ("x", NPY)]), "twice"),
    "PyTorch's own": (lambda: archive([("model/data.pkl", b"\x80\2")]), "PyTorch"),
    "a member cut short": (lambda: archive([("x.npy", NPY[:-1])]), "ends early"),
}


def run_in(folder, twill, source, **options):
    Path(folder, "a.tw").write_text(source)
    return suites.run([twill, "a.tw"], cwd=folder, **options)


def load(twill, make):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.npz").write_bytes(make())
        Path(folder, "x.npy").write_bytes(NPY)
        return run_in(folder, twill, LOAD)


def check_sound(twill, make):
    done = load(twill, make)
    return None if done.stdout == "[x] true\n" else done.stdout + done.stderr


def check_refused(twill, make, words):
    done = load(twill, make)
    is_right = done.returncode == 1 and "a.npz" in done.stderr and words in done.stderr
    return None if is_right else f"status {done.returncode}: {done.stderr}"


def check_both_ways(twill, count, compress):
    """Past 65,535 members, the end of the directory needs zip64."""
    with tempfile.TemporaryDirectory() as folder:
        members = [(f"é{i}.npy", NPY) for i in range(count)]
        Path(folder, "a.npz").write_bytes(archive(members, zipfile.ZIP_STORED))
        done = run_in(folder, twill, f'save(load("a.npz"), "a.npz", compress = {compress})')
        with zipfile.ZipFile(Path(folder, "a.npz")) as back:
            found = [(name, back.read(name)) for name in back.namelist()]
            is_deflated = back.infolist()[0].compress_type == zipfile.ZIP_DEFLATED
        again = run_in(folder, twill, 'print(len(columns(load("a.npz"))))')
    if done.returncode or again.stdout != f"{count}\n":
        return done.stderr + again.stdout + again.stderr
    return None if found == members and is_deflated == (compress == "true") else "it changed"


def check_without_zlib(twill):
    """The loader finds a file of the library's name that is none."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "libz.so.1").write_text("")
        source = 'save(1, "a.npy"); print(load("a.npy")); save({x: 1}, "a.npz")'
        done = run_in(folder, twill, source, env=os.environ | {"LD_LIBRARY_PATH": folder})
        left_a_file = Path(folder, "a.npz").exists()
    is_right = done.returncode == 1 and done.stdout == "1\n" and "libz.so.1" in done.stderr
    return None if is_right and not left_a_file else f"status {done.returncode}: {done.stderr}"


def tests(build):
    for name, make in SOUND.items():
        yield name, partial(check_sound, build.twill, make)
    for name, (make, words) in REFUSED.items():
        yield name, partial(check_refused, build.twill, make, words)
    yield "deflated, both ways", partial(check_both_ways, build.twill, 3, "true")
    yield "zip64, both ways", partial(check_both_ways, build.twill, 65537, "false")
    yield "without zlib", partial(check_without_zlib, build.twill)
