"""Runs every linter: lint.py BUILD_DIR [FILE or FOLDER...]."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import layers

ROOT = Path(__file__).resolve().parent.parent
PRODUCT = ("common", "include", "plugin", "runtime", "tools")
# The examples, and the other programs under test/, are wrong on purpose.
TIDY = (*PRODUCT, "bench", "test/unit", "test/fuzz")
FORMATTED = (*TIDY, "examples")
CXX_SUFFIXES = (".c", ".cpp", ".h", ".def")


def files_under(paths: Iterable[Path]) -> list[Path]:
    """Lists files relative to the root."""
    found = (file for path in paths for file in [path, *sorted(path.rglob("*"))])
    return [file.relative_to(ROOT) for file in found if file.is_file()]


def within(files: list[Path], folders: Iterable[str]) -> list[Path]:
    return [file for file in files if any(map(file.is_relative_to, folders))]


def run(command: list[str], files: list[Path], last: Iterable[str] = ()) -> bool:
    """Runs a linter, and shows its output only when it objects."""
    if not files:
        return True
    done = subprocess.run(
        [*command, *files, *last], cwd=ROOT, capture_output=True, text=True, check=False
    )
    if done.returncode:
        print(done.stdout + done.stderr, end="", flush=True)
    return done.returncode == 0


def check_layers(files: list[Path]) -> bool:
    found = [line for file in files for line in layers.violations(ROOT, file)]
    for line in found:
        print(line)
    return not found


def tidy_one(build: Path, file: Path) -> bool:
    command = ["clang-tidy-22", "--quiet"]
    if not file.is_relative_to("bench"):
        return run([*command, f"-p={build}"], [file])
    # The build does not know these programs. Each names its own flags.
    own = " ".join(re.findall(r"^// FLAGS: (.*)", (ROOT / file).read_text(), re.M))
    flags = [flag for flag in own.split() if flag.startswith(("-D", "-i", "-f"))]
    flags += ["-Iinclude", *(["-std=c++20"] if file.suffix == ".cpp" else [])]
    return run(command, [file], ["--", *flags])


def tidy(build: Path, files: list[Path]) -> bool:
    ninja = ["ninja", "-C", str(build)]
    targets = subprocess.check_output([*ninja, "-t", "targets", "all"], text=True)
    precompiled = re.findall(r"^[^:]+\.pch(?=:)", targets, re.MULTILINE)
    if not run(ninja, list(map(Path, precompiled))):
        return False
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(lambda file: tidy_one(build, file), files)))


def is_shell(file: Path) -> bool:
    with (ROOT / file).open("rb") as stream:
        first = stream.readline()
    return first.startswith(b"#!") and first.rstrip().endswith(b"sh")


def lint(build: Path, paths: list[Path]) -> dict[str, bool]:
    """Says which linters passed. No paths means the whole tree."""
    top = [*FORMATTED, "test", "share", "utils", "cmake", ".ci", "dev"]
    files = sorted(set(files_under(paths or [ROOT / name for name in top])))
    cxx = [file for file in files if file.suffix in CXX_SUFFIXES]
    units = [file for file in cxx if file.suffix in (".c", ".cpp")]
    python = [file for file in files if file.suffix == ".py"]
    mypy = ["mypy", "--strict", "--ignore-missing-imports"]
    # gdb's module has no type stubs, and the gdb script derives from it.
    mypy += ["--allow-subclassing-any", f"--cache-dir={build}/mypy"]

    passed = {
        "clang-format": run(
            ["clang-format-22", "--dry-run", "--Werror"], within(cxx, FORMATTED)
        ),
        "layers": check_layers(within(cxx, PRODUCT)),
        "shellcheck": run(["shellcheck"], list(filter(is_shell, files))),
        "mypy": run(mypy, [f for f in python if not f.is_relative_to("test")]),
    }
    if shutil.which("ruff"):
        passed["ruff"] = run(["ruff", "check", "--no-cache"], python)
    elif os.environ.get("CI") == "true":
        print("ruff is not installed, and CI may not skip it")
        passed["ruff"] = False
    else:
        print("ruff was SKIPPED: neither it nor micromamba is installed")
    # clang-tidy reads only the precompiled headers of its own version.
    if 'llvm_major = "22"' in (build / "test/lit.site.cfg.py").read_text():
        passed["clang-tidy"] = tidy(build, within(units, TIDY))
    else:
        print("clang-tidy runs only on a build for LLVM 22")
    for name, clean in passed.items():
        print(f"{name}: {'clean' if clean else 'FAILED'}", flush=True)
    return passed


def main() -> int:
    paths = [Path(name).resolve() for name in sys.argv[2:]]
    for path in paths:
        if not path.exists() or not path.is_relative_to(ROOT):
            sys.exit(f"lint: {path} is not a file or folder of this checkout")
    return 0 if all(lint(Path(sys.argv[1]), paths).values()) else 1


if __name__ == "__main__":
    sys.exit(main())
