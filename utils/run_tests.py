"""Lints, runs each lit suite that ctest knows, and counts: run_tests.py BUILD_DIR."""

import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import lint

# The features that tell one suite or machine from another. A test that lacks
# only others is missing something that should have been installed.
PLATFORM = re.compile(r"native|qemu|x86_64|aarch64|privileged|llvm-major-\d+")


def lit_commands(build: Path) -> list[list[str]]:
    listing = subprocess.check_output(
        ["ctest", "--test-dir", build, "--show-only=json-v1"]
    )
    tests = json.loads(listing)["tests"]
    return [test["command"] for test in tests if test["name"].startswith("lit")]


def outcome(test: dict[str, str]) -> str:
    if test["code"] != "UNSUPPORTED":
        return "passed" if test["code"] == "PASS" else "failed"
    features = re.findall(r"[\w.+-]+", test["output"].partition(": ")[2])
    emulated = not test["name"].startswith("deadbyte ::")
    if any(map(PLATFORM.fullmatch, features)) or (emulated and not features):
        return "elsewhere"
    print(f"SKIPPED: {test['name']}: {test['output']}")
    return "failed" if os.environ.get("CI") == "true" else "skipped"


def run_suite(build: Path, command: list[str]) -> list[str]:
    results = build / "test/results.json"
    results.unlink(missing_ok=True)
    status = subprocess.call([*command, "-o", results])
    tests = json.loads(results.read_text())["tests"] if results.exists() else []
    outcomes = list(map(outcome, tests))
    if status and "failed" not in outcomes:
        outcomes.append("failed")
    return outcomes


def main() -> int:
    build = Path(sys.argv[1])
    commands = lit_commands(build)
    if not commands:
        sys.exit("no tests were configured: lit is missing")
    start = time.monotonic()
    counts = Counter(
        "passed" if clean else "failed" for clean in lint.lint(build, []).values()
    )
    print(f"Linting Time: {time.monotonic() - start:.2f}s", flush=True)
    for command in commands:
        counts.update(run_suite(build, command))
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
