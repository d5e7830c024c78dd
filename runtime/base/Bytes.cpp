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

/// Steps over the bytes that hold Value, as far as whole lanes can tell.
static DEADBYTE_INLINE uintptr_t skipLanes(uintptr_t Begin, uintptr_t End,
                                           unsigned char Value) {
  constexpr size_t Step = sizeof(WideLane);
  constexpr size_t Stride = 8 * Step;
  WideLane Differences{};
  auto Compare = [&](uintptr_t At) {
    WideLane Bytes;
    loadWideLane(Bytes, At);
    Differences |= Bytes ^ repeated<uint64_t>(Value);
  };
  for (; End - Begin > Stride; Begin += Stride) {
    for (size_t I = 0; I < Stride; I += Step)
      Compare(Begin + I);
    if (__builtin_reduce_or(Differences))
      return Begin;
    // This frees the next stride from waiting for this one.
    Differences = WideLane{};
  }
#pragma nounroll
  for (uintptr_t At = Begin; At < End - Step; At += Step)
    Compare(At);
  Compare(End - Step);
  return __builtin_reduce_or(Differences) ? Begin : End;
}

uintptr_t findOtherByte(uintptr_t Begin, uintptr_t End, unsigned char Value) {
  const size_t Size = End - Begin;
  if (Size >= sizeof(WideLane))
    Begin = withWideLanes([=] { return skipLanes(Begin, End, Value); });
  else if (Size >= sizeof(Lane) &&
           isZero((loadLane(Begin) ^ laneOf(Value)) |
                  (loadLane(End - sizeof(Lane)) ^ laneOf(Value))))
    return End;
  while (Begin < End && *pointerTo(Begin) == Value)
    ++Begin;
  return Begin;
}

} // namespace deadbyte
