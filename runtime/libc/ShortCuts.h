// Copies, fills and comparisons so short that the call to the C library would
// cost more than the work. Each does the whole job, check included, or returns
// false and has changed nothing.
#ifndef DEADBYTE_RUNTIME_LIBC_SHORTCUTS_H
#define DEADBYTE_RUNTIME_LIBC_SHORTCUTS_H

#include "runtime/base/Bytes.h"
#include "runtime/heap/Lookup.h"
#include "runtime/libc/Check.h"

namespace deadbyte::libc {

constexpr size_t LongestShort = 2 * sizeof(Lane);

template <typename Unit> DEADBYTE_INLINE Unit load(const char *From) {
  Unit Value;
  __builtin_memcpy_inline(&Value, From, sizeof(Unit));
  return Value;
}

/// Whether two short ranges can be read if their first bytes can.
DEADBYTE_INLINE bool staysOnPages(const void *Left, const void *Right,
                                  size_t Size) {
  auto Carries = [Size](uintptr_t Begin) { return Begin ^ (Begin + Size); };
  return (Carries(addressOf(Left)) | Carries(addressOf(Right))) < SmallestPage;
}

using Chars = unsigned char __attribute__((vector_size(sizeof(Lane))));

/// The index of the first of LongestShort bytes that Test picks, or else
/// LongestShort. Test takes the offset of a lane.
template <typename Picker> DEADBYTE_INLINE size_t firstWhere(Picker Test) {
  using Bits = bool __attribute__((ext_vector_type(sizeof(Lane))));
  auto BitsAt = [&](size_t At) -> uint64_t {
    return __builtin_bit_cast(uint16_t,
                              __builtin_convertvector(Test(At), Bits));
  };
  return __builtin_ctzll(BitsAt(0) | (BitsAt(sizeof(Lane)) << sizeof(Lane)) |
                         (uint64_t{1} << LongestShort));
}

DEADBYTE_INLINE int differenceAt(const char *Left, const char *Right,
                                 size_t Index) {
  return load<unsigned char>(Left + Index) - load<unsigned char>(Right + Index);
}

DEADBYTE_INLINE bool tryToCompare(int &Result, const char *Left,
                                  const char *Right, size_t Size) {
  if (Size - 1 >= LongestShort || !staysOnPages(Left, Right, LongestShort) ||
      !looksValid(Size, addressOf(Left), addressOf(Right))) [[unlikely]]
    return false;
  // A search branches on the result, and this gives it soonest.
  auto A = load<uint64_t>(Left);
  auto B = load<uint64_t>(Right);
  if (unsigned Bit = __builtin_ctzll((A ^ B) | (uint64_t{1} << 63)) & ~7U;
      Bit < min<size_t>(8 * Size, 56)) {
    Result = static_cast<uint8_t>(A >> Bit) - static_cast<uint8_t>(B >> Bit);
    return true;
  }
  size_t Index = firstWhere([&](size_t At) {
    // A lane that is not needed may lie on a line that is not in the cache.
    At &= Size - 1;
    return load<Chars>(Left + At) != load<Chars>(Right + At);
  });
  Result = differenceAt(Left, Right, min(Index, Size - 1));
  return true;
}

DEADBYTE_INLINE bool tryToCompareStrings(int &Result, const char *Left,
                                         const char *Right,
                                         size_t Limit = SIZE_MAX) {
  if (!Limit || !staysOnPages(Left, Right, LongestShort)) [[unlikely]]
    return false;
  size_t Index = min(Limit - 1, firstWhere([&](size_t At) {
                       auto Some = load<Chars>(Left + At);
                       return Some != load<Chars>(Right + At) | Some == 0;
                     }));
  if (Index == LongestShort ||
      !looksValid(Index + 1, addressOf(Left), addressOf(Right))) [[unlikely]]
    return false;
  Result = differenceAt(Left, Right, Index);
  return true;
}

/// Calls Visit with a zero of some type, and the offsets of units of that type
/// which cover a short range.
template <typename Visitor>
DEADBYTE_INLINE void coverWithUnits(size_t Size, Visitor Visit) {
  if (Size >= sizeof(Lane)) {
    Visit(Chars{}, 0, Size - sizeof(Lane));
  } else if (Size >= 4) {
    size_t Inner = (Size / 2) & 4;
    Visit(uint32_t{}, 0, Inner, Size - 4 - Inner, Size - 4);
  } else {
    Visit(uint8_t{}, 0, Size / 2, Size - 1);
  }
}

DEADBYTE_INLINE bool tryToMove(char *&Result, char *To, const char *From,
                               size_t Size) {
  if (Size - 1 >= LongestShort ||
      !looksValid(Size, addressOf(From), addressOf(To))) [[unlikely]]
    return false;
  coverWithUnits(Size, [&]<typename Unit>(Unit, auto... At) {
    // All are loaded before any is stored, so the ranges may overlap.
    const Unit Units[] = {load<Unit>(From + At)...};
    const Unit *Next = Units;
    (__builtin_memcpy_inline(To + At, Next++, sizeof(Unit)), ...);
  });
  Result = To;
  return true;
}

DEADBYTE_INLINE bool tryToSet(char *&Result, char *To, int Value, size_t Size) {
  if (Size - 1 >= LongestShort || !looksValid(Size, addressOf(To))) [[unlikely]]
    return false;
  const Lane Bytes = laneOf(Value);
  coverWithUnits(Size, [&]<typename Unit>(Unit, auto... At) {
    (__builtin_memcpy_inline(To + At, &Bytes, sizeof(Unit)), ...);
  });
  Result = To;
  return true;
}

} // namespace deadbyte::libc

#endif
