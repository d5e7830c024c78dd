// What any heap, ours or a program's own, says about one of its blocks, and the
// look-ups that span all heaps.
#ifndef DEADBYTE_RUNTIME_BLOCK_BLOCK_H
#define DEADBYTE_RUNTIME_BLOCK_BLOCK_H

#include "runtime/stack/Stack.h"

namespace deadbyte {

enum BlockFlag : unsigned char {
  /// The program took it out of the leak check.
  IgnoredBlock = 1,
  /// It holds a counted object, so RefObservers hear of its end.
  CountedBlock = 2,
  /// A pool has records inside it, so PoolObservers hear of its end.
  PoolMemory = 4,
  /// A bad write to it has been reported; the damage is not reported again.
  ReportedBlock = 8,
};

/// Firmware saves the code that clears a Block, so read none that was not
/// found.
#ifdef __linux__
#define DEADBYTE_ZERO = {}
#else
#define DEADBYTE_ZERO
#endif

struct Block {
  uintptr_t Address DEADBYTE_ZERO;
  size_t Size DEADBYTE_ZERO;
  uintptr_t Serial DEADBYTE_ZERO;
  Site Allocated DEADBYTE_ZERO;
  Site Freed DEADBYTE_ZERO;
  /// "malloc", "new", "new[]", or the name of a heap rule.
  const char *Heap DEADBYTE_ZERO;
  /// Set when it was not freed by itself: "reset", for example.
  const char *FreedBy DEADBYTE_ZERO;
  unsigned char Flags DEADBYTE_ZERO;
  bool Live DEADBYTE_ZERO;
  bool InPool DEADBYTE_ZERO;
#ifndef __linux__
  /// Where its entry has the flags, for flagBlock.
  unsigned char *StoredFlags;
#endif

  uintptr_t end() const { return Address + Size; }
  bool contains(uintptr_t Byte) const { return Byte - Address < Size; }
};
#undef DEADBYTE_ZERO

struct Access {
  uintptr_t Address;
  size_t Size;
  bool IsWrite;
  /// The library function that makes the access, if one does.
  const char *Function = nullptr;

  const char *verb() const { return IsWrite ? "write" : "read"; }
};

// The layer that has the main heap defines the rest. None of it takes a lock,
// allocates, or touches the memory that it is asked about.

/// The innermost block, live or freed, that starts at or contains Address.
bool findBlock(uintptr_t Address, Block &Found);
/// The same, or else the nearest block when Address is in a pad.
bool findNearestBlock(uintptr_t Address, Block &Found);
/// Owner came from one of those two.
void flagBlock(const Block &Owner, BlockFlag Flag);

/// True for memory that is in no heap, and for any empty range.
bool isValidRange(uintptr_t Address, size_t Size);
/// Reports the access unless its range is valid.
#ifdef __linux__
void checkAccess(const Access &Made, const Caller &From);
#else
/// It takes the Guard.
void checkAccess(const Access &Made, const struct FrameRecord &From);
#endif

} // namespace deadbyte

#endif
