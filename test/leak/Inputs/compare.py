"""compare.py OURS THEIRS: runs a generated program as built with each checker.

We must lose exactly what the model does, and so no less than LeakSanitizer.
"""

import os
import re
import subprocess
import sys

ENVIRONMENT = {
    **os.environ,
    "DEADBYTE_OPTIONS": "symbolize=0",
    "LSAN_OPTIONS": "symbolize=0",
}


def run(*command):
    return subprocess.run(
        command, capture_output=True, text=True, check=False, env=ENVIRONMENT
    )


def totals(pattern, text):
    found = re.findall(pattern, text)
    return sum(int(n) for _, n in found), sum(int(n) for n, _ in found)


ours, theirs = sys.argv[1:]
leaky = 0
for graph in map(str, range(int(run(ours).stdout))):
    done = run(ours, graph)
    model = tuple(map(int, done.stdout.split()))
    headlines = "\n".join(re.findall(r"(?m)^deadbyte: leak: .*", done.stderr))
    found = totals(r"(\d+) bytes in (\d+) block", headlines)
    other = totals(r"leak of (\d+) byte\(s\) in (\d+)", run(theirs, graph).stderr)
    status = 23 if model[0] else 0
    if found != model or other > found or done.returncode != status:
        sys.exit(f"graph {graph}: model {model}, ours {found}, theirs {other}")
    leaky += other == found and status != 0
print(f"{leaky} leaky graphs are judged alike")
sys.exit(leaky < 10)
