"""deadbyte's commands for gdb. `deadbyte gdb` loads this file, as does `source`.

Nothing here knows how the heap is laid out. The program's own runtime answers,
running in a replica: a process that copies in the pages it touches. So a core
dump can be asked too, and a stopped program is left exactly as it was.
"""

import json
import mmap
import os
import platform
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import gdb

PREFIX = Path(__file__).resolve().parents[2]
TOOL = PREFIX / "bin/deadbyte"
REPLICA = PREFIX / "lib/deadbyte/deadbyte-replica"
LOCK_HELD = 3
WORD = 8
# For this machine: gdb's name for it, and for its thread pointer.
ARCHITECTURE, THREAD_POINTER = {
    "x86_64": ("i386:x86-64", "fs_base"),
    "aarch64": ("aarch64", "tpidr"),
}[platform.machine()]
SYSTEM_SOURCES = ("/usr/include/", "/usr/lib/", "/usr/local/include/")


def address_in(expression: str) -> int:
    """A pointer or a number stands for itself; anything else for its address."""
    if not expression.strip():
        raise gdb.GdbError("give an expression for the pointer")
    value = gdb.parse_and_eval(expression)
    if value.type.strip_typedefs().code not in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_INT):
        value = value.address
    if value is None:
        raise gdb.GdbError(f"{expression} is not a pointer and has no address")
    if value.is_optimized_out:
        raise gdb.GdbError(f"{expression} has been optimized out")
    return int(value) % 2**64


def function_address(name: str) -> int:
    try:
        return int(gdb.parse_and_eval(f"(unsigned long)&{name}"))
    except gdb.error:
        raise gdb.GdbError(
            f"no symbol {name}: the program is not checked by deadbyte, "
            "or was linked statically and stripped"
        ) from None


def read_what_exists(address: int, size: int) -> bytes | None:
    """Of a file that a core dump maps, gdb may know only the sections."""
    try:
        return bytes(gdb.selected_inferior().read_memory(address, size))
    except gdb.MemoryError:
        if size == WORD:
            return None
    half = size // 2
    parts = [read_what_exists(address + offset, half) for offset in (0, half)]
    return b"".join(part or bytes(half) for part in parts) if any(parts) else None


def serve_pages(replica: "subprocess.Popen[bytes]", request: bytes) -> None:
    assert replica.stdin and replica.stdout
    answer: bytes | None = request
    while answer:
        replica.stdin.write(answer)
        replica.stdin.flush()
        wanted = replica.stdout.read(WORD)
        if not wanted:
            return
        page = int.from_bytes(wanted, sys.byteorder)
        answer = read_what_exists(page, mmap.PAGESIZE)
    raise gdb.GdbError(f"the answer needs memory that gdb cannot read, at {page:#x}")


def ask_runtime(function: str, address: int) -> bytes:
    """The records that a call of deadbyte.h would send."""
    if gdb.selected_thread() is None:
        raise gdb.GdbError("there is no running program and no core dump")
    frame = gdb.newest_frame()
    if frame.architecture().name() != ARCHITECTURE:
        raise gdb.GdbError(f"for another processor, use: call (void){function}(P)")
    request = struct.pack(
        "5Q",
        mmap.PAGESIZE,
        int(frame.read_register(THREAD_POINTER)),
        function_address("__deadbyte_inspect"),
        function_address(function),
        address,
    )
    with tempfile.TemporaryFile() as records:
        with subprocess.Popen(
            [REPLICA],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=records,
        ) as replica:
            try:
                serve_pages(replica, request)
            except BaseException:
                replica.kill()
                raise
        if replica.returncode == LOCK_HELD:
            raise gdb.GdbError("a thread has stopped while changing these records")
        if replica.returncode:
            raise gdb.GdbError("the runtime's records could not be read")
        records.seek(0)
        return records.read()


def show(records: bytes) -> None:
    """The files that gdb has found may have moved since the program ran."""
    files = [each.filename for each in gdb.objfiles() if each.filename]
    symbols = [f"--symbols={name}" for name in files if os.path.isfile(name)]
    done = subprocess.run(
        [str(TOOL), "report", *symbols],
        input=records,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    gdb.write(done.stdout.decode(errors="replace"))


def watch_count(address: int) -> None:
    record = json.loads(ask_runtime("deadbyte_print_history", address))
    counted = record.get("refs", {})
    if not counted.get("count_address"):
        raise gdb.GdbError(f"{address:#x} is not an object whose count is known")
    types = {1: "signed char", 2: "short", 4: "int", 8: "long"}
    place = f"*({types[counted['count_size']]} *){counted['count_address']:#x}"
    gdb.execute(f"watch {place}")


class Subcommand(gdb.Command):
    """A command that takes one pointer."""

    def __init__(self, name: str) -> None:
        super().__init__(f"deadbyte {name}", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        self.dont_repeat()
        try:
            self.run(address_in(argument))
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None

    def run(self, address: int) -> None:
        raise NotImplementedError


class Deadbyte(gdb.Command):
    """Ask deadbyte about the heap of the program or the core dump."""

    def __init__(self) -> None:
        super().__init__("deadbyte", gdb.COMMAND_DATA, prefix=True)


class Describe(Subcommand):
    """Say what a pointer points into, and who allocated and freed it.
    Usage: deadbyte describe POINTER"""

    def run(self, address: int) -> None:
        show(ask_runtime("deadbyte_describe", address))


class History(Subcommand):
    """Print who retained and released a counted object.
    Usage: deadbyte history POINTER"""

    def run(self, address: int) -> None:
        show(ask_runtime("deadbyte_print_history", address))


class Watch(Subcommand):
    """Stop whenever an object's reference count changes.
    Usage: deadbyte watch POINTER"""

    def run(self, address: int) -> None:
        watch_count(address)


def is_runtime(frame: gdb.Frame) -> bool:
    return (frame.name() or "").startswith(("deadbyte::", "__deadbyte"))


def is_users(frame: gdb.Frame) -> bool:
    """System libraries have lines too, once their debug packages are there."""
    source = frame.find_sal().symtab
    return (
        source is not None
        and not is_runtime(frame)
        and not os.path.normpath(source.fullname()).startswith(SYSTEM_SOURCES)
        and not (gdb.solib_name(frame.pc()) or "").startswith(("/lib", "/usr/lib"))
    )


def select_faulty_line(event: gdb.StopEvent) -> None:
    """The runtime stops inside itself. The user wants their own line."""
    frame = gdb.newest_frame()
    stopped_itself = (frame.name() or "").startswith("deadbyte::stopInDebugger")
    if isinstance(event, gdb.BreakpointEvent) or not stopped_itself:
        return
    while frame and not is_users(frame):
        frame = frame.older()
    if frame:
        gdb.execute(f"frame {frame.level()}")


def spare_the_runtime(breakpoint_: gdb.Breakpoint) -> None:
    """gdb takes `break release` to mean deadbyte::release too."""
    if breakpoint_.type != gdb.BP_BREAKPOINT or not breakpoint_.location:
        return
    if "deadbyte" in breakpoint_.location or breakpoint_.location.startswith("*"):
        return
    for place in breakpoint_.locations:
        symbol = gdb.execute(f"info symbol {place.address}", to_string=True)
        if place.enabled and symbol.startswith("deadbyte::"):
            place.enabled = False


Deadbyte()
Describe("describe")
History("history")
Watch("watch")
gdb.events.stop.connect(select_faulty_line)
gdb.events.breakpoint_created.connect(spare_the_runtime)
gdb.events.breakpoint_modified.connect(spare_the_runtime)
