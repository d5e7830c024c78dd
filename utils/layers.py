"""Checks that includes point only down the layers."""

import re
from pathlib import Path

# A folder may include those before it in its row, and anything under include/.
ROWS = {
    "runtime": "base platform stack census record block heap libc pool refs "
    "leak entry preload replica baremetal",
    "tools": "support report census driver wrapper",
    "plugin": "loader support rules heap access hooks frontend",
}
INCLUDE = re.compile(r'\s*#\s*include\s+"([^"]+)"')


def rank(path: Path) -> int | None:
    """A file at the top of its tree is above every layer."""
    row = ROWS[path.parts[0]].split()
    if len(path.parts) == 2:
        return len(row)
    return row.index(path.parts[1]) if path.parts[1] in row else None


def may_include(file: Path, header: Path) -> bool:
    if ".." in header.parts:
        return False
    if header.parts[0] not in ROWS:
        return True
    if header.parts[0] != file.parts[0]:
        return False
    own, other = rank(file), rank(header)
    return own is not None and other is not None and other <= own


def violations(root: Path, file: Path) -> list[str]:
    """Describes each wrong include in a file, whose path is relative to root."""
    if file.parts[0] in ROWS and rank(file) is None:
        return [f"{file}: its folder has no layer in utils/layers.py"]
    found = []
    for number, line in enumerate((root / file).read_text().splitlines(), 1):
        match = INCLUDE.match(line)
        if match and not may_include(file, Path(match[1])):
            found.append(f"{file}:{number}: {match[1]} is not in a lower layer")
    return found
