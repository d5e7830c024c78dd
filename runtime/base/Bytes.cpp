#include "runtime/base/Bytes.h"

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

uintptr_t findOtherByte(uintptr_t Begin, uintptr_t End, unsigned char Value) {
  constexpr size_t Width = sizeof(Lane);
  constexpr size_t Stride = 8 * Width;
  Lane Expected = laneOf(Value);
  bool WholeLane = End - Begin >= Width;
  for (; End - Begin >= Stride; Begin += Stride) {
    Lane Differences{};
    for (size_t I = 0; I < Stride; I += Width)
      Differences |= loadLane(Begin + I) ^ Expected;
    if (!isZero(Differences))
      break;
  }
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
