"""Choosing a device that is not there. tests/gpu/on_devices.py has the tests that need one."""

from functools import partial

from harness import suites

NO_DRIVERS = {"OCL_ICD_VENDORS": "/nonexistent", "CUDA_VISIBLE_DEVICES": ""}

REFUSALS = [
    ({"TWILL_DEVICE": "tpu"}, "unknown device"),
    ({"TWILL_DEVICE": "cpu:1"}, "unknown device"),
    ({"TWILL_DEVICE": "cuda:"}, "unknown device"),
    ({"TWILL_DEVICE": "opencl:-1"}, "unknown device"),
    ({"TWILL_DEVICE": "gpu", "TWILL_DEVICE_MIN": "few"}, "TWILL_DEVICE_MIN must be a whole number"),
    ({"TWILL_DEVICE": "gpu", "TWILL_DEVICE_MEMORY": "1G"}, "TWILL_DEVICE_MEMORY must be"),
    ({"TWILL_DEVICE": "gpu"}, "there is no device gpu\n  cuda: "),
    ({"TWILL_DEVICE": "cuda:1"}, "there is no device cuda:1\n  cuda: "),
    ({"TWILL_DEVICE": "opencl"}, "there is no device opencl\n  opencl: "),
]


def check_refusal(twill, environment, message):
    done = suites.run_source(twill, 'print("ran")', **NO_DRIVERS, **environment)
    is_refused = done.returncode == 1 and not done.stdout and message in done.stderr
    return None if is_refused else f"status {done.returncode}: {done.stdout}{done.stderr}"


def check_flag_overrules(twill, flag):
    command = ["env", "TWILL_DEVICE=tpu", twill, "run", *flag, "/dev/stdin"]
    done = suites.run(command, input='print("ran")')
    return None if done.stdout == "ran\n" else done.stderr


def tests(build):
    for environment, message in REFUSALS:
        yield (
            " ".join(environment.values()),
            partial(check_refusal, build.twill, environment, message),
        )
    for flag in (["--device", "cpu"], ["--device=cpu"]):
        yield " ".join(flag), partial(check_flag_overrules, build.twill, flag)
