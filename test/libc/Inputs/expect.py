"""Reads the output of calls.c, and fails unless each case has its report."""

import re
import sys

cases = sys.stdin.read().split("case ")[1:]
missed = []
for case in cases:
    kind, access = re.match(r"(\S+)\nexpect (\w+)", case).groups()
    access = r"\w+" if access == "any" else access
    if not re.search(rf"^deadbyte: {kind}: {access} of", case, re.MULTILINE):
        missed.append("\n".join(line[:200] for line in case.splitlines()[:3]))
if missed or not cases:
    sys.exit("\n".join(["not reported as expected:", *missed]))
