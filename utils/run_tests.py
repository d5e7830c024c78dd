"""Lints, runs each lit suite that ctest knows, and counts: run_tests.py BUILD_DIR."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import lint

OUTCOMES = {"PASS": "passed", "XFAIL": "passed", "UNSUPPORTED": "skipped"}


def lit_commands(build: Path) -> list[list[str]]:
    listing = subprocess.check_output(
        ["ctest", "--test-dir", build, "--show-only=json-v1"]
    )
    tests = json.loads(listing)["tests"]
    return [test["command"] for test in tests if test["name"].startswith("lit")]


def run_suite(build: Path, command: list[str]) -> list[str]:
    results = build / "test/results.json"
    results.unlink(missing_ok=True)
    status = subprocess.call([*command, "-o", results])
    tests = json.loads(results.read_text())["tests"] if results.exists() else []
    outcomes = [OUTCOMES.get(test["code"], "failed") for test in tests]
    if status and "failed" not in outcomes:
        outcomes.append("failed")
    return outcomes


def main() -> int:
    build = Path(sys.argv[1])
    commands = lit_commands(build)
    if not commands:
        sys.exit("no tests were configured: lit is missing")
    counts = Counter(
        "passed" if clean else "failed" for clean in lint.lint(build, []).values()
    )
    for command in commands:
        counts.update(run_suite(build, command))
    if counts["skipped"]:
        print(f"{counts['skipped']} do not apply to this LLVM, target or machine")
    print(f"{counts['passed']} passed, {counts['failed']} failed")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
