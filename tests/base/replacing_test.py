"""What a file keeps when it is replaced, and what is never replaced."""

import os
import shutil
import stat
import struct
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from harness import suites

WRITERS = {
    "save": 'save(1, "out")',
    "write_frame": 'write_frame({a: [1]}, "out")',
    "plot": 'plot([1], path = "out")',
    "write_file": 'match write_file("out", "new") { Err(why) => abort(why), _ => 0 }',
}

ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"
OWNER, USER, GROUP, MASK, OTHERS, NO_ID = 0x01, 0x02, 0x04, 0x10, 0x20, 0xFFFFFFFF
NOBODY = 65534


def acl(group_rights):
    """Lets nobody read and write."""
    rows = [(OWNER, 6), (USER, 6), (GROUP, group_rights), (MASK, 6), (OTHERS, 0)]
    entries = [struct.pack("<HHI", *row, NOBODY if row[0] == USER else NO_ID) for row in rows]
    return struct.pack("<I", 2) + b"".join(entries)


def has_acls():
    with tempfile.TemporaryDirectory() as folder:
        try:
            os.setxattr(folder, ACL, acl(0))
        except OSError:
            return False
    return True


def expect(found, wanted):
    return None if found == wanted else f"expected {wanted!r}, found {found!r}"


def access_to(path):
    status = path.stat()
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return oct(status.st_mode), status.st_uid, status.st_gid, attributes


def run_unprivileged(twill, folder):
    """The superuser may write anywhere, so it hands a copy of twill to nobody."""
    if os.geteuid() != 0:
        return suites.run([twill, "main.tw"], cwd=folder)
    copy = shutil.copy(twill, folder)
    return suites.run([copy, "main.tw"], cwd=folder, user=NOBODY, group=NOBODY, extra_groups=[])


def the_umask_is_honoured(twill, out):
    with open(out.with_name("main.tw"), "a") as source:
        source.write('\nlet _ = mkdir_all("made")\nlet _ = append_file("log", "")')
    suites.run([twill, "main.tw"], cwd=out.parent, umask=0o007)
    modes = [stat.S_IMODE(out.with_name(name).stat().st_mode) for name in ("out", "made", "log")]
    return expect(modes, [0o660, 0o770, 0o660])


def check_access_is_kept(twill, out):
    before = access_to(out)
    done = suites.run([twill, "main.tw"], cwd=out.parent, umask=0o077)
    return expect((done.stderr, out.read_bytes() == b"old", access_to(out)), ("", False, before))


def the_mode_and_owner_are_kept(twill, out):
    out.write_text("old")
    if os.geteuid() == 0:
        os.chown(out, NOBODY, NOBODY)
    out.chmod(0o764)
    return check_access_is_kept(twill, out)


def the_acl_is_kept(twill, out):
    out.write_text("old")
    os.setxattr(out, ACL, acl(0))
    return check_access_is_kept(twill, out)


def the_folder_adds_no_acl(twill, out):
    out.write_text("old")
    os.setxattr(out.parent, DEFAULT_ACL, acl(4))
    return check_access_is_kept(twill, out)


def another_group_gains_nothing(twill, out):
    out.write_text("old")
    os.setxattr(out, ACL, acl(4))
    out.parent.chmod(0o777)
    done = run_unprivileged(twill, out.parent)
    return expect((done.stderr, out.stat().st_gid, os.getxattr(out, ACL)), ("", NOBODY, acl(0)))


def nothing_is_written_in_place(twill, out):
    locked = out.with_name("locked")
    locked.mkdir()
    (locked / "file").write_text("old")
    (locked / "file").chmod(0o666)
    locked.chmod(0o555)
    out.symlink_to("locked/file")
    out.parent.chmod(0o777)
    done = run_unprivileged(twill, out.parent)
    return expect((done.returncode, "its folder" in done.stderr, out.read_text()), (1, True, "old"))


def a_fifo_stays_one(twill, out):
    os.mkfifo(out)
    with subprocess.Popen([twill, "main.tw"], cwd=out.parent) as run:
        written = out.read_bytes()
    return expect((run.returncode, len(written) > 0, out.is_fifo()), (0, True, True))


def a_link_to_standard_output_loses_nothing(twill, out):
    out.symlink_to("/dev/stdout")
    main, log = out.with_name("main.tw"), out.with_name("log")
    main.write_text(f'print("before")\n{main.read_text()}\nprint("after")')
    with open(log, "w") as output:
        subprocess.run([twill, "main.tw"], cwd=out.parent, stdout=output)
    found = log.read_bytes()
    return expect((found[:7], len(found) > 13, found[-6:]), (b"before\n", True, b"after\n"))


def run_test(twill, test, source):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.tw").write_text(source)
        return test(twill, Path(folder, "out"))


def tests(build):
    checks = [
        the_umask_is_honoured,
        the_mode_and_owner_are_kept,
        a_fifo_stays_one,
        a_link_to_standard_output_loses_nothing,
    ]
    if has_acls():
        checks += [the_acl_is_kept, the_folder_adds_no_acl]
    # Under an emulator, twill is a script whose copy would not run.
    if suites.starts_in_little_memory(build.twill):
        checks.append(nothing_is_written_in_place)
        if has_acls() and os.geteuid() == 0:
            checks.append(another_group_gains_nothing)
    for check in checks:
        for writer, source in WRITERS.items():
            name = f"{check.__name__.replace('_', ' ')}: {writer}"
            yield name, partial(run_test, build.twill, check, source)
