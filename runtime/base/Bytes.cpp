#include "runtime/base/Bytes.h"
#include "runtime/base/Processor.h"

namespace deadbyte {

#ifdef __x86_64__
/// From this size on, the string instructions beat a loop.
static constexpr size_t StringInstructionBytes = 2 * KiB;
#endif

void fillBytes(uintptr_t Begin, size_t Size, unsigned char Value) {
#ifdef __x86_64__
  if (Size >= StringInstructionBytes) {
    asm volatile("rep stosb" : "+D"(Begin), "+c"(Size) : "a"(Value) : "memory");
    return;
  }
#endif
  if (Size < sizeof(Lane)) {
    for (size_t I = 0; I < Size; ++I)
      *pointerTo(Begin + I) = Value;
    return;
  }
  uintptr_t Last = Begin + Size - sizeof(Lane);
  for (; Begin < Last; Begin += sizeof(Lane))
    storeLane(Begin, laneOf(Value));
  storeLane(Last, laneOf(Value));
}

void copyBytes(void *To, const void *From, size_t Size) {
#ifdef __x86_64__
  if (Size >= StringInstructionBytes) {
    asm volatile("rep movsb" : "+D"(To), "+S"(From), "+c"(Size) : : "memory");
    return;
  }
#endif
  uintptr_t Target = addressOf(To);
  uintptr_t Source = addressOf(From);
  if (Size < sizeof(Lane)) {
    for (size_t I = 0; I < Size; ++I)
      *pointerTo(Target + I) = *pointerTo(Source + I);
    return;
  }
  size_t Last = Size - sizeof(Lane);
  for (size_t I = 0; I < Last; I += sizeof(Lane))
    storeLane(Target + I, loadLane(Source + I));
  storeLane(Target + Last, loadLane(Source + Last));
}

/// Steps over whole strides that hold only Value.
template <typename Vector>
static DEADBYTE_INLINE uintptr_t skipStrides(uintptr_t Begin, uintptr_t End,
                                             unsigned char Value) {
  constexpr size_t Stride = 8 * sizeof(Vector);
  for (; End - Begin >= Stride; Begin += Stride) {
    Vector Differences{};
    for (size_t I = 0; I < Stride; I += sizeof(Vector)) {
      Vector Bytes;
      __builtin_memcpy_inline(&Bytes, pointerTo(Begin + I), sizeof(Vector));
      Differences |= Bytes ^ (UINTPTR_MAX / 0xFF * Value);
    }
    if constexpr (sizeof(Vector) > sizeof(Lane)) {
      if (__builtin_reduce_or(Differences))
        break;
    } else if (!isZero(Differences)) {
      break;
    }
  }
  return Begin;
}

#ifdef __x86_64__
static __attribute__((target("avx2")))
uintptr_t skipWideStrides(uintptr_t Begin, uintptr_t End, unsigned char Value) {
  return skipStrides<uint64_t __attribute__((vector_size(32)))>(Begin, End,
                                                                Value);
}
#endif

uintptr_t findOtherByte(uintptr_t Begin, uintptr_t End, unsigned char Value) {
  constexpr size_t Width = sizeof(Lane);
  Lane Expected = laneOf(Value);
  bool WholeLane = End - Begin >= Width;
#ifdef __x86_64__
  if (End - Begin >= KiB && CPU_FEATURE_ACTIVE(AVX2))
    Begin = skipWideStrides(Begin, End, Value);
#endif
  Begin = skipStrides<Lane>(Begin, End, Value);
  while (End - Begin >= Width && isZero(loadLane(Begin) ^ Expected))
    Begin += Width;
  if (WholeLane && End - Begin < Width &&
      isZero(loadLane(End - Width) ^ Expected))
    return End;
  while (Begin < End && *pointerTo(Begin) == Value)
    ++Begin;
  return Begin;
}

} // namespace deadbyte
