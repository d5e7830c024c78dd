#!/usr/bin/env python3
"""Measures the diagnosis of reference-counting bugs by mutation.

Each mutant deletes or doubles one retain or release that a correct program
runs. A hash of its place puts it in one of two halves for good: the diagnosis
may be tuned on the first, and is judged on the one that is held out.
"""

import argparse
import json
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

INPUTS = Path(__file__).resolve().parent.parent / "test/refs/Inputs/mutation"
DUKTAPE = Path("/usr/share/duktape")
PYTHON = "/usr/bin/python3"
PROGRAMS = ["cpython", "duktape", "glib", "jansson"]
PACKAGES = {"cpython": "python3", "glib": "gio-2.0", "jansson": "jansson"}
# What AddressSanitizer needs in order to see these libraries' objects.
ASAN_VARIABLES = {
    "ASAN_OPTIONS": "symbolize=0",
    "G_SLICE": "always-malloc",
    "PYTHONMALLOC": "malloc",
}
# A mutant may loop or hang. A busy machine must not make one seem to.
CPU_LIMIT = ["prlimit", "--cpu=60"]
SECONDS = 1800

STATEMENT = re.compile(
    r"^(\s*)((?:json_..cref|g_object_(?:un)?ref|Py_X?..CREF)\((.*)\)); // ([+-])"
)
HOLDER = re.compile(r"// ([+-])(\w+)$")
DUKTAPE_MACRO = re.compile(
    r"^#define (DUK_(TVAL|HEAPHDR)_(IN|DE)CREF(?:_NORZ)?_FAST(?:_RAW)?)"
    r"\(thr, (\w+)(.*?)\) \\\n((?:.*\\\n)+.*while \(0\))$",
    re.MULTILINE,
)
# The assignments of whole structs that hold a pointer.
DUKTAPE_COPY = re.compile(r"(\*\(tv\)|new_e_pv\[new_e_next\]) = (.*);")

Site = tuple[int, str]


@dataclass(frozen=True)
class Mutant:
    program: str
    line: int
    sign: str
    times: int

    def __str__(self) -> str:
        fault = "extra" if self.times else "missing"
        operation = "retain" if self.sign == "+" else "release"
        return f"{self.program}-{self.line}-{fault}-{operation}"

    def is_held_out(self) -> bool:
        return zlib.crc32(f"{self.program} {self.line}".encode()) & 0x100 != 0


@dataclass
class Outcome:
    mutant: Mutant
    is_reported: bool
    is_named: bool
    is_reported_by_asan: bool


def mutable_duktape() -> str:
    """Every change of a count in Duktape goes through one of a few macros."""

    def wrap(macro: re.Match[str]) -> str:
        name, operand, direction, parameter, rest, body = macro.groups()
        target = "subject"
        if operand == "TVAL":
            target = "DUK_TVAL_IS_HEAP_ALLOCATED(subject) ? subject->v.heaphdr : 0"
        sign = "+" if direction == "IN" else "-"
        return (
            f"#define {name}_ONCE(thr, {parameter}{rest}) \\\n{body}\n"
            f"#define {name}(thr, given{rest}) do {{ __auto_type subject = given;"
            f" MUTABLE('{sign}', {target}, {name}_ONCE(thr, subject{rest})); }}"
            " while (0)"
        )

    source = (DUKTAPE / "duktape.c").read_text()
    source = DUKTAPE_MACRO.sub(wrap, re.sub(r"(?m)^#line .*$", "", source))
    return DUKTAPE_COPY.sub(r"MUTANT_ASSIGN(&\1, &\2);", source)


def mutable_source(program: str) -> str:
    if program == "duktape":
        return mutable_duktape()
    return "".join(
        STATEMENT.sub(r"\1MUTABLE('\4', \3, \2); // \4", line)
        for line in (INPUTS / f"{program}.c").read_text().splitlines(keepends=True)
    )


def partners_by_holder(source: str) -> dict[Site, set[int]]:
    """Our own programs name the holder of the reference on each such line."""
    marks = {
        number: mark.groups()
        for number, line in enumerate(source.splitlines(), 1)
        if (mark := HOLDER.search(line))
    }
    return {
        (number, sign): {n for n, (s, h) in marks.items() if h == holder and s != sign}
        for number, (sign, holder) in marks.items()
    }


