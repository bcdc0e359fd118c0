"""A loaded file that is then overwritten or shortened: its tensors keep their elements."""

import mmap
import os
import subprocess
import tempfile
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from harness import suites

COUNT = 600_000
SAVE = f'save({{w: ones({COUNT})}}, "m.safetensors")'

# It waits for the end of its input, with the first half of the pages touched and the rest not.
READER = f"""
let w = load("m.safetensors").w
write_err(str(sum(w[:{COUNT // 2}])) + " " + str(mem_live_bytes() < nbytes(w)) + "\\n")
let _ = read_file("/dev/stdin")
print(sum(w))
"""


def overwrite(path):
    with open(path, "r+b") as file:
        file.seek(1000)
        file.write(bytes(8 * COUNT - 1000))


def overwrite_and_keep_the_time(path):
    before = path.stat()
    overwrite(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def write_through_a_mapping(path):
    with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[1000 : 8 * COUNT] = bytes(8 * COUNT - 1000)


def shorten(path):
    os.truncate(path, 100)


def write_afresh(path):
    path.write_bytes(b"new")


def rename_over(path):
    path.with_name("new").write_bytes(b"new")
    path.with_name("new").replace(path)


def touch_and_rename(path):
    os.utime(path, (1, 1))
    path.chmod(0o600)
    path.rename(path.with_name("moved"))


def check_change(twill, change, is_open_already):
    """A file that is open for writing gets no lease, so it must not be mapped."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "m.safetensors")
        Path(folder, "save.tw").write_text(SAVE)
        Path(folder, "read.tw").write_text(READER)
        suites.run([twill, "save.tw"], cwd=folder)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with open(path, "r+b") if is_open_already else nullcontext():
            run = subprocess.Popen([twill, "read.tw"], cwd=folder, text=True, **pipes)
            said = run.stderr.readline()
            change(path)
            found = said, *run.communicate(), run.returncode
        is_mapped = not is_open_already and takes_leases(folder)
    wanted = f"{COUNT // 2} {str(is_mapped).lower()}\n", f"{COUNT}\n", "", 0
    return None if found == wanted else f"expected {wanted}, found {found}"


def takes_leases(folder):
    """Whether the folder is on a kind of disk where twill maps files."""
    kind = suites.run(["stat", "-f", "-c", "%T", folder]).stdout.strip()
    return kind in ("ext2/ext3", "xfs", "btrfs", "f2fs", "zfs", "tmpfs", "overlayfs")


def check_own_writes(twill):
    source = f"""{SAVE}
    let w = load("m.safetensors").w
    print(append_file("m.safetensors", "more"), write_file("m.safetensors", ""), sum(w))
    """
    done = suites.run_source(twill, source)
    return None if done.stdout == f"Ok(()) Ok(()) {COUNT}\n" else str(done)


def check_many_files(twill):
    source = f"""{SAVE}
    let all = map(fn(_) = load("m.safetensors").w, range(24))
    print(write_file("other", ""), sum(all[0]), sum(all[23]))
    """
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "many.tw").write_text(source)
        done = suites.run_limited("-n 20", [twill, "many.tw"], folder)
    return None if done.stdout == f"Ok(()) {COUNT} {COUNT}\n" else str(done)


def tests(build):
    for change in (
        overwrite,
        overwrite_and_keep_the_time,
        write_through_a_mapping,
        shorten,
        write_afresh,
        rename_over,
        touch_and_rename,
    ):
        name = change.__name__.replace("_", " ")
        yield name, partial(check_change, build.twill, change, False)
        yield f"{name}, while open already", partial(check_change, build.twill, change, True)
    yield "the program's own writes", partial(check_own_writes, build.twill)
    yield "more files than descriptors", partial(check_many_files, build.twill)
