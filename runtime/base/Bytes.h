// The runtime's own memset, memcpy and scan. The C library's versions may be
// checked ones, or not yet resolved when malloc is first called.
// Firmware's are neither, and it uses them.
#ifndef DEADBYTE_RUNTIME_BASE_BYTES_H
#define DEADBYTE_RUNTIME_BASE_BYTES_H

#include "runtime/base/Basics.h"

namespace deadbyte {

void fillBytes(uintptr_t Begin, size_t Size, unsigned char Value);
/// The ranges must not overlap.
void copyBytes(void *To, const void *From, size_t Size);
/// The first address in [Begin, End) that does not hold Value, or End.
uintptr_t findOtherByte(uintptr_t Begin, uintptr_t End, unsigned char Value);

/// A word with Value in each of its bytes.
template <typename Word = uintptr_t>
constexpr Word repeated(unsigned char Value) {
  return ~Word{0} / 0xFF * Value;
}

/// As many bytes as the processor handles at once.
#if UINTPTR_MAX > UINT32_MAX
using Lane = uint64_t __attribute__((vector_size(16)));
DEADBYTE_INLINE bool isZero(Lane Value) { return !(Value[0] | Value[1]); }
#else
using Lane = uint32_t;
DEADBYTE_INLINE bool isZero(Lane Value) { return !Value; }
#endif

DEADBYTE_INLINE Lane laneOf(unsigned char Value) {
  return Lane{} + repeated(Value);
}
DEADBYTE_INLINE Lane loadLane(uintptr_t From) {
  Lane Value;
  __builtin_memcpy_inline(&Value, pointerTo(From), sizeof(Lane));
  return Value;
}
DEADBYTE_INLINE void storeLane(uintptr_t To, Lane Value) {
  __builtin_memcpy_inline(pointerTo(To), &Value, sizeof(Lane));
}

} // namespace deadbyte

#endif
