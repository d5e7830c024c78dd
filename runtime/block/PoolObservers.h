// How the main heap's look-ups reach the blocks of a program's own allocators.
// The entries are null until one of those is first used, then all set, with
// IsValidRange last.
#ifndef DEADBYTE_RUNTIME_BLOCK_POOLOBSERVERS_H
#define DEADBYTE_RUNTIME_BLOCK_POOLOBSERVERS_H

#include "abi/Abi.h"
#include "runtime/block/Block.h"

extern "C" constinit unsigned char __deadbyte_filter[deadbyte::FilterSize];

namespace deadbyte {

/// What it takes to judge a range, beside the main heap's metadata.
enum class PoolNeed : unsigned char {
  /// No pool has a block outside the main heap.
  Nothing,
  /// Every bad range holds poison.
  Poison,
  /// Or else it is in the address filter.
  Filter,
  /// Some block has no pad.
  Records,
};

struct PoolObserverTable {
  /// It only ever rises.
  unsigned char Need;
  /// False if the range touches a pad or a freed block of some pool.
  bool (*IsValidRange)(uintptr_t Address, size_t Size);
  /// Finds the pool block against which an access is at fault, if there is one.
  bool (*Blame)(const Access &Made, const Caller &From, Block &Found);
  /// Finds the innermost pool block that starts at or contains Address.
  bool (*Find)(uintptr_t Address, Block &Found);
  /// Finds a freed block whose memory its pool has since unmapped.
  bool (*FindUnmapped)(uintptr_t Address, Block &Found);
  /// Says which allocator a block that the main heap served belongs to.
  void (*Name)(Block &Served);
  /// The functions of a heap that a report should not blame.
  Text (*WrappersOf)(const char *Heap);
  void (*Flag)(const Block &Owner, BlockFlag Flag);
  /// A block with the flag PoolMemory is being freed. Its bytes are intact.
  void (*MemoryFreed)(const Block &Dying);
  /// Memory from outside the main heap is about to go back to where it came
  /// from, such as the host's own malloc.
  void (*MemoryGone)(uintptr_t Begin, size_t Size);
  /// Checks the pads and poison of all pool blocks.
  void (*Verify)(const struct Occasion &When);
};

inline constinit PoolObserverTable PoolObservers{};

DEADBYTE_INLINE PoolNeed poolNeed() {
  return static_cast<PoolNeed>(loadRelaxed(PoolObservers.Need));
}
DEADBYTE_INLINE void raisePoolNeed(PoolNeed Least) {
  if (poolNeed() < Least) [[unlikely]]
    __atomic_fetch_max(&PoolObservers.Need, static_cast<unsigned char>(Least),
                       __ATOMIC_RELEASE);
}

/// Whether the filter may have a granule of a range, which is not empty.
DEADBYTE_INLINE bool mayBeInFilter(uintptr_t Address, size_t Size) {
  size_t First = (Address >> FilterShift) % FilterSize;
  size_t Count =
      ((Address + Size - 1) >> FilterShift) - (Address >> FilterShift);
  uint64_t Marks = 0;
  if (Count >= sizeof(Marks) || First > FilterSize - sizeof(Marks))
    return true;
  __builtin_memcpy_inline(&Marks, &__deadbyte_filter[First], sizeof(Marks));
  return Marks << (8 * (sizeof(Marks) - 1 - Count));
}

} // namespace deadbyte

#endif
