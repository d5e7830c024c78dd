#include "runtime/block/Verify.h"
#include "runtime/base/Bytes.h"
#include "runtime/block/Faults.h"
#include "runtime/record/Sink.h"

namespace deadbyte {

namespace {
/// The changed part of a range that should hold only Fill.
struct Damage {
  Damage(uintptr_t Begin, uintptr_t End, unsigned char Fill)
      : Begin(Begin), End(End), First(findOtherByte(Begin, End, Fill)),
        Last(End), Fill(Fill) {
    while (exists() && *pointerTo(--Last) == Fill)
      ;
  }
  bool exists() const { return First < End; }
  void repair() const { fillBytes(First, Last + 1 - First, Fill); }

  uintptr_t Begin;
  uintptr_t End;
  uintptr_t First;
  uintptr_t Last;
  unsigned char Fill;
};
} // namespace

#ifdef __linux__
static void addBytes(Record &Into, const Damage &Found) {
  constexpr size_t Row = 16;
  constexpr size_t MostRows = 4;
  uintptr_t Begin = max(Found.Begin, roundDown(Found.First, Row));
  uintptr_t End = min(
      Found.End, min(roundUp(Found.Last + 1, Row), Begin + (MostRows * Row)));
  FixedOutput<2 * MostRows * Row> Actual;
  FixedOutput<2 * MostRows * Row> Expected;
  for (uintptr_t At = Begin; At < End; ++At) {
    Actual.hexByte(*pointerTo(At));
    Expected.hexByte(Found.Fill);
  }
  Into.add("bytes{address#hex$expected$}", Begin, Actual.text(),
           Expected.text());
}
#else
static void addBytes(Record & /*Into*/, const Damage & /*Found*/) {}
#endif

static void reportDamage(Kind Which, const Damage &Found, const Block &Blamed,
                         const Occasion &When) {
  if ((Blamed.Flags & ReportedBlock) ||
      !isNewFault(Which, withoutThread(Blamed.Allocated)))
    return;
  Headline Line;
  Line.format("%b overwritten, ", Found.Last + 1 - Found.First);
  describePlace(Line, Found.First, Blamed);
  reportFinding(Which, Line.text(), [&](Record &Finding) {
    Finding.address(Found.First).found(When.Name);
    if (When.From)
      Finding.caller(*When.From);
    addBlock(Finding, Blamed);
    addBytes(Finding, Found);
  });
}

void verifyFill(uintptr_t Begin, uintptr_t End, const Block &Owner,
                const Occasion &When) {
  Kind Which = Begin < Owner.Address ? Kind::Underflow : Kind::Overflow;
  const bool IsPoison = Owner.contains(Begin);
  Damage Found(Begin, End, IsPoison ? DeadByte : PadByte);
  if (!Found.exists())
    return;
  reportDamage(IsPoison ? Kind::WriteAfterFree : Which, Found, Owner, When);
  Found.repair();
}

void verifyPad(uintptr_t Begin, uintptr_t End, const Block *Before,
               const Block *After, const Occasion &When) {
  Damage Found(Begin, End, PadByte);
  if (!Found.exists())
    return;
  if (Before && (!After || Found.First - Before->end() <=
                               After->Address - (Found.Last + 1)))
    reportDamage(Kind::Overflow, Found, *Before, When);
  else if (After)
    reportDamage(Kind::Underflow, Found, *After, When);
  Found.repair();
}

} // namespace deadbyte