def partners_by_taker(log: list[list[str]]) -> dict[Site, set[int]]:
    """In Duktape, follow.c says which retain each release answers."""
    partners: dict[Site, set[int]] = defaultdict(set)
    marks = {(int(line), sign, int(mark)) for line, sign, mark in log if int(mark)}
    for line, sign, mark in marks:
        if sign == "-":
            partners[mark, "+"].add(line)
            partners[line, "-"].add(mark)
    # A retain that stores nothing shares a place with the one whose mark it read.
    for line, sign, mark in marks:
        if sign == "+" and not any(s == "-" and m == line for _, s, m in marks):
            for release in list(partners[mark, "+"]):
                partners[line, "+"].add(release)
                partners[release, "-"].add(line)
    return partners


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Subject:
    """One program, built once for all its mutants."""

    def __init__(self, name: str, work: Path, options: argparse.Namespace):
        self.name, self.clang = name, options.asan
        self.tools: Path = options.build.resolve() / "bin"
        self.script: Path = options.script.resolve()
        self.folder = work / name
        self.source = self.folder / "subject.c"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.source.write_text(mutable_source(name))
        rules = f"-fplugin-arg-deadbyte-rules={name}"
        self.build("deadbyte", self.tools / "deadbyte-cc", rules)
        if self.clang:
            self.build("asan", self.clang, "-g1", "-fsanitize=address")
            self.asan_baseline = self.asan_summary({})

        log_file = self.folder / "operations"
        if self.findings("correct", {}):
            sys.exit(f"the correct {name} program is reported: see {self.folder}")
        if name == "duktape":
            self.build_follower()
            self.run("follower", [], {"MUTANT_LOG": str(log_file)})
        else:
            self.findings("logged", {"MUTANT_LOG": str(log_file)})
        log = [line.split() for line in log_file.read_text().splitlines()]
        self.sites = sorted({(int(line), sign) for line, sign, _ in log})
        self.partners = (
            partners_by_taker(log)
            if name == "duktape"
            else partners_by_holder(self.source.read_text())
        )

    def build(self, tool: str, *compiler: str | Path) -> None:
        (self.folder / tool).mkdir(exist_ok=True)
        if self.name == "duktape":
            extra = [f"-I{DUKTAPE}", str(INPUTS / "duktape.c"), "-lm", "-D_GNU_SOURCE"]
        else:
            package = PACKAGES[self.name]
            extra = shlex.split(output_of("pkg-config", "--cflags", "--libs", package))
        if self.name == "cpython":
            extra += ["-shared", "-fPIC"]
        header = INPUTS / "mutable.h"
        target = self.binary(tool)
        output_of(
            *compiler, "-w", "-include", header, self.source, "-o", target, *extra
        )

    def build_follower(self) -> None:
        compiler, hooks = self.tools / "deadbyte-cc", self.folder / "follow.o"
        output_of(compiler, f"-I{DUKTAPE}", "-c", INPUTS / "follow.c", "-o", hooks)
        traced = "-fsanitize-coverage=func,trace-pc,trace-loads,trace-stores"
        flags = [traced, "-fno-sanitize-link-runtime", "-DMUTANT_FOLLOWS"]
        self.build("follower", compiler, *flags, hooks)

    def binary(self, tool: str) -> Path:
        suffix = ".so" if self.name == "cpython" else ""
        return self.folder / tool / f"subject{suffix}"

    def run(self, tool: str, runner: list[str], variables: dict[str, str]) -> str:
        command = [str(self.binary(tool)), str(self.script)]
        if self.name == "cpython":
            command = [PYTHON, "-S", "-B", str(INPUTS / "cpython.py")]
        return subprocess.run(
            CPU_LIMIT + runner + command,
            env={**os.environ, "PYTHONPATH": str(self.folder / tool), **variables},
            check=False,
            capture_output=True,
            errors="replace",
        ).stderr

    def findings(self, label: str, variables: dict[str, str]) -> list[list[int]]:
        """For each finding, or note with suspects, the lines that it suspects."""
        out = self.folder / label
        runner = [str(self.tools / "deadbyte"), "run", f"--timeout={SECONDS}"]
        runner += [f"--out={out}"] + ["--preload"] * (self.name == "cpython")
        self.run("deadbyte", [*runner, "--"], variables)
        report = subprocess.run(
            [self.tools / "deadbyte", "report", "--json", out],
            check=False,
            stdout=subprocess.PIPE,
        )
        return [
            [
                suspect["line"] if suspect.get("file") == str(self.source) else 0
                for suspect in finding.get("suspects", [])
            ]
            for finding in json.loads(report.stdout)["findings"]
            if finding.get("suspects") or finding["kind"] not in ("crash", "note")
        ]

    def asan_summary(self, variables: dict[str, str]) -> list[str]:
        variables = {**ASAN_VARIABLES, **variables}
        runner = ["timeout", str(SECONDS)]
        if self.name == "cpython" and self.clang:
            library = f"-print-file-name=libclang_rt.asan-{os.uname().machine}.so"
            runner += ["env", "LD_PRELOAD=" + output_of(self.clang, library).strip()]
        return re.findall("SUMMARY: .*", self.run("asan", runner, variables))

    def judge(self, mutant: Mutant) -> Outcome:
        variables = {"MUTANT": f"{mutant.line} {mutant.sign} {mutant.times}"}
        findings = self.findings(str(mutant), variables)
        suspects: list[int] = next((each for each in findings if each), [])
        if mutant.times:
            is_named = suspects[:1] == [mutant.line]
        else:
            partners = self.partners.get((mutant.line, mutant.sign), set())
            is_named = not partners.isdisjoint(suspects[:3])
        by_asan = (
            bool(self.clang) and self.asan_summary(variables) != self.asan_baseline
        )
        return Outcome(mutant, bool(findings), is_named, by_asan)


