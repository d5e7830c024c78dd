"""lose_each.py SOURCE COMMAND...: runs the cases that SOURCE lists.

`// LOSE: NAME SIZE...` is silent as a control, and with its bug loses exactly
one block of that size. `// KEEP:` has only the control. `-NATIVE` after either
leaves the case out under an emulator.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

source, *command = sys.argv[1:]
cases = re.findall(r"// (LOSE|KEEP)(-NATIVE)?: (\w+) (.*)", Path(source).read_text())
environment = {**os.environ, "DEADBYTE_OPTIONS": "symbolize=0"}
failed = not cases
for kind, native, name, sizes in cases:
    if native and len(command) > 1:
        continue
    for size in sizes.split():
        for mode in ["control", "bug"] if kind == "LOSE" else ["control"]:
            done = subprocess.run(
                [*command, name, size, mode],
                capture_output=True,
                text=True,
                check=False,
                env=environment,
            )
            if mode == "control":
                good = done.returncode == 0 and not done.stderr
            else:
                lost = re.findall(r"^deadbyte: leak: (.*)", done.stderr, re.MULTILINE)
                unit = "byte" if size == "1" else "bytes"
                wanted = f"{size} {unit} in 1 block definitely lost"
                good = done.returncode == 23 and lost == [wanted]
            if not good:
                failed = True
                print(f"{name} {size} {mode}: status {done.returncode}")
                print(done.stderr[:1000])
sys.exit(failed)
