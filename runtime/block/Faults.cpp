#include "runtime/block/Faults.h"
#include "runtime/block/PoolObservers.h"
#include "runtime/block/RefObservers.h"
#include "runtime/record/Sink.h"

namespace deadbyte {

void addBareBlock(Record &Into, const Block &Subject) {
  Into.beginObject("block")
      .number("address", Subject.Address)
      .number("size", Subject.Size)
      .number("serial", Subject.Serial)
      .text("heap", Subject.Heap)
      .flag("live", Subject.Live);
  Into.beginObject("allocated").site(Subject.Allocated).endObject();
  if (!Subject.Live)
    Into.beginObject("freed").site(Subject.Freed).endObject();
  if (Subject.FreedBy)
    Into.text("freed_by", Subject.FreedBy);
#ifdef __linux__
  if (Subject.InPool)
    Into.text("wrappers", PoolObservers.WrappersOf(Subject.Heap));
#endif
  Into.endObject();
}

void addBlock(Record &Into, const Block &Subject) {
  addBareBlock(Into, Subject);
  if (RefObservers.Describe)
    RefObservers.Describe(Into, Subject);
}

Output &nameBlock(Output &Out, const Block &Subject) {
  Out << (Subject.Live ? "a " : "a freed ") << Subject.Size << "-byte block";
  return Subject.InPool ? Out << " of " << Subject.Heap : Out;
}

void describePlace(Output &Out, uintptr_t Address, const Block &Near) {
  if (Address < Near.Address)
    Out << ByteCount{Near.Address - Address} << " before ";
  else if (Near.contains(Address))
    Out << ByteCount{Address - Near.Address} << " into ";
  else
    Out << ByteCount{Address - Near.end()} << " after ";
  nameBlock(Out, Near);
}

void reportFault(Kind Which, Text Line, uintptr_t Address, const Block *Subject,
                 const Caller &From, const char *Function) {
  if (!isNewFault(Which, From.ReturnAddress))
    return;
  {
    Record Finding(Which, Line);
    Finding.number("address", Address).caller(From);
    if (Function)
      Finding.text("function", Function);
    if (Subject)
      addBlock(Finding, *Subject);
    Finding.send();
  }
  haltIfAsked();
}

void reportBadAccess(const Access &Made, const Block &Blamed,
                     const Caller &From) {
  Headline Line;
  Line << (Made.IsWrite ? "write of " : "read of ") << ByteCount{Made.Size};
  if (Made.Function)
    Line << " by " << Made.Function;
  describePlace(Line << ", ", Made.Address, Blamed);
  bool StartsInside = Blamed.contains(Made.Address);
  Kind Which = Made.Address < Blamed.Address ? Kind::Underflow : Kind::Overflow;
  if (!Blamed.Live && (StartsInside || Made.Address == Blamed.Address))
    Which = Kind::UseAfterFree;
  else if (StartsInside)
    Line << ", runs " << ByteCount{Made.Size - (Blamed.end() - Made.Address)}
         << " past its end";
  if (Made.IsWrite)
    flagBlock(Blamed, ReportedBlock);
  reportFault(Which, Line.text(), Made.Address, &Blamed, From, Made.Function);
}

DEADBYTE_OUTLINE_IF_BARE bool isFillPointer(uintptr_t Value, Kind &Which,
                                            const char *&Phrase) {
  constexpr uintptr_t Reach = uintptr_t{1} << (4 * sizeof(uintptr_t));
  static constexpr struct {
    unsigned char Byte;
    Kind Which;
    const char *Phrase;
  } Fills[] = {{FreshByte, Kind::UninitializedPointer,
                "a pointer that was never initialized"},
               {DeadByte, Kind::UseAfterFree,
                "a pointer that was read from a freed block"},
               {PadByte, Kind::Overflow,
                "a pointer that was read from outside a block"}};
  for (const auto &Fill : Fills)
    if (Value - (UINTPTR_MAX / 0xFF * Fill.Byte) + Reach < 2 * Reach) {
      Which = Fill.Which;
      Phrase = Fill.Phrase;
      return true;
    }
  return false;
}

void reportNotLive(uintptr_t Address, const Block &Near, const char *Function,
                   const Caller &From) {
  Headline Line;
  Line << Function << " of ";
  if (Address == Near.Address)
    Line << "a " << Near.Size << "-byte block that is already freed";
  else
    describePlace(Line << "a pointer ", Address, Near);
  reportFault(Address == Near.Address ? Kind::DoubleFree : Kind::InvalidFree,
              Line.text(), Address, &Near, From, Function);
}

void reportBadFree(uintptr_t Address, const char *Function,
                   const Caller &From) {
  Block Near;
  bool InHeap = findNearestBlock(Address, Near);
  if (IsHosted && !InHeap && RefObservers.ExplainBadFree &&
      RefObservers.ExplainBadFree(Address, From))
    return;
  bool AtStart = InHeap && Address == Near.Address;
  // An array of objects with destructors starts after the count of them.
  bool PastCookie = IsHosted && InHeap && Text(Near.Heap) == "new[]" &&
                    Address - Near.Address == sizeof(size_t);
  if ((AtStart || PastCookie) && Near.Live) {
    reportWrongAllocator(Near, Function, From);
    return;
  }
  if (InHeap) {
    reportNotLive(Address, Near, Function, From);
    return;
  }
  Headline Line;
  Line << Function << " of ";
  Kind Which = Kind::InvalidFree;
  const char *Phrase = nullptr;
  if (isFillPointer(Address, Which, Phrase))
    Line << Phrase;
  else if (const char *Other = loadRelaxed(OtherHeap))
    Line << Hex{Address} << ", which is not in the heap; " << Other
         << " has a heap of its own";
  else
    Line << Hex{Address} << ", which is not in the heap";
  reportFault(Which, Line.text(), Address, nullptr, From, Function);
}

void reportWrongAllocator(const Block &Subject, const char *Function,
                          const Caller &From, bool IsOwnHeap) {
  Headline Line;
  Line << Function << " of a " << Subject.Size << "-byte block that came from "
       << (IsOwnHeap ? "another pool of " : "") << Subject.Heap;
  reportFault(Kind::MismatchedFree, Line.text(), Subject.Address, &Subject,
              From, Function);
}

void reportWrongMeasure(const Block &Subject, const char *Function,
                        const char *What, size_t Given, size_t Real,
                        const Caller &From) {
  Headline Line;
  Line << Function << " with " << What << ' ' << Given << ", of a block whose "
       << What << " is " << Real;
  reportFault(Kind::MismatchedFree, Line.text(), Subject.Address, &Subject,
              From, Function);
}

void describeAddress(uintptr_t Address) {
  Block Near;
  bool InHeap = findNearestBlock(Address, Near);
  Headline Line;
  Line << Hex{Address} << " is ";
  Kind Unused = Kind::Crash;
  const char *Phrase = "not in the heap";
  if (InHeap) {
    describePlace(Line, Address, Near);
  } else {
    isFillPointer(Address, Unused, Phrase);
    Line << Phrase;
  }
  Record Note(Line.text());
  Note.number("address", Address);
  if (InHeap)
    addBlock(Note, Near);
  Note.send();
}

} // namespace deadbyte
