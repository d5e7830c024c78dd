// Numbers distinct values for firmware, from 1, in a list that only grows. Each
// is a word and some bytes, and never moves.
#ifndef DEADBYTE_RUNTIME_PLATFORM_INTERNED_H
#define DEADBYTE_RUNTIME_PLATFORM_INTERNED_H

#include "runtime/base/Basics.h"

namespace deadbyte {

class Interned {
public:
  static constexpr unsigned NumberBits = 10;
  static constexpr unsigned MostValues = (1U << NumberBits) - 1;

  /// Call it on the head of a list. Returns 0 if there is no memory, or if the
  /// value would not be among the first Limit.
  unsigned add(uintptr_t Word, const void *Bytes, size_t Size,
               unsigned Limit = MostValues);
  /// Number 0 is the head, with no bytes.
  const Interned &operator[](unsigned Number) const;

  uintptr_t word() const { return Word; }
  size_t size() const { return Size; }
  template <typename T> const T *as() const {
    return reinterpret_cast<const T *>(this + 1);
  }

private:
  Interned *Next = nullptr;
  size_t Size = 0;
  /// Last, so that a record can take it and the bytes in one piece.
  uintptr_t Word = 0;
};

} // namespace deadbyte

#endif
