// base/Bytes.h again, inline for the sizes that most blocks have.
#ifndef DEADBYTE_RUNTIME_POOL_LANES_H
#define DEADBYTE_RUNTIME_POOL_LANES_H

#include "runtime/base/Bytes.h"

#ifdef __linux__
#define DEADBYTE_CALL_APART [[clang::noinline]]
#else
#define DEADBYTE_CALL_APART
#endif

namespace deadbyte::pool {

/// Calls Visit with the offsets of lanes that cover Size bytes, unless those
/// are too few or too many. Most sizes take no turn of the loop, which has an
/// unknown end.
template <typename Visitor>
DEADBYTE_INLINE bool coverWithLanes(size_t Size, Visitor Visit) {
  constexpr size_t Longest = 256;
  const size_t Last = Size - sizeof(Lane);
  if (!IsHosted || Last >= Longest) [[unlikely]]
    return false;
  Visit(0);
  Visit(min(sizeof(Lane), Last));
  Visit(min(2 * sizeof(Lane), Last));
  Visit(Last);
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t At = 3 * sizeof(Lane); At < Last; At += 2 * sizeof(Lane)) {
    Visit(At);
    Visit(min(At + sizeof(Lane), Last));
  }
  return true;
}

DEADBYTE_INLINE void fill(uintptr_t Begin, size_t Size, unsigned char Byte) {
  const Lane Bytes = laneOf(Byte);
  if (!coverWithLanes(Size, [&](size_t At) { storeLane(Begin + At, Bytes); }))
    DEADBYTE_CALL_APART
  fillBytes(Begin, Size, Byte);
}

DEADBYTE_INLINE void copy(uintptr_t To, uintptr_t From, size_t Size) {
  if (!coverWithLanes(
          Size, [&](size_t At) { storeLane(To + At, loadLane(From + At)); }))
    DEADBYTE_CALL_APART
  copyBytes(pointerTo(To), pointerTo(From), Size);
}

/// For a few.
DEADBYTE_INLINE void copyWords(uintptr_t *To, const uintptr_t *From,
                               size_t Count) {
  if (!IsHosted)
    return copyBytes(To, From, Count * sizeof(*To));
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t I = 0; I < Count; ++I)
    To[I] = From[I];
}

DEADBYTE_INLINE bool holdsOnly(uintptr_t Begin, size_t Size,
                               unsigned char Byte) {
  Lane Differences{};
  if (coverWithLanes(Size, [&](size_t At) {
        Differences |= loadLane(Begin + At) ^ laneOf(Byte);
      }))
    return isZero(Differences);
  return findOtherByte(Begin, Begin + Size, Byte) == Begin + Size;
}

} // namespace deadbyte::pool

#endif
