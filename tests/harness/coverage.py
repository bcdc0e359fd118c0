"""Add up gcov's counts for the lines of src/, and fail if too few were run."""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

LEAST_PERCENT = 90
FILES_LISTED = 12


def lines_run(build):
    """For each file, whether each of its lines ran in any object that holds it."""
    notes = sorted(build.glob("src/**/*.gcno"))
    reports = subprocess.check_output(["gcov", "--json-format", "--stdout", *notes], text=True)
    files = defaultdict(lambda: defaultdict(bool))
    for report in reports.splitlines():
        for file in json.loads(report)["files"]:
            for line in file["lines"] if file["file"].startswith("src/") else []:
                files[file["file"]][line["line_number"]] |= line["count"] > 0
    return files


def main():
    files = lines_run(Path(sys.argv[1]))
    missed = {name: [n for n in sorted(lines) if not lines[n]] for name, lines in files.items()}
    for name in sorted(missed, key=lambda name: -len(missed[name]))[:FILES_LISTED]:
        print(f"{name}: not run: {' '.join(map(str, missed[name]))}")
    total = sum(map(len, files.values()))
    percent = 100 * (1 - sum(map(len, missed.values())) / total)
    print(f"the tests run {percent:.1f}% of the {total:,} lines of code in src/")
    return 0 if percent >= LEAST_PERCENT else 1


if __name__ == "__main__":
    sys.exit(main())
