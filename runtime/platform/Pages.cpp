// Mapping calls. Running out of memory or of mappings goes back to the caller.
#include "runtime/platform/Linux.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>

namespace deadbyte {

size_t pageSize() {
  static size_t Known;
  if (!loadRelaxed(Known))
    storeRelaxed(Known, getauxval(AT_PAGESZ));
  return loadRelaxed(Known);
}

static int flagsOf(Protection Access) {
  return Access == Protection::None ? PROT_NONE : PROT_READ | PROT_WRITE;
}

static uintptr_t mapAnonymous(uintptr_t At, size_t Size, Protection Access,
                              int Flags = 0) {
  long Result = systemCall(SYS_mmap, At, Size, flagsOf(Access),
                           MAP_PRIVATE | MAP_ANONYMOUS | Flags, -1, 0);
  return failed(Result) ? 0 : Result;
}

uintptr_t mapPages(size_t Size, Protection Access, size_t Alignment) {
  // The kernel puts a mapping next to the last one. When that is aligned, the
  // two merge and count once against the limit on mappings.
  uintptr_t Begin = mapAnonymous(0, Size, Access);
  if (Begin % Alignment == 0)
    return Begin;
  unmapPages(Begin, Size);
  size_t Slack = Alignment - pageSize();
  Begin = mapAnonymous(0, Size + Slack, Access);
  if (!Begin)
    return 0;
  uintptr_t Aligned = roundUp(Begin, Alignment);
  unmapPages(Begin, Aligned - Begin);
  unmapPages(Aligned + Size, Begin + Slack - Aligned);
  return Aligned;
}

void unmapPages(uintptr_t Begin, size_t Size) {
  // Unmapping splits a mapping, which fails at the limit on their number.
  if (Size && failed(systemCall(SYS_munmap, Begin, Size)))
    systemCall(SYS_madvise, Begin, Size, MADV_DONTNEED);
}

static void announce(Protection Access) {
  if (Access == Protection::None && BeforePagesFault)
    BeforePagesFault();
}

bool protectPages(uintptr_t Begin, size_t Size, Protection Access) {
  announce(Access);
  return !failed(systemCall(SYS_mprotect, Begin, Size, flagsOf(Access)));
}

bool dropPages(uintptr_t Begin, size_t Size, Protection Access) {
  announce(Access);
  return mapAnonymous(Begin, Size, Access, MAP_FIXED);
}

bool reservePagesAt(uintptr_t Begin, size_t Size) {
  uintptr_t Given = mapAnonymous(Begin, Size, Protection::None);
  if (Given && Given != Begin)
    unmapPages(Given, Size);
  return Given == Begin;
}

bool movePages(uintptr_t From, uintptr_t To, size_t Size) {
  auto Move = [&] {
    return !failed(systemCall(SYS_mremap, From, Size, Size,
                              MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP,
                              To));
  };
  // Nobody must see the zeros that the move leaves.
  if (!isSingleThreaded())
    return protectPages(From, Size, Protection::None) && Move();
  // With its pages gone, a range is far cheaper to protect. The kernel moves
  // nothing unless it has the mappings to spare for that.
  SignalsHeld Hold;
  bool Moved = Move();
  protectPages(From, Size, Protection::None);
  return Moved;
}

/// The nanoseconds that a huge page's worth of memory has lately taken to get,
/// in small pages and in a huge one. The first starts as a usual figure.
static int64_t CommitCosts[2] = {1'000'000, 0};

/// A huge page is usually far cheaper. But a virtual machine may hand its free
/// ones back to its host, and then each takes milliseconds to get again.
static bool hugePagesPay() {
  return loadRelaxed(CommitCosts[true]) < 2 * loadRelaxed(CommitCosts[false]);
}

static int64_t threadNanoseconds() {
  timespec Now = {};
  systemCall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &Now);
  return (Now.tv_sec * 1'000'000'000) + Now.tv_nsec;
}

void preferHugePages(uintptr_t Begin, size_t Size) {
  if (hugePagesPay())
    systemCall(SYS_madvise, Begin, Size, MADV_HUGEPAGE);
}

void populatePages(uintptr_t Begin, size_t Size) {
  systemCall(SYS_madvise, Begin, Size, MADV_POPULATE_WRITE);
}

bool populateHugePage(uintptr_t Begin, bool AtAnyPrice) {
  // The price changes, so now and then it is asked again.
  static unsigned Calls;
  bool Huge = AtAnyPrice || hugePagesPay() || fetchAdd(Calls, 1) % 16 == 15;
  systemCall(SYS_madvise, Begin, HugePageSize,
             Huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  int64_t Start = threadNanoseconds();
  populatePages(Begin, HugePageSize);
  storeRelaxed(CommitCosts[Huge],
               (loadRelaxed(CommitCosts[Huge]) + threadNanoseconds() - Start) /
                   2);
  return Huge;
}

bool isResident(uintptr_t Address) {
  unsigned char State = 0;
  systemCall(SYS_mincore, roundDown(Address, pageSize()), 1, &State);
  return State & 1;
}

bool isReadable(uintptr_t Address) {
  // The kernel reads the new mask before it rejects the way to apply it.
  return Address &&
         systemCall(SYS_rt_sigprocmask, -1, Address, 0, 8) != -EFAULT;
}

void GrowingOutput::grow(Output &Self) {
  uintptr_t Old = addressOf(Self.text().data());
  size_t OldSize = Self.capacity();
  size_t Size = max(4 * OldSize, 64 * KiB);
  if (uintptr_t Memory = mapPages(Size)) {
    Self.moveTo(pointerTo<char>(Memory), Size);
    unmapPages(Old, OldSize);
  }
}

GrowingOutput::~GrowingOutput() {
  unmapPages(addressOf(text().data()), capacity());
}

} // namespace deadbyte
