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

struct Block {
  uintptr_t Address = 0;
  size_t Size = 0;
  uintptr_t Serial = 0;
  Site Allocated = 0;
  Site Freed = 0;
  /// "malloc", "new", "new[]", or the name of a heap rule.
  const char *Heap = nullptr;
  /// Set when it was not freed by itself: "reset", for example.
  const char *FreedBy = nullptr;
  unsigned char Flags = 0;
  bool Live = false;
  bool InPool = false;

  uintptr_t end() const { return Address + Size; }
  bool contains(uintptr_t Byte) const { return Byte - Address < Size; }
};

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
