// How the main heap's look-ups reach the blocks of a program's own allocators.
// The entries are null until one of those is first used, then all set, with
// IsValidRange last.
#ifndef DEADBYTE_RUNTIME_BLOCK_POOLOBSERVERS_H
#define DEADBYTE_RUNTIME_BLOCK_POOLOBSERVERS_H

#include "runtime/block/Block.h"

namespace deadbyte {

struct PoolObserverTable {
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

} // namespace deadbyte

#endif
