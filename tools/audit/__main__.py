"""Run the audit of std: of the subjects named, or else of all.

PYTHONPATH=tools PYTHON_WITH_PEERS -m audit build/twill [SUBJECT ...]
"""

from __future__ import annotations

import argparse
import importlib
import pkgutil
import sys
import warnings

from . import subjects
from .harness import MODULES, Audit, public_functions

SUBJECTS = [module.name for module in pkgutil.iter_modules(subjects.__path__)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("twill")
    parser.add_argument("subjects", nargs="*", help=" ".join(SUBJECTS))
    args = parser.parse_args()

    # The references warn of the NaN, overflow and empty classes that they are given on purpose.
    warnings.simplefilter("ignore")

    trials, failures, covered = 0, [], set()
    for subject in args.subjects or SUBJECTS:
        audit = Audit()
        importlib.import_module(f".subjects.{subject}", __package__).audit(audit)
        trials += len(audit.trials)
        failures += audit.failures(args.twill)
        covered |= audit.covered
    passed = trials - len(failures)

    for module in MODULES:
        missing = [name for name in public_functions(module) if f"{module}.{name}" not in covered]
        if missing and module in (args.subjects or MODULES):
            failures.append(f"{module}: neither compared nor exempt: {' '.join(missing)}")
    print(*failures, f"{passed} passed, {len(failures)} failed", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
