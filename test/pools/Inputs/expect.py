"""Runs the cases of a program and compares each with what its source expects.

Usage: expect.py SOURCE TAG COMMAND...

A comment `// EXPECT(TAG,...) case: text` says that with those tags the case is
reported with a headline that starts with the text. With no argument the program
must run clean.
"""

import os
import re
import subprocess
import sys

source, tag, *command = sys.argv[1:]
with open(source) as file:
    rows = re.findall(r"// EXPECT\((.*?)\) (\w+): (.*)", file.read())
rows = [(case, text) for tags, case, text in rows if tag in tags.split(",")]
assert rows, f"{source} expects nothing for {tag}"
options = os.environ.get("DEADBYTE_OPTIONS", "") + ":symbolize=0"


def run(*arguments):
    done = subprocess.run(
        [*command, *arguments],
        capture_output=True,
        text=True,
        env={**os.environ, "DEADBYTE_OPTIONS": options},
        check=False,
    )
    return done.returncode, done.stderr


failures = []
if (clean := run()) != (0, ""):
    failures.append(f"without bugs: {clean}")
for case, text in rows:
    status, output = run(case)
    if status != 23 or not output.startswith(f"deadbyte: {text}"):
        failures.append(f"{case}: wanted {text!r}, got {status} {output[:200]!r}")
sys.exit("\n".join(failures) or 0)
