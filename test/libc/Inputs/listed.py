"""Prints the table of checked calls that docs/libc.md must contain."""

import re
import sys
from pathlib import Path

ROW = re.compile(
    r"DEADBYTE_(\w+)\((?:(?:DEADBYTE_)?([A-Z_]+), )?([a-z]\w*), (v\w+f\b)?"
)

groups = {}
for line in Path(sys.argv[1]).read_text().splitlines():
    if heading := re.fullmatch(r"// ([A-Z][a-z]+(?: [a-z]+){0,2})", line):
        everywhere, by_name = groups[heading[1]] = [], []
    elif row := ROW.match(line):
        macro, reach, name, with_list = row.groups()
        replaced = (reach or macro) in ("BASIC", "COMMON", "FORMAT")
        names = [name, f"v{name}" if macro == "SCANS" else with_list]
        (everywhere if replaced else by_name).extend(filter(None, names))

print("| | Checked everywhere | Checked by name |\n|---|---|---|")
for heading, columns in groups.items():
    cells = (" ".join(f"`{name}`" for name in names) for names in columns)
    print("|", heading, "|", " | ".join(cells), "|")
