#include "runtime/block/Faults.h"
#include "runtime/base/Bytes.h"
#include "runtime/block/PoolObservers.h"
#include "runtime/block/RefObservers.h"
#include "runtime/record/Sink.h"

namespace deadbyte {

#ifdef __linux__
void addBareBlock(Record &Into, const Block &Subject) {
  Into.add("block{address#size#serial#heap$live?allocated{", Subject.Address,
           Subject.Size, Subject.Serial, Subject.Heap, Subject.Live)
      .site(Subject.Allocated);
  if (!Subject.Live)
    Into.add("}freed{").site(Subject.Freed);
  Into.add("}freed_by$wrappers$}", Subject.FreedBy,
           Subject.InPool ? PoolObservers.WrappersOf(Subject.Heap) : Text());
}
#endif

void addBlock(Record &Into, const Block &Subject) {
  addBareBlock(Into, Subject);
  if (RefObservers.Describe)
    RefObservers.Describe(Into, Subject);
}

DEADBYTE_INLINE_IF_BARE Output &nameBlock(Output &Out, const Block &Subject) {
  Out.format("a %s%u-byte block", Subject.Live ? nullptr : "freed ",
             Subject.Size);
  return Subject.InPool ? Out.format(" of %s", Subject.Heap) : Out;
}

void describePlace(Output &Out, uintptr_t Address, const Block &Near) {
  if (Address < Near.Address)
    Out.format("%b before ", Near.Address - Address);
  else if (Near.contains(Address))
    Out.format("%b into ", Address - Near.Address);
  else
    Out.format("%b after ", Address - Near.end());
  nameBlock(Out, Near);
}

void reportFault(Kind Which, const Output &Line, uintptr_t Address,
                 const Block *Subject, const Caller &From,
                 const char *Function) {
  if (!isNewFault(Which, From.ReturnAddress))
    return;
  reportFinding(Which, Line.text(), [&](Record &Finding) {
    Finding.caller(From).address(Address).function(Function);
    if (Subject)
      addBlock(Finding, *Subject);
  });
}

void reportBadAccess(const Access &Made, const Block &Blamed,
                     const Caller &From) {
  Headline Line;
  Line.format(Made.Function ? "%s of %b by %s, " : "%s of %b, ", Made.verb(),
              Made.Size, Made.Function);
  describePlace(Line, Made.Address, Blamed);
  const size_t Offset = Made.Address - Blamed.Address;
  Kind Which = Made.Address < Blamed.Address ? Kind::Underflow : Kind::Overflow;
  if (!Blamed.Live && (Offset < Blamed.Size || !Offset))
    Which = Kind::UseAfterFree;
  else if (Offset < Blamed.Size)
    Line.format(", runs %b past its end", Offset + Made.Size - Blamed.Size);
  if (Made.IsWrite)
    flagBlock(Blamed, ReportedBlock);
  reportFault(Which, Line, Made.Address, &Blamed, From, Made.Function);
}

const FillPointer *asFillPointer(uintptr_t Value) {
  constexpr uintptr_t Reach = uintptr_t{1} << (4 * sizeof(uintptr_t));
  static constexpr FillPointer Fills[] = {
      {FreshByte, Kind::UninitializedPointer, "never initialized"},
      {DeadByte, Kind::UseAfterFree, "read from a freed block"},
      {PadByte, Kind::Overflow, "read from outside a block"}};
  for (const FillPointer &Fill : Fills)
    if (Value - repeated(Fill.Byte) + Reach < 2 * Reach)
      return &Fill;
  return nullptr;
}

Output &operator<<(Output &Out, const FillPointer &Fill) {
  return Out.format("a pointer that was %s", Fill.Origin);
}

void reportNotLive(uintptr_t Address, const Block &Near, const char *Function,
                   const Caller &From) {
  Headline Line;
  Kind Which = Kind::DoubleFree;
  if (Address == Near.Address) {
    Line.format("%s of a %u-byte block that is already freed", Function,
                Near.Size);
  } else {
    describePlace(Line.format("%s of a pointer ", Function), Address, Near);
    Which = Kind::InvalidFree;
  }
  reportFault(Which, Line, Address, &Near, From, Function);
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
  const FillPointer *Fill = asFillPointer(Address);
  Line.format(Fill ? "%s of " : "%s of %x, which is not in the heap", Function,
              Address);
  if (Fill)
    Line << *Fill;
  else if (const char *Other = loadRelaxed(OtherHeap))
    Line << "; " << Other << " has a heap of its own";
  reportFault(Fill ? Fill->Which : Kind::InvalidFree, Line, Address, nullptr,
              From, Function);
}

void reportWrongAllocator(const Block &Subject, const char *Function,
                          const Caller &From, bool IsOwnHeap) {
  Headline Line;
  Line.format("%s of a %u-byte block that came from %s%s", Function,
              Subject.Size, IsOwnHeap ? "another pool of " : nullptr,
              Subject.Heap);
  reportFault(Kind::MismatchedFree, Line, Subject.Address, &Subject, From,
              Function);
}

void reportWrongMeasure(const Block &Subject, const char *Function,
                        const char *What, size_t Given, size_t Real,
                        const Caller &From) {
  Headline Line;
  Line.format("%s with %s %u, of a block whose %s is %u", Function, What, Given,
              What, Real);
  reportFault(Kind::MismatchedFree, Line, Subject.Address, &Subject, From,
              Function);
}

void describeAddress(uintptr_t Address) {
  Block Near;
  bool InHeap = findNearestBlock(Address, Near);
  Headline Line;
  Line.format("%x is ", Address);
  if (InHeap)
    describePlace(Line, Address, Near);
  else if (const FillPointer *Fill = asFillPointer(Address))
    Line << *Fill;
  else
    Line << "not in the heap";
  Record Note(Line.text());
  Note.address(Address);
  if (InHeap)
    addBlock(Note, Near);
  Note.send();
}

} // namespace deadbyte
