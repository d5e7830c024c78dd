"""Times a program that goes on after many distinct faults, as Markdown."""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

FUNCTIONS = 10_000
FAULTS = [1, 10, 1000, FUNCTIONS]
ASAN = ["-fsanitize=address", "-fsanitize-recover=address"]
# With suppress_equal_pcs, ASan gives up after 25 distinct faults.
GOING_ON = [
    "env",
    "ASAN_OPTIONS=halt_on_error=0:suppress_equal_pcs=0",
    "DEADBYTE_OPTIONS=halt_on_error=0",
]


def source() -> str:
    """A program whose argument says how many of its functions to call."""
    body = "char *volatile p = malloc(8); free(p); p[1] = 0;"
    names = [f"f{n}" for n in range(FUNCTIONS)]
    return "\n".join(
        [
            "#include <stdlib.h>",
            *(f"void {name}(void) {{ {body} }}" for name in names),
            f"void (*const all[])(void) = {{{', '.join(names)}}};",
            "int main(int argc, char **argv) {",
            "  for (int i = 0; i < atoi(argv[1]); ++i) all[i]();",
            "}",
        ]
    )


def seconds(command: Sequence[str | Path], faults: int, log: Path) -> float:
    """Each fault must have been reported, and with its line."""
    with log.open("w") as output:
        start = time.perf_counter()
        subprocess.run(command, stdout=output, stderr=output, check=False)
        taken = time.perf_counter() - start
    if faults and f"many.c:{faults + 1}" not in log.read_text():
        raise SystemExit(f"{command} did not report fault {faults}")
    return taken


def row(
    label: str, commands: list[list[str | Path]], faults: int, log: Path, runs: int
) -> None:
    times = [[seconds(each, faults, log) for each in commands] for _ in range(runs)]
    medians = [statistics.median(column) for column in zip(*times, strict=True)]
    print(f"| {label} |", *(f"{each:.3f} s |" for each in medians), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"))
    parser.add_argument("--clang", default="clang-22")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    tool = options.bin / "deadbyte"
    with tempfile.TemporaryDirectory() as folder:
        code, asan, ours, log, records, form = (
            Path(folder, name)
            for name in ["many.c", "asan", "ours", "log", "records", "form"]
        )
        code.write_text(source())
        subprocess.run([options.clang, "-g", *ASAN, code, "-o", asan], check=True)
        subprocess.run(
            [options.bin / "deadbyte-cc", "-g", code, "-o", ours], check=True
        )
        print("| Faults | ASan | deadbyte | under `deadbyte run` |")
        print("|---:|---:|---:|---:|")
        for faults in FAULTS:
            starts: list[list[str | Path]] = [[asan], [ours], [tool, "run", "--", ours]]
            commands = [[*GOING_ON, *each, str(faults)] for each in starts]
            row(f"{faults:,}", commands, faults, log, options.runs)

        raw = "DEADBYTE_OPTIONS=halt_on_error=0:symbolize=0"
        seconds(["env", raw, ours, str(FUNCTIONS)], 0, records)
        print(f"\n| {FUNCTIONS:,} records as | Time |\n|---|---:|")
        row("text", [[tool, "report", records]], FUNCTIONS, log, options.runs)
        for name in ["junit", "json", "html", "sarif"]:
            command: list[str | Path] = [tool, "report", records, f"--{name}={form}"]
            row(name, [command], FUNCTIONS, log, options.runs)


if __name__ == "__main__":
    main()
