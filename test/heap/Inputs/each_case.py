"""each_case.py SOURCE COMMAND...: runs the cases that SOURCE lists.

`// CASE: NAME SIZE...` must exit 23 with its bug and match the FileCheck lines
whose prefix is NAME, and be silent without it. `// CLEAN:` has no bug.
"""

import re
import subprocess
import sys
from pathlib import Path

source, *command = sys.argv[1:]
cases = re.findall(r"// (CASE|CLEAN): (\w+) (.*)", Path(source).read_text())
failed = not cases
for kind, name, sizes in cases:
    for size in sizes.split():
        for mode in ["control", "bug"] if kind == "CASE" else ["control"]:
            done = subprocess.run(
                [*command, name, size, mode], capture_output=True, check=False
            )
            if mode == "control":
                good = done.returncode == 0 and not done.stderr
            else:
                check = ["FileCheck", source, f"--check-prefix={name}"]
                good = done.returncode == 23 and not subprocess.run(
                    [*check, f"-D#SIZE={size}", "--dump-input=never"],
                    input=done.stderr,
                    check=False,
                ).returncode
            if not good:
                failed = True
                print(f"{name} {size} {mode}: status {done.returncode}")
                print(done.stderr.decode(errors="replace"))
sys.exit(failed)
