// One object's history. While it is the same as many other objects' it is a
// trail, which they share and which costs each of them nothing. From its first
// unusual step it is a log of the object's own: the latest steps, and a tally
// by origin of the earlier ones.
//
// Changing a history needs the object's entry in the directory held. Reading
// takes no lock, so that it works in a crash; it may then miss a step.
//
// Firmware has too few objects to repay the trails, and keeps only logs.
#ifndef DEADBYTE_RUNTIME_REFS_HISTORY_H
#define DEADBYTE_RUNTIME_REFS_HISTORY_H

#include "abi/RawRecord.h"
#include "runtime/refs/Origins.h"

namespace deadbyte::refs {

struct Step {
  static constexpr unsigned CountBits = IsHosted ? 22 : 32;
  static constexpr int UnknownCount = INT32_MIN >> (32 - CountBits);

  uintptr_t From : OriginBits;
  /// Enough of a smart pointer's address to tell it from the others, or 0.
  uintptr_t Holder : 64 - OriginBits - CountBits;
  /// The low bits of the real count before the step.
  intptr_t Count : CountBits;
};

DEADBYTE_INLINE Step stepOf(OriginId From, intptr_t Count,
                            uintptr_t Holder = 0) {
  return {From, Holder / sizeof(void *), Count};
}

struct Tally {
  OriginId From;
  uintptr_t Times;
};

#ifdef __linux__
constexpr unsigned HistoryBits = 22;
/// With Id 0 there is no history: none yet, or for a log, none any longer.
struct History {
  uint32_t Id = 0;
  bool IsLog = false;

  bool hasLog() const { return IsLog && Id; }
};

struct Log {
  static constexpr unsigned NarrowSteps = 6;

  DEADBYTE_INLINE bool tryAppend(Step Made) {
    unsigned Index = Used;
    if (Index >= Capacity) [[unlikely]]
      return false;
    Steps[Index] = Made;
    Used = Index + 1;
    return true;
  }

  struct Tallies *Earlier;
  /// What came before the log began. Links the free logs, too.
  uint32_t Trail;
  uint16_t Used;
  uint16_t Capacity;
  /// Those of a wide log run on through the next places in the table.
  Step Steps[NarrowSteps];
};

inline constinit Table<Log, HistoryBits> Logs;

void append(History &To, Step Made);
/// Frees a log. Trails stay.
void discard(History Old);
/// The same, with TablesLock held.
void freeLog(uint32_t Id);
size_t bytesOf(History Of);
/// Tells the origins that their object has died properly.
void creditOrigins(History Of);

/// Visits every event once. An origin may come up more than once.
void forEachTally(History Of, FunctionRef<void(OriginId, uintptr_t)> Visit);
/// Visits the latest steps, oldest first.
void forEachStep(History Of, FunctionRef<void(Step)> Visit);
#else
/// The directory is a list of these. A tally for each origin follows, in the
/// order of their first events.
struct Log {
  static constexpr unsigned Steps = RawSteps;

  Tally *begin() { return reinterpret_cast<Tally *>(this + 1); }
  Tally *end() { return begin() + Size; }
  size_t bytes() const { return sizeof(Log) + (Size * sizeof(Tally)); }

  Log *Next;
  uintptr_t Key;
  /// The bits of its Entry.
  uintptr_t State;
  size_t Size;
  /// The unused ones come first, and are zero.
  Step Latest[Steps];
};
using History = Log *;

inline void creditOrigins(History /*Of*/) {}

template <typename Visitor> void forEachTally(History Of, Visitor Visit) {
  if (Of)
    for (const Tally &Each : *Of)
      Visit(Each.From, Each.Times);
}
#endif

/// One of the rules that made the history, or null if there is none.
const RefRule *ruleOf(History Of);
/// The sum of the changes, the first references included.
inline intptr_t netChange(History Of) {
  intptr_t Sum = 0;
  forEachTally(Of, [&](OriginId From, uintptr_t Times) {
    Sum += Origins[From].Change * static_cast<intptr_t>(Times);
  });
  return Sum;
}
/// The origin of the birth, or an empty one.
const Origin &birthOf(History Of);

} // namespace deadbyte::refs

#endif
