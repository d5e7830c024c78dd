#!/usr/bin/python3
"""Prints docs/options.md from the table of options: options_page.py [CLANG]."""

import ast
import subprocess
import sys
from pathlib import Path

INCLUDE = Path(__file__).resolve().parent.parent / "include"
ROW = "DEADBYTE_OPTION(Type,Field,Name,Default,Help)=(#Type,Name,#Default,Help),"
VALUES = {"Flag": "0 or 1", "Number": "number", "String": "text"}
HEAD = """\
<!-- Made by `utils/options_page.py >docs/options.md` from include/abi/options. -->
# Run-time options

A checked program reads `DEADBYTE_OPTIONS=key=value:key=value` when it starts.
Empty items are ignored, and a later item overrides an earlier one. An unknown
key or a bad value stops the program and names the nearest right one. The
arguments that act at compile time are in [building.md](building.md).

| Key | Value | Default | Meaning |
|---|---|---|---|"""


def main() -> None:
    clang = sys.argv[1] if len(sys.argv) > 1 else "clang-22"
    table = subprocess.check_output(
        [clang, "-E", "-P", "-xc", f"-D{ROW}", "-I.", "abi/Options.def"],
        cwd=INCLUDE,
        text=True,
    )
    print(HEAD)
    for kind, name, default, meaning in ast.literal_eval(f"[{table}]"):
        default = {"true": "1", "false": "0"}.get(default, default).strip('"')
        cells = [f"`{name}`", VALUES[kind], default and f"`{default}`", meaning]
        print("|", " | ".join(cell.replace("|", r"\|") for cell in cells), "|")


if __name__ == "__main__":
    main()
