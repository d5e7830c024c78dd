"""Sets up the lit suite. CONTRIBUTING.md lists the substitutions and features.

`--param target=TRIPLE` builds the test programs for that target and runs them
under qemu. Only the tests that start their programs with %run take part.
"""

import os
import platform
import shlex
import subprocess
import sys
from pathlib import Path

import lit.formats

build = Path(config.build_dir)
llvm = Path(config.llvm_tools_dir)
source = Path(__file__).parent
target = lit_config.params.get("target", "")

config.name = f"deadbyte-{target}" if target else "deadbyte"
config.test_format = lit.formats.ShTest()
config.suffixes = [".c", ".cpp", ".ll", ".test"]
config.excludes = ["Inputs", "fuzz"]
config.test_source_root = str(source)
config.test_exec_root = str(build / "test" / target)
if target:
    sys.dont_write_bytecode = True
    sys.path.append(str(source))
    from emulated import EmulatedTest

    config.test_format = EmulatedTest()
    config.excludes.append("unit")

config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), str(llvm), config.environment["PATH"]]
)
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["XDG_CACHE_HOME"] = str(build / "test" / "cache")


def installed_packages():
    listing = subprocess.getoutput(
        "dpkg-query -W -f '${db:Status-Status} ${Package}\\n'"
    )
    rows = (line.split() for line in listing.splitlines())
    return {row[1] for row in rows if row[0] == "installed"}


def listed_packages():
    lists = [*source.glob("**/packages.txt"), source.parent / "utils/packages.txt"]
    lines = (line for file in lists for line in file.read_text().splitlines())
    return {word for line in lines for word in line.partition("#")[0].split()}


# A package that no list names would be absent from a fresh machine.
config.available_features.update(installed_packages() & listed_packages())
config.available_features.add(f"llvm-major-{config.llvm_major}")
config.available_features.add(target.split("-")[0] or platform.machine())
config.available_features.add("qemu" if target else "native")
if subprocess.getstatusoutput("unshare --pid --fork --mount-proc true")[0] == 0:
    config.available_features.add("privileged")
config.available_features.update(
    f"runtime-{args.parent.name}" for args in build.glob("lib/deadbyte/*/link.args")
)

lld = ["--start-no-unused-arguments", "-fuse-ld=lld", "--end-no-unused-arguments"]
cross = [f"--target={target}", *lld] if target else []
emulator = [f"qemu-{target.split('-')[0]}", "-L", f"/usr/{target}"] if target else []
commands = {
    "%deadbyte_cxx": [build / "bin/deadbyte-c++", *cross],
    "%deadbyte_cc": [build / "bin/deadbyte-cc", *cross],
    "%deadbyte": [build / "bin/deadbyte"],
    "%clangxx": [llvm / "clang++", *cross],
    "%clang": [llvm / "clang", *cross],
    "%plugin": [build / "lib/deadbyte/deadbyte.plugin"],
    "%python": ["/usr/bin/python3"],
    "%run": emulator,
    "%cmake": [config.cmake],
    "%build": [build],
    "%root": [source.parent],
}
config.substitutions += [
    (name, shlex.join(map(str, words))) for name, words in commands.items()
]
