"""The cases of this folder again: on one thread, and with all the items left to six workers."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from harness import cases, suites

SETTINGS = {
    "one thread": {"TWILL_THREADS": "1"},
    "only workers": {"TWILL_THREADS": "7", "TWILL_COMPILE": "always"},
}


@dataclass
class CaseInSetting(cases.Case):
    setting: dict[str, str] = field(default_factory=dict)

    @property
    def environment(self):
        return self.setting


def every_case():
    paths = sorted(Path(__file__).parent.glob("*.cases"))
    return [case for path in paths for case in cases.parse(path)[1]]


def agrees_in_all(twill, case):
    """Errors too must be the same, byte for byte, but for the folder of each run."""
    outcomes = {}
    for name, setting in SETTINGS.items():
        in_setting = CaseInSetting(**vars(case), setting=setting)
        outcomes[name] = cases.execute(twill, in_setting, suites.TIME_LIMIT_S)
        if fault := cases.judge(case, *outcomes[name]):
            return f"with {name}: {fault}"
    distinct = {re.sub(r'"/[^"]*/', '"', str(outcome)) for outcome in outcomes.values()}
    return None if len(distinct) == 1 else f"they differ: {outcomes}"


def tests(build):
    for case in every_case():
        yield case.options[0], partial(agrees_in_all, build.twill, case)
