"""Builds a benchmark program in each of the ways that are compared."""

import re
import resource
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

ASAN = ["-fsanitize=address", "-fno-omit-frame-pointer"]
HEAP_ONLY = ["-mllvm", "-asan-stack=0", "-mllvm", "-asan-globals=0"]


@dataclass(frozen=True)
class Variant:
    flags: list[str]
    is_deadbyte: bool = False
    # A command that the program runs under.
    runner: tuple[str, ...] = ()


VARIANTS = {
    "plain": Variant([]),
    "asan": Variant(ASAN),
    "asan-heap": Variant([*ASAN, *HEAP_ONLY]),
    "valgrind": Variant(
        [], runner=("valgrind", "--leak-check=full", "--log-file=/dev/null")
    ),
    "deadbyte": Variant([], is_deadbyte=True),
    "deadbyte-heap": Variant(["-fplugin-arg-deadbyte-checks=heap"], True),
}


@dataclass(frozen=True)
class Built:
    command: list[str]
    compile_seconds: float


@dataclass(frozen=True)
class Program:
    """A source file. Comments in it say FLAGS:, RULES: and HELD-OUT."""

    source: Path

    def directive(self, name: str) -> list[str]:
        lines = re.findall(rf"^// {name}: (.*)$", self.source.read_text(), re.M)
        return shlex.split(" ".join(lines))

    @property
    def is_held_out(self) -> bool:
        return "// HELD-OUT" in self.source.read_text()


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Builder:
    def __init__(self, build: Path) -> None:
        self.build = build.resolve()
        self.folder = self.build / "bench"
        self.folder.mkdir(exist_ok=True)
        cache = (build / "CMakeCache.txt").read_text()
        llvm = Path(re.findall(r"^LLVM_DIR:\w+=(.*)$", cache, re.M)[0])
        self.llvm_bin = llvm.resolve().parents[2] / "bin"

    def command(self, program: Program, variant: Variant) -> list[str]:
        is_c = program.source.suffix == ".c"
        flags = [*variant.flags, *([] if is_c else ["-std=c++20"])]
        if variant.is_deadbyte:
            compiler = self.build / "bin" / ("deadbyte-cc" if is_c else "deadbyte-c++")
            flags += [
                f"-fplugin-arg-deadbyte-rules={rules}"
                for rules in program.directive("RULES")
            ]
        else:
            compiler = self.llvm_bin / ("clang" if is_c else "clang++")
        # Valgrind reads no later version of DWARF.
        common = ["-O2", "-gdwarf-4", "-gline-tables-only", "-fuse-ld=lld"]
        source = [str(program.source), *program.directive("FLAGS")]
        return [str(compiler), *common, *flags, *source]

    def text_bytes(self, binary: str) -> int:
        sizes = subprocess.check_output(
            [self.llvm_bin / "llvm-size", "-A", binary], text=True
        )
        return int(re.findall(r"^\.text +(\d+)", sizes, re.M)[0])

    def code_bytes(self, program: Program, name: str) -> int:
        """Leaves out what an empty program has too, such as ASan's runtime."""
        empty = Program(
            self.folder / f"empty_{program.source.suffix[1:]}{program.source.suffix}"
        )
        if not empty.source.exists():
            empty.source.write_text("int main(void) { return 0; }\n")
        full, bare = (
            self.text_bytes(self.make(each, name).command[0])
            for each in (program, empty)
        )
        return full - bare

    def make(self, program: Program, name: str) -> Built:
        """Reuses a binary unless its source or the plugin is newer."""
        variant = VARIANTS[name]
        binary = self.folder / f"{program.source.stem}-{name}"
        if variant.runner:
            plain = self.make(program, "plain")
            return Built([*variant.runner, *plain.command], 0)
        seconds = binary.with_suffix(".seconds")
        inputs = [program.source]
        if variant.is_deadbyte:
            inputs += (self.build / "lib/deadbyte").glob("deadbyte*.so")
            inputs += (self.build / "share/deadbyte/presets").glob("*")
        newest = max(each.stat().st_mtime for each in inputs)
        if not seconds.exists() or seconds.stat().st_mtime < newest:
            before = child_seconds()
            subprocess.run(
                [*self.command(program, variant), "-o", binary],
                cwd=program.source.parent,
                check=True,
            )
            seconds.write_text(str(child_seconds() - before))
        return Built([str(binary)], float(seconds.read_text()))