def share(results: list[bool]) -> str:
    return f"{sum(results)}/{len(results)} ({sum(results) / (len(results) or 1):.0%})"


def print_row(label: str, outcomes: list[Outcome], with_asan: bool) -> None:
    cells = [
        share([each.is_reported for each in outcomes]),
        share([each.is_named for each in outcomes if each.mutant.times]),
        share([each.is_named for each in outcomes if not each.mutant.times]),
        share([each.is_reported_by_asan for each in outcomes]) if with_asan else "",
    ]
    print(f"{label:10}" + "".join(f"{cell:>16}" for cell in cells))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=Path("build"), help="deadbyte's build folder")
    add("--asan", metavar="CLANG", help="also run AddressSanitizer, from this clang")
    add("--half", choices=["tuning", "held-out"], default="held-out")
    add("--program", action="append", choices=PROGRAMS, help="default: all")
    add("--most", type=int, default=60, help="mutants of each program")
    add("--seed", type=int, default=1, help="chooses them where there are more")
    add("--script", type=Path, default=INPUTS / "duktape.js", help="for Duktape")
    add("--keep", type=Path, help="a folder in which to leave every run")
    add("--verbose", action="store_true", help="list each mutant's outcome")
    return parser.parse_args()


def study(options: argparse.Namespace, work: Path) -> list[Outcome]:
    outcomes = []
    for name in options.program or PROGRAMS:
        subject = Subject(name, work, options)
        mutants = [
            Mutant(name, line, sign, times)
            for line, sign in subject.sites
            for times in (0, 2)
        ]
        wanted = [m for m in mutants if m.is_held_out() == (options.half != "tuning")]
        random.Random(options.seed).shuffle(wanted)
        outcomes += [subject.judge(mutant) for mutant in wanted[: options.most]]
    return outcomes


def main() -> None:
    options = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        outcomes = study(options, (options.keep or Path(scratch)).resolve())
    for each in outcomes if options.verbose else []:
        verdict = "named" if each.is_named else "reported"
        print(each.mutant, verdict if each.is_reported else "missed")
    headings = ["reported", "extra: first", "missing: top 3", "ASan reported"]
    print(" " * 10 + "".join(f"{heading:>16}" for heading in headings))
    for name in options.program or PROGRAMS:
        own = [each for each in outcomes if each.mutant.program == name]
        print_row(name, own, bool(options.asan))
    print_row("all", outcomes, bool(options.asan))


if __name__ == "__main__":
    main()
