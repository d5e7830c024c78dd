// Where an inline check goes when it has seen a byte that looks like poison.
// Only metadata decides. These functions keep all registers, so that the hot
// path around a call to one spills nothing.
#include "runtime/base/Bytes.h"
#include "runtime/base/Processor.h"
#include "runtime/heap/Lookup.h"

using namespace deadbyte;

#define DEADBYTE_KEEPS_REGISTERS __attribute__((preserve_all))

/// The convention saves 128 bits of each vector register. Our own code leaves
/// the rest alone, but libc may run while a report is made.
static DEADBYTE_COLD void report(const Access &Made, const Caller &From) {
#ifdef __x86_64__
  if (CPU_FEATURE_PRESENT(OSXSAVE)) {
    constexpr unsigned SseAndAvx = 6;
    alignas(64) unsigned char Saved[KiB];
    fillBytes(addressOf(Saved), sizeof(Saved), 0);
    asm volatile("xsave %0" : "+m"(Saved) : "a"(SseAndAvx), "d"(0));
    checkAccess(Made, From);
    asm volatile("xrstor %0" : : "m"(Saved), "a"(SseAndAvx), "d"(0) : "memory");
    return;
  }
#endif
  checkAccess(Made, From);
}

/// Frame is that of the entry point.
static DEADBYTE_KEEPS_REGISTERS __attribute__((noinline)) void
checkSlowly(uintptr_t Address, size_t Size, bool IsWrite,
            const uintptr_t *Frame, uintptr_t StackPointer) {
  if (!isValidRange(Address, Size))
    report({Address, Size, IsWrite}, {Frame[1], Frame[0], StackPointer, false});
}

static DEADBYTE_KEEPS_REGISTERS __attribute__((noinline)) bool
isValidSlowly(uintptr_t Address, size_t Size) {
  return isValidRange(Address, Size);
}

#define DEADBYTE_CHECK(Name, IsWrite, Size, ...)                               \
  DEADBYTE_EXPORT DEADBYTE_KEEPS_REGISTERS                                     \
      __attribute__((disable_tail_calls)) void                                 \
      __deadbyte_##Name(uintptr_t Address __VA_OPT__(, ) __VA_ARGS__) {        \
    Address = untagged(Address);                                               \
    if (!isPlainlyValid(spanAt(Address), Address, Size)) [[unlikely]]          \
      checkSlowly(Address, Size, IsWrite,                                      \
                  static_cast<uintptr_t *>(__builtin_frame_address(0)),        \
                  DEADBYTE_STACK_ON_ENTRY);                                    \
  }
#include "abi/AccessChecks.def"

/// How many bytes from an address outside the heap are outside it too. It stops
/// counting once they are Enough.
static DEADBYTE_INLINE size_t bytesOutsideHeap(uintptr_t Address,
                                               size_t Enough) {
  uintptr_t End = SpanMap.nextAfter(Address);
  while (End - Address < Enough && !spanAt(End))
    End = SpanMap.nextAfter(End);
  return End - Address;
}

namespace {
struct Extent {
  uintptr_t Begin;
  size_t Size;
};
} // namespace

/// Valid addresses around this one: its whole block, if that is quick to tell,
/// or else none.
DEADBYTE_EXPORT DEADBYTE_KEEPS_REGISTERS Extent
__deadbyte_extent(uintptr_t Pointer) {
  const uintptr_t Address = untagged(Pointer);
  Extent Found{};
  if (Span *Owner = spanAt(Address)) [[likely]] {
    if (Slot Where = slotIn(*Owner, Address))
      if (Status Now = Where.meta().load();
          Now.State == LiveSlot && !(Now.Flags & PoolMemory))
        Found = {Where.blockBegin(Now), Where.blockSize(Now)};
  } else if (poolNeed() == PoolNeed::Nothing) {
    const uintptr_t Begin = roundDown(Address, Granule);
    Found = {Begin, bytesOutsideHeap(Begin, 32 * Granule)};
  }
  return {Found.Begin + (Pointer - Address), Found.Size};
}

/// Lets a loop run unchecked if all that it can touch is valid. Never reports.
DEADBYTE_EXPORT DEADBYTE_KEEPS_REGISTERS bool
__deadbyte_is_valid(uintptr_t Address, size_t Size) {
  Address = untagged(Address);
  Span *Owner = spanAt(Address);
  // A loop that runs wild can cross the heap with neither end in it.
  if (!Owner && bytesOutsideHeap(Address, min(Size, 256 * Granule)) < Size)
    return false;
  if (isPlainlyValid(Owner, Address, Size)) [[likely]]
    return true;
  return poolNeed() != PoolNeed::Nothing && isValidSlowly(Address, Size);
}
