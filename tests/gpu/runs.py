"""Running a program on the CPU and on an OpenCL device, and reading what --profile says."""

import os
import re
import tempfile
from pathlib import Path

from harness import suites

PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*.tw"))

# The loader takes a driver's library in place of its folder of drivers.
POCL = {"OCL_ICD_VENDORS": "libpocl.so.2"}
OCLGRIND = {
    "OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
    "OCLGRIND_DATA_RACES": "1",
    "OCLGRIND_CHECK_API": "1",
    "OCLGRIND_NUM_THREADS": "1",
}
ALL = {"TWILL_DEVICE": "opencl", "TWILL_DEVICE_MIN": "0"}
SPECIALISED = {"TWILL_COMPILE": "always"}


def settings_for(program):
    """Step by step, each costly function would be a kernel to build."""
    return {"specialised": SPECIALISED, **({} if program.stem == "functions" else {"usual": {}})}


def run(twill, program, environment, flags=()):
    """The program is a path, or its text."""
    if isinstance(program, Path):
        command = [twill, "run", *flags, "--dump=canonical", program.name]
        return suites.run(command, cwd=program.parent, env={**os.environ, **environment})
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test.tw").write_text(program)
        return run(twill, Path(folder, "test.tw"), environment, flags)


def table(profile, heading):
    """The count and the bytes of each row."""
    rows = profile.partition(f"  {heading}\n")[2].partition("\n\n")[0]
    found = re.findall(r"^ *[\d.]+ +(\d+) +(\d+)  (.*)$", rows, re.MULTILINE)
    return {name: (int(count), int(size)) for count, size, name in found}


def first_difference(expected, found):
    for ours, theirs in zip(expected.split(), found.split()):
        if ours != theirs:
            return f"the CPU gives {ours[:200]}, and the device {theirs[:200]}"
    return None if expected == found else "the outputs differ in length"


def compare(twill, program, environment, flags=()):
    """What is wrong, or None; and what the device's run wrote to standard error."""
    on_cpu = run(twill, program, {"TWILL_DEVICE": "cpu"})
    on_device = run(twill, program, environment, ["--profile", *flags])
    if on_cpu.returncode != 0 or on_device.returncode != 0:
        return f"status {on_device.returncode}: {on_cpu.stderr}{on_device.stderr[:3000]}", ""
    return first_difference(on_cpu.stdout, on_device.stdout), on_device.stderr
