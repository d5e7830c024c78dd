// Reads memory that the program may have left untouched, protected or cut off.
#ifndef DEADBYTE_RUNTIME_LEAK_MEMORY_H
#define DEADBYTE_RUNTIME_LEAK_MEMORY_H

#include "runtime/platform/Containers.h"

namespace deadbyte::leak {

constexpr size_t WordBytes = sizeof(uintptr_t);

struct Range {
  uintptr_t Begin = 0;
  uintptr_t End = 0;

  size_t size() const { return End - Begin; }
  bool empty() const { return End <= Begin; }
  bool contains(uintptr_t Address) const { return Address - Begin < size(); }
};

template <typename T> Range rangeOf(const T &Object) {
  return {addressOf(&Object), addressOf(&Object) + sizeof(T)};
}

inline uintptr_t wordAt(uintptr_t Address) {
  uintptr_t Value = 0;
  __builtin_memcpy_inline(&Value, pointerTo(Address), WordBytes);
  return Value;
}

/// Bytes that can be read at their address plus Shift, which is 0 unless they
/// are a copy of a protected page.
struct Piece : Range {
  uintptr_t Shift = 0;
};

/// Opens a file even if the program has used up its share of descriptors.
class SpareDescriptors {
public:
  SpareDescriptors();
  ~SpareDescriptors();
  SpareDescriptors(const SpareDescriptors &) = delete;
  SpareDescriptors &operator=(const SpareDescriptors &) = delete;

private:
  uint64_t Limits[2] = {};
};

/// What it learns holds only while the other threads are stopped.
class MemoryReader {
public:
  MemoryReader() = default;
  ~MemoryReader();
  MemoryReader(const MemoryReader &) = delete;
  MemoryReader &operator=(const MemoryReader &) = delete;

  /// Calls Visit with the part of Whole in each page that may hold anything,
  /// until it returns false. Visit must not call this again.
  void forEachPiece(Range Whole, FunctionRef<bool(const Piece &)> Visit);

private:
  bool visitPage(uintptr_t Page, Range Whole, bool Resident,
                 FunctionRef<bool(const Piece &)> Visit);
  bool copyProtected(uintptr_t Page);
  bool mayBeSwapped();

  enum class Answer : unsigned char { Unasked, Yes, No };
  Answer Swapped = Answer::Unasked;
  uintptr_t LastReadable = 0;
  long MemoryFile = 0;
  bool TriedMemoryFile = false;
  unsigned char *Copy = nullptr;
};

/// A line of /proc/self/maps.
struct Mapping : Range {
  bool Readable = false;
  bool Anonymous = false;
  /// Whether the program could have stored a pointer in it.
  bool MayHoldPointers = false;
};

/// In the order of their addresses; none if they cannot be listed.
void listMappings(Vector<Mapping> &Into);

} // namespace deadbyte::leak

#endif
