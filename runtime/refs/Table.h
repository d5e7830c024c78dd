// An array that only grows and whose elements never move, so that they can be
// read without a lock. Index 0 is never handed out, and reads as zero bytes.
#ifndef DEADBYTE_RUNTIME_REFS_TABLE_H
#define DEADBYTE_RUNTIME_REFS_TABLE_H

#include "runtime/platform/Platform.h"

namespace deadbyte::refs {

/// Guards additions to every table. Only InternalMemoryLock is taken inside it.
inline constinit Mutex TablesLock;

template <typename T, unsigned Bits> class Table {
public:
  /// One more than the last index.
  uint32_t end() const { return loadAcquire(Last) + 1; }
  T &operator[](uint32_t Index) const {
    return Pages[Index >> PageBits][Index % PageSize];
  }
  /// Needs TablesLock. Returns 0 when the table is full. The element is the
  /// first of Room that lie together.
  uint32_t add(const T &Element, uint32_t Room = 1) {
    uint32_t Index = Last + 1;
    if ((Index % PageSize) + Room > PageSize)
      Index = roundUp(Index, PageSize);
    if (Index >> Bits)
      return 0;
    if (!Pages[Index >> PageBits])
      Pages[Index >> PageBits] = allocateZeroed<T>(PageSize);
    (*this)[Index] = Element;
    storeRelease(Last, Index + Room - 1);
    return Index;
  }

private:
  static constexpr unsigned PageBits = 10;
  static constexpr uint32_t PageSize = 1U << PageBits;

  T *Pages[1U << (Bits - PageBits)] = {};
  uint32_t Last = 0;
};

} // namespace deadbyte::refs

#endif
