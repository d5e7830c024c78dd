#!/usr/bin/python3
"""Runs the commands of a page of the manual: check_docs.py BUILD_DIR PAGE.md...

CONTRIBUTING.md says how a page marks its commands, output and files.
"""

import os
import re
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FENCE = r"^(?P<indent> *)```(?P<language>\S*)\n(?P<body>.*?)^(?P=indent)```"
BLOCK = re.compile(
    r"<!-- file: (?P<unseen>\S+) *\n(?P<text>.*?)-->"
    r"|(?:<!-- file: (?P<name>\S+) -->\s*?)?" + FENCE,
    re.MULTILINE | re.DOTALL,
)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)
VARYING = re.compile(r"\b0x[0-9a-f]+\b|(?:(?<=#)|(?<=serial=)|(?<=pid ))\d+")
REPORT = re.compile(r"^ *deadbyte: [a-z-]+: ", re.MULTILINE)
END = "\x1e"


@dataclass
class Step:
    line: int
    command: str
    expected: str = ""


def steps_of(page: Path) -> Iterator[Step]:
    text = page.read_text()
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start()) + 1
        body = textwrap.dedent(block["text"] or block["body"] or "")
        if name := block["unseen"] or block["name"]:
            write = f"mkdir -p {Path(name).parent} && cat >{name} <<'{END}'"
            yield Step(line, f"{write}\n{body}{END}")
        elif block["language"] == "console":
            before, *parts = COMMAND.split(body)
            if before.strip():
                sys.exit(f"{page}:{line}: a console block must start with `$ `")
            for command, output in zip(parts[::2], parts[1::2], strict=True):
                yield Step(line, command, output)
        elif REPORT.search(body):
            sys.exit(f"{page}:{line}: a sample report must be in a console block")


def normalized(text: str) -> str:
    lines = (" ".join(line.split()) for line in VARYING.sub("N", text).splitlines())
    return "\n".join(filter(None, lines))


def matches(expected: str, output: str) -> bool:
    pieces = (piece.strip() for piece in normalized(expected).split("..."))
    pattern = ".*?".join(map(re.escape, pieces))
    return re.fullmatch(pattern, normalized(output), re.DOTALL) is not None


def run(build: Path, steps: list[Step]) -> list[tuple[str, str]]:
    """Gives each step's output and status. `$?` carries over between steps."""
    ending = f'status=$?; printf "{END}$status{END}"; (exit $status)'
    script = "".join(f"{step.command}\n{ending}\n" for step in steps)
    # The manual is written for clang-22, whichever this build is for.
    clang = subprocess.check_output(
        [build / "bin/deadbyte-cc", "-print-prog-name=clang"], text=True
    ).strip()
    script = script.replace("clang-22", clang).replace("clang++-22", f"{clang}++")
    path = f"{build}/bin:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "examples").symlink_to(ROOT / "examples")
        output = subprocess.run(
            ["bash", "-c", script],
            cwd=folder,
            env={**os.environ, "PATH": path},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        ).stdout
    fields = [*output.split(END), "none"]
    return list(zip(fields[::2], fields[1::2], strict=False))


def check(build: Path, page: Path) -> bool:
    steps = list(steps_of(page))
    for step, (output, status) in zip(steps, run(build, steps), strict=False):
        passed = (
            matches(step.expected, output) if step.expected.strip() else status == "0"
        )
        if not passed or status == "none":
            print(f"{page}:{step.line}: $ {step.command}")
            print(f"--- the page shows:\n{step.expected}", end="")
            print(f"--- it printed, with status {status}:\n{output}")
            return False
    return True


def main() -> int:
    build, *pages = map(Path, sys.argv[1:])
    failed = [page for page in pages if not check(build.resolve(), page)]
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
