#include "runtime/refs/System.h"
#include "runtime/platform/Linux.h"
#include "runtime/refs/linux/FastPath.h"
#include "runtime/refs/linux/Places.h"
#include "runtime/stack/TracedStack.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>

namespace deadbyte::refs {

static uint64_t hashOf(const Event &Made, uint64_t Callers) {
  return hashOfEvent(mayGoQuickly(Made.Rule) ? Callers : ~Callers,
                     Made.From.ReturnAddress, Made.Change);
}

static __attribute__((noinline)) OriginId traceOrigin(const Event &Made,
                                                      uint64_t Quick) {
  const TracedStack Stack(Made.From, depthOf(Made), Quick);
  return Stack.number(hashOf(Made, Stack.hash()), KnownOrigins, [&] {
    OriginId Id = internEvent(Made, Stack.depth());
    samplePlace(Id, Made);
    return Id;
  });
}

OriginId originOfEvent(const Event &Made) {
  uint64_t Above = hashOfCallers(Made.From.FramePointer, depthOf(Made));
  uint64_t Quick = Above ? hashOf(Made, Above) : 0;
  OriginId Id = Quick ? KnownOrigins.find(Quick) : 0;
  return Id ? Id : traceOrigin(Made, Quick);
}

bool canRead(uintptr_t Address) {
  return isValidInHeap(Address, 1) &&
         (spanAt(Address) || isReadable(roundDown(Address, 8)));
}

bool isStaticallyCounted(const RefRule &Rule, uintptr_t Key) {
  int Index = findModule(Key);
  if (Index < 0)
    return false;
  const Module &Image = moduleAt(Index);
  const auto *Header = pointerTo<const Elf64_Ehdr>(Image.Begin);
  const auto *Parts =
      pointerTo<const Elf64_Phdr>(Image.Begin + Header->e_phoff);
  for (unsigned I = 0; I < Header->e_phnum; ++I) {
    uintptr_t Offset = Key - Image.LoadBias - Parts[I].p_vaddr;
    if (Parts[I].p_type != PT_LOAD || Offset >= Parts[I].p_filesz)
      continue;
    long File = systemCall(SYS_openat, AT_FDCWD, Image.Path.data(),
                           O_RDONLY | O_CLOEXEC);
    if (failed(File))
      return false;
    uint64_t Bits = 0;
    systemCall(SYS_pread64, File, &Bits, Rule.CountBytes,
               Parts[I].p_offset + Offset);
    systemCall(SYS_close, File);
    return countIn(Rule, Bits) > 0;
  }
  return false;
}

/// The program may close any descriptor, so none is kept.
static long openTraceFile() {
  static char Storage[PATH_MAX];
  if (!Storage[0]) {
    long Size = Settings.TraceFile[0] == '/'
                    ? 0
                    : max(systemCall(SYS_getcwd, Storage, PATH_MAX / 2), 0L);
    if (Size)
      Storage[Size - 1] = '/';
    (Output(Storage + Size, PATH_MAX - Size) << Settings.TraceFile)
        .terminated();
  }
  return systemCall(SYS_openat, AT_FDCWD, Storage,
                    O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
}

void checkTraceFile() {
  if (Settings.TraceFile.empty())
    return;
  long File = openTraceFile();
  if (failed(File)) {
    FixedOutput<512> Error;
    Error << "DEADBYTE_OPTIONS: cannot write to trace_file '"
          << Settings.TraceFile << '\'';
    fatal(Error.text());
  }
  systemCall(SYS_close, File);
}

void writeTrace(Text Line) {
  long File = Settings.TraceFile.empty() ? -1 : openTraceFile();
  if (failed(File)) {
    writeError(Line);
    return;
  }
  writeAll(static_cast<int>(File), Line);
  systemCall(SYS_close, File);
}

} // namespace deadbyte::refs
