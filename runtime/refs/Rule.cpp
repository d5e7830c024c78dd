#include "runtime/refs/Rule.h"

namespace deadbyte::refs {

Text lineOf(const RefRule &Rule, RefRule::TextLine Which) {
#ifdef __linux__
  Text Lines(Rule.text(), Rule.TextBytes);
  for (unsigned I = 0; I < Which; ++I)
    Lines.takeUntil('\n');
  return Lines.takeUntil('\n');
#else
  return nthText(Rule.text(), Which);
#endif
}

template <typename Integer> static Integer readAs(uintptr_t Address) {
  using Packed __attribute__((aligned(1))) = Integer;
  return *pointerTo<const volatile Packed>(Address);
}

DEADBYTE_INLINE_IF_BARE uint64_t readBits(uintptr_t Address, unsigned Bytes) {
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

DEADBYTE_INLINE_IF_BARE intptr_t countIn(const RefRule &Rule, uint64_t Bits) {
  // A count that is wider than a word loses its upper half.
  constexpr unsigned WordBits = 8 * sizeof(uintptr_t);
  const unsigned Width = Rule.BitWidth ? Rule.BitWidth : Rule.CountBytes * 8U;
  const unsigned Spare = WordBits - min(Width, WordBits);
  const uintptr_t Top = static_cast<uintptr_t>(Bits >> Rule.BitOffset) << Spare;
  const uintptr_t Stored =
      Rule.IsSigned ? static_cast<intptr_t>(Top) >> Spare : Top >> Spare;
  return static_cast<intptr_t>(Stored + Rule.Bias);
}

static intptr_t readAnyCount(const RefRule &Rule, uintptr_t Key) {
  return countIn(Rule, readBits(Key, Rule.CountBytes));
}

static bool isInImmortalRange(const RefRule &Rule, intptr_t Count) {
  auto Stored =
      static_cast<intptr_t>(static_cast<uintptr_t>(Count) - Rule.Bias);
  const auto *End = Rule.Immortal + Rule.ImmortalCount;
  for (const auto *Range = Rule.Immortal; Range != End; ++Range)
    if (Stored >= (*Range)[0] && Stored <= (*Range)[1])
      return true;
  return false;
}

} // namespace deadbyte::refs

namespace deadbyte {

struct RefCounts {
  decltype(refs::readCount) *Read;
  decltype(refs::isImmortal) *IsImmortal;
};
constexpr RefCounts AnyCounts{refs::readAnyCount, refs::isInImmortalRange};

#ifdef __linux__
static const RefCounts *countsOf(const RefRule & /*Rule*/) {
  return &AnyCounts;
}
#else
DEADBYTE_EXPORT constinit const RefCounts __deadbyte_ref_counts = AnyCounts;
static const RefCounts *countsOf(const RefRule &Rule) { return Rule.Counts; }
#endif

DEADBYTE_OUTLINE_IF_BARE intptr_t refs::readCount(const RefRule &Rule,
                                                  uintptr_t Key) {
  const RefCounts *Unusual = countsOf(Rule);
  return Unusual ? Unusual->Read(Rule, Key) : readAs<intptr_t>(Key);
}

bool refs::isImmortal(const RefRule &Rule, intptr_t Count) {
  const RefCounts *Unusual = countsOf(Rule);
  return Unusual && Unusual->IsImmortal(Rule, Count);
}

} // namespace deadbyte
