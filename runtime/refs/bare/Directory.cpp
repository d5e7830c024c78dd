// The directory and the histories as one list of logs, for a machine with one
// thread. Interrupt handlers are kept out by the guard round every event.
#include "runtime/base/Bytes.h"
#include "runtime/refs/Events.h"

namespace deadbyte::refs {

/// The dead ones are in the order of their deaths, latest first.
static Log *First;
static size_t LogCount;

static Log *&linkTo(uintptr_t Key) {
  Log **Link = &First;
  while (*Link && (*Link)->Key != Key)
    Link = &(*Link)->Next;
  return *Link;
}

static Entry entryOf(const Log &Own) {
  return __builtin_bit_cast(Entry, Own.State);
}

static void drop(Log *&Link) {
  Log *Old = Link;
  Link = Old->Next;
  --LogCount;
  freeInternal(Old, Old->bytes());
}

Entry findEntry(uintptr_t Key) {
  const Log *Found = linkTo(Key);
  return Found ? entryOf(*Found) : Entry{};
}

uintptr_t firstKeyIn(uintptr_t Begin, uintptr_t End) {
  uintptr_t Lowest = 0;
  for (const Log *Each = First; Each; Each = Each->Next)
    if (Each->Key - Begin < End - Begin)
      End = Lowest = Each->Key;
  return Lowest;
}

HeldEntry::HeldEntry(uintptr_t Key, size_t /*Spacing*/)
    : Now(findEntry(Key)), Key(Key) {}

HeldEntry::~HeldEntry() {
  if (Now)
    Now.history()->State = __builtin_bit_cast(uintptr_t, Now);
}

DEADBYTE_INLINE_IF_BARE void HeldEntry::clear() {
  if (Now)
    drop(linkTo(Key));
  Now = {};
}

/// Size if the origin has no tally.
static size_t indexOf(Log &Sites, OriginId From) {
  size_t Index = 0;
  while (Index < Sites.Size && Sites.begin()[Index].From != From)
    ++Index;
  return Index;
}

/// Replaces a log, or none, with one that has one more tally. Null if there is
/// no room.
static DEADBYTE_OUTLINE_IF_BARE Log *enlarge(Log *Old, uintptr_t Key) {
  constexpr size_t MostLogs = 511;
  if (!Old && LogCount >= MostLogs)
    return nullptr;
  const size_t Bytes = Old ? Old->bytes() : sizeof(Log);
  auto *Larger = static_cast<Log *>(allocateIfPossible(Bytes + sizeof(Tally)));
  if (!Larger)
    return nullptr;
  if (Old) {
    copyBytes(Larger, Old, Bytes);
    drop(linkTo(Key));
  }
  ++LogCount;
  Larger->Next = First;
  Larger->Key = Key;
  ++Larger->Size;
  return First = Larger;
}

void HeldEntry::append(Step Made) {
  if (!Made.From)
    return;
  Log *Own = Now.history();
  const size_t Index = Own ? indexOf(*Own, Made.From) : 0;
  if (!Own || Index == Own->Size) {
    if (!(Own = enlarge(Own, Key)))
      return;
    Now.Id = addressOf(Own) >> 2;
  }
  Tally &Site = Own->begin()[Index];
  Site.From = Made.From;
  ++Site.Times;
  Step *Last = Own->Latest;
  for (; Last != Own->Latest + Log::Steps - 1; ++Last)
    *Last = Last[1];
  *Last = Made;
}

void retire(uintptr_t Key, History Own) {
  constexpr size_t Budget = 1536;
  linkTo(Key) = Own->Next;
  Own->Next = First;
  First = Own;
  size_t Bytes = 0;
  for (Log **Link = &Own->Next; *Link;)
    if (entryOf(**Link).IsDead && (Bytes += (*Link)->bytes()) > Budget)
      drop(*Link);
    else
      Link = &(*Link)->Next;
}

/// A history begins with its birth, or not at all.
const Origin &birthOf(History Of) {
  static constinit Origin None;
  return Of ? Origins[Of->begin()->From] : None;
}

const RefRule *ruleOf(History Of) { return birthOf(Of).Rule; }

} // namespace deadbyte::refs
