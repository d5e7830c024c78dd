#include "runtime/refs/Rule.h"

namespace deadbyte::refs {

Text lineOf(const RefRule &Rule, RefRule::TextLine Which) {
  Text Lines(Rule.text(), Rule.TextBytes);
  for (unsigned I = 0; I < Which; ++I)
    Lines.takeUntil('\n');
  return Lines.takeUntil('\n');
}

template <typename Integer> static Integer readAs(uintptr_t Address) {
  using Packed __attribute__((aligned(1))) = Integer;
  return *pointerTo<const volatile Packed>(Address);
}

uint64_t readBits(uintptr_t Address, unsigned Bytes) {
  switch (Bytes) {
  case 1:
    return readAs<uint8_t>(Address);
  case 2:
    return readAs<uint16_t>(Address);
  case 4:
    return readAs<uint32_t>(Address);
  default:
    return readAs<uint64_t>(Address);
  }
}

intptr_t countIn(const RefRule &Rule, uint64_t Bits) {
  unsigned Spare = 64 - (Rule.BitWidth ? Rule.BitWidth : Rule.CountBytes * 8U);
  Bits = Bits >> Rule.BitOffset << Spare;
  uint64_t Stored =
      Rule.IsSigned ? static_cast<int64_t>(Bits) >> Spare : Bits >> Spare;
  return static_cast<intptr_t>(Stored + Rule.Bias);
}

intptr_t readCount(const RefRule &Rule, uintptr_t Key) {
  return countIn(Rule, readBits(Key, Rule.CountBytes));
}

bool isImmortal(const RefRule &Rule, intptr_t Count) {
  auto Stored = static_cast<int64_t>(static_cast<uint64_t>(Count) - Rule.Bias);
  for (unsigned I = 0; I < Rule.ImmortalCount; ++I)
    if (Stored >= Rule.Immortal[I][0] && Stored <= Rule.Immortal[I][1])
      return true;
  return false;
}

} // namespace deadbyte::refs
