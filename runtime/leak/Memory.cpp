#include "runtime/leak/Memory.h"
#include "runtime/base/Bytes.h"
#include "runtime/platform/Linux.h"
#include "runtime/platform/Proc.h"

#include <fcntl.h>
#include <sys/resource.h>

namespace deadbyte::leak {

SpareDescriptors::SpareDescriptors() {
  systemCall(SYS_prlimit64, 0, RLIMIT_NOFILE, 0, Limits);
  const uint64_t Raised[] = {Limits[1], Limits[1]};
  if (Limits[0] != Limits[1])
    systemCall(SYS_prlimit64, 0, RLIMIT_NOFILE, Raised, 0);
}

SpareDescriptors::~SpareDescriptors() {
  if (Limits[0] != Limits[1])
    systemCall(SYS_prlimit64, 0, RLIMIT_NOFILE, Limits, 0);
}

MemoryReader::~MemoryReader() {
  if (TriedMemoryFile && !failed(MemoryFile))
    systemCall(SYS_close, MemoryFile);
  freeZeroed(Copy, pageSize());
}

bool MemoryReader::mayBeSwapped() {
  if (Swapped == Answer::Unasked)
    Swapped = statusNumber("/proc/thread-self/status", "VmSwap") ? Answer::Yes
                                                                 : Answer::No;
  return Swapped == Answer::Yes;
}

/// A process may read its own pages through this file, whatever protects them.
bool MemoryReader::copyProtected(uintptr_t Page) {
  if (!TriedMemoryFile) {
    TriedMemoryFile = true;
    MemoryFile = systemCall(SYS_openat, AT_FDCWD, "/proc/thread-self/mem",
                            O_RDONLY | O_CLOEXEC);
    Copy = allocateZeroed<unsigned char>(pageSize());
  }
  return !failed(MemoryFile) &&
         systemCall(SYS_pread64, MemoryFile, Copy, pageSize(), Page) ==
             static_cast<long>(pageSize());
}

bool MemoryReader::visitPage(uintptr_t Page, Range Whole, bool Resident,
                             FunctionRef<bool(const Piece &)> Visit) {
  Piece Part{{max(Page, Whole.Begin), min(Page + pageSize(), Whole.End)}};
  if (Page && (Page == LastReadable || isReadable(Page)))
    LastReadable = Page;
  else if (Resident && copyProtected(Page))
    Part.Shift = addressOf(Copy) - Page;
  else
    return true;
  return Visit(Part);
}

void MemoryReader::forEachPiece(Range Whole,
                                FunctionRef<bool(const Piece &)> Visit) {
  constexpr size_t FewPages = 8;
  constexpr size_t ManyPages = 16 * KiB;
  const size_t Page = pageSize();
  unsigned char Resident[ManyPages];
  uintptr_t At = roundDown(Whole.Begin, Page);
  for (size_t Count = 0; At < Whole.End && !Whole.empty(); At += Count * Page) {
    Count = min((Whole.End - At + Page - 1) / Page, ManyPages);
    // Reading an untouched page would cost a fault, and find nothing.
    const bool Known = Count > FewPages &&
                       !systemCall(SYS_mincore, At, Count * Page, Resident);
    if (!Known)
      fillBytes(addressOf(Resident), Count, Count <= FewPages);
    const bool Exact = Known && !mayBeSwapped();
    if (Count > FewPages && !Exact && !isReadable(At) &&
        !isReadable(At + ((Count - 1) * Page)) && Count == ManyPages)
      continue;
    const uintptr_t First = addressOf(Resident);
    for (size_t I = 0; I < Count; ++I) {
      if (Exact &&
          (I = findOtherByte(First + I, First + Count, 0) - First) == Count)
        break;
      if (!visitPage(At + (I * Page), Whole, Resident[I], Visit))
        return;
    }
  }
}

namespace {
struct MapsLine : Mapping {
  MapsLine() = default;
  explicit MapsLine(Text Line);

  bool Writable = false;
  bool Executable = false;
  uint64_t File = 0;
};
} // namespace

MapsLine::MapsLine(Text Line) {
  Begin = hexNumber(Line.takeUntil('-'));
  End = hexNumber(Line.takeUntil(' '));
  const Text Rights = Line.takeUntil(' ');
  Readable = Rights.contains("r");
  Writable = Rights.contains("w");
  Executable = Rights.contains("x");
  Line.takeUntil(' ');
  Line.takeUntil(' ');
  Line.takeUntil(' ').toNumber(File);
  const Text Name = skipBlanks(Line);
  const bool IsPlain =
      Name.startsWith("/dev/zero") || Name.startsWith("/dev/shm/") ||
      Name.startsWith("/dev/hugepages/") || Name == "anon_inode:[io_uring]";
  // Reading a device's memory can have effects.
  const bool IsSpecial =
      Name.startsWith("[v") || Name.startsWith("/sys/") ||
      ((Name.startsWith("anon_inode:") || Name.startsWith("/dev/")) &&
       !IsPlain);
  Anonymous = !File && !IsSpecial;
  MayHoldPointers = !IsSpecial && (Anonymous || Writable || IsPlain);
}

/// A file's pages that were written and then protected come next to its data:
/// the relocated constants before, and what the program protects on either
/// side.
static bool isProtectedData(const MapsLine &Part, const MapsLine &Other) {
  return Part.File == Other.File && !Part.Executable && Other.Writable &&
         Other.MayHoldPointers && (Part.Readable || Part.Begin == Other.End);
}

void listMappings(Vector<Mapping> &Into) {
  MapsLine LastOfFile;
  size_t LastPlace = 0;
  auto Read = [&](Text Line) {
    MapsLine Next(Line);
    if (Next.File) {
      if (isProtectedData(LastOfFile, Next))
        Into[LastPlace].MayHoldPointers = true;
      Next.MayHoldPointers |= isProtectedData(Next, LastOfFile);
      // The loader leaves the gaps between segments mapped, without access.
      if (Next.Readable) {
        LastOfFile = Next;
        LastPlace = Into.size();
      }
    }
    Into.push(Next);
    return true;
  };
  // An emulator translates only the first, which is empty once the main thread
  // has ended.
  forEachLine("/proc/self/maps", Read);
  if (Into.empty())
    forEachLine("/proc/thread-self/maps", Read);
}

} // namespace deadbyte::leak
