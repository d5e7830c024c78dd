#include "runtime/refs/History.h"
#include "runtime/base/Bytes.h"
#include "runtime/refs/Trails.h"

namespace deadbyte::refs {

/// A hash table of origins.
struct Tallies {
  struct Tally {
    static constexpr unsigned FromBits = IsHosted ? OriginBits : 32;
    uint64_t From : FromBits;
    uint64_t Times : 64 - FromBits;
  };
  /// From this many on, new origins lose their callers, and then their stacks.
  static constexpr unsigned MostFine = 256;
  static constexpr unsigned MostCoarse = MostFine * 2;

  uint32_t Capacity;
  uint32_t Size;

  Tally *slots() { return reinterpret_cast<Tally *>(this + 1); }
  static size_t bytesFor(size_t Capacity) {
    return sizeof(Tallies) + (Capacity * sizeof(Tally));
  }
  DEADBYTE_INLINE Tally &slotOf(OriginId From) {
    uint32_t I = (From * 0x9E3779B1U) >> 16;
    for (;; ++I) {
      Tally &Slot = slots()[I & (Capacity - 1)];
      if (Slot.From == From || !Slot.From)
        return Slot;
    }
  }
};

static constexpr unsigned MostSteps = 60;
/// Once logs keep this many steps in all, new ones keep only their first few.
static constexpr size_t StepBudget = 1U << 17;

static uint32_t FreeLogs;
static size_t KeptSteps;

static uint32_t newLog(uint32_t Trail) {
  Locked Hold(TablesLock);
  uint32_t Id = FreeLogs;
  if (Id)
    FreeLogs = Logs[Id].Trail;
  else
    Id = Logs.add({});
  if (Id)
    Logs[Id] = {Logs[Id].First, nullptr, Trail, 0, Log::FirstSteps, {}};
  return Id;
}

static void replaceSteps(Log &Own, Step *Steps, unsigned Capacity) {
  Step *Old = Own.Steps;
  unsigned OldCapacity = Own.Capacity;
  Own.Steps = Steps;
  Own.Capacity = Capacity;
  fetchAdd(KeptSteps, size_t{Capacity} - OldCapacity);
  if (Old != Own.First)
    freeZeroed(Old, OldCapacity);
}

static void replaceTallies(Log &Own, Tallies *New) {
  Tallies *Old = Own.Earlier;
  storeRelease(Own.Earlier, New);
  if (Old)
    freeInternal(Old, Tallies::bytesFor(Old->Capacity));
}

void discard(History Old) {
  if (!Old.IsLog || !Old.Id)
    return;
  Log &Own = Logs[Old.Id];
  Own.Used = 0;
  if (IsHosted && Own.Steps != Own.First)
    replaceSteps(Own, Own.First, Log::FirstSteps);
  replaceTallies(Own, nullptr);
  Locked Hold(TablesLock);
  Own.Trail = FreeLogs;
  FreeLogs = Old.Id;
}

size_t bytesOf(History Of) {
  const Log &Own = Logs[Of.Id];
  return sizeof(Log) + (Own.Capacity * sizeof(Step)) +
         (Own.Earlier ? Tallies::bytesFor(Own.Earlier->Capacity) : 0);
}

static void growTallies(Log &Own) {
  Tallies *Old = Own.Earlier;
  uint32_t Capacity = Old ? Old->Capacity * 2 : 8;
  auto *New =
      static_cast<Tallies *>(allocateInternal(Tallies::bytesFor(Capacity)));
  *New = {Capacity, Old ? Old->Size : 0};
  for (uint32_t I = 0; Old && I < Old->Capacity; ++I)
    if (Old->slots()[I].From)
      New->slotOf(Old->slots()[I].From) = Old->slots()[I];
  replaceTallies(Own, New);
}

static __attribute__((noinline)) void tallyNewOrigin(Log &Own, OriginId From) {
  if (IsHosted && Own.Earlier->Size >= Tallies::MostFine) {
    OriginId Coarse = coarsen(From, /*DropStack=*/false);
    if (Own.Earlier->Size >= Tallies::MostCoarse &&
        !Own.Earlier->slotOf(Coarse).From)
      Coarse = coarsen(From, /*DropStack=*/true);
    From = Coarse ? Coarse : From;
  }
  if (4 * Own.Earlier->Size >= 3 * Own.Earlier->Capacity)
    growTallies(Own);
  Tallies::Tally &Slot = Own.Earlier->slotOf(From);
  Own.Earlier->Size += !Slot.From;
  Slot.From = From;
  ++Slot.Times;
}

/// Moves all but the latest quarter of the steps into the tallies.
static void fold(Log &Own) {
  if (!Own.Earlier)
    growTallies(Own);
  unsigned Kept = (Own.Used + 3) / 4;
  unsigned Folded = Own.Used - Kept;
  Step *Steps = Own.Steps;
  for (unsigned I = 0; I < Folded; ++I) {
    Tallies::Tally &Slot = Own.Earlier->slotOf(Steps[I].From);
    if (Slot.From) [[likely]]
      ++Slot.Times;
    else
      tallyNewOrigin(Own, Steps[I].From);
  }
  for (unsigned I = 0; I < Kept; ++I)
    Steps[I] = Steps[Folded + I];
  Own.Used = Kept;
}

static void makeRoom(Log &Own) {
  if (!IsHosted || Own.Capacity >= MostSteps ||
      loadRelaxed(KeptSteps) > StepBudget) {
    fold(Own);
    return;
  }
  unsigned Capacity = min(Own.Capacity * 4U, MostSteps);
  auto *Steps = allocateZeroed<Step>(Capacity);
  copyBytes(Steps, Own.Steps, Own.Used * sizeof(Step));
  replaceSteps(Own, Steps, Capacity);
}

void append(History &To, Step Made) {
  if (!Made.From)
    return;
  if (!To.IsLog) {
    if (uint32_t Next = extendTrail(To.Id, Made)) {
      To.Id = Next;
      return;
    }
    To = {newLog(To.Id), true};
  }
  if (!To.Id)
    return;
  Log &Own = Logs[To.Id];
  if (Own.Used >= Own.Capacity)
    makeRoom(Own);
  Own.Steps[Own.Used] = Made;
  ++Own.Used;
}

/// A reader without the lock may meet the remains of a log that was just freed.
static bool isOrigin(OriginId From) { return From && From < Origins.end(); }

static uint32_t trailOf(History Of) {
  return Of.IsLog && Of.Id ? Logs[Of.Id].Trail : Of.Id;
}

static void forEachOwnStep(const Log &Own, FunctionRef<void(Step)> Visit) {
  const Step *Steps = Own.Steps;
  for (unsigned I = 0; I < Own.Used; ++I)
    if (Step Each = Steps[I]; isOrigin(Each.From))
      Visit(Each);
}

static void forEachOwnTally(const Log &Own,
                            FunctionRef<void(OriginId, uintptr_t)> Visit) {
  Tallies *Earlier = loadAcquire(Own.Earlier);
  for (uint32_t I = 0; Earlier && I < loadRelaxed(Earlier->Capacity) &&
                       Earlier == loadRelaxed(Own.Earlier);
       ++I)
    if (Tallies::Tally Each = Earlier->slots()[I]; isOrigin(Each.From))
      Visit(Each.From, Each.Times);
  forEachOwnStep(Own, [&](Step Each) { Visit(Each.From, 1); });
}

void forEachTally(History Of, FunctionRef<void(OriginId, uintptr_t)> Visit) {
  forEachTrailStep(trailOf(Of), [&](Step Each) { Visit(Each.From, 1); });
  if (Of.IsLog && Of.Id)
    forEachOwnTally(Logs[Of.Id], Visit);
}

void forEachStep(History Of, FunctionRef<void(Step)> Visit) {
  bool HasLog = Of.IsLog && Of.Id;
  if (!HasLog || !Logs[Of.Id].Earlier)
    forEachTrailStep(trailOf(Of), Visit);
  if (HasLog)
    forEachOwnStep(Logs[Of.Id], Visit);
}

const RefRule *ruleOf(History Of) {
  if (!Of.Id)
    return nullptr;
  OriginId From =
      Of.IsLog ? Logs[Of.Id].Steps[0].From : lastOfTrail(Of.Id).From;
  return isOrigin(From) ? Origins[From].Rule : nullptr;
}

intptr_t netChange(History Of) {
  intptr_t Sum = 0;
  forEachTally(Of, [&](OriginId From, uintptr_t Times) {
    Sum += Origins[From].Change * static_cast<intptr_t>(Times);
  });
  return Sum;
}

Origin birthOf(History Of) {
  Origin Birth;
  forEachTally(Of, [&](OriginId From, uintptr_t) {
    if (Origins[From].Action == RefAction::Create)
      Birth = Origins[From];
  });
  return Birth;
}

void creditOrigins(History Of) {
  auto Credit = [](OriginId From, uintptr_t Times) {
    uint32_t &Clean = Origins[From].Clean;
    if (uint32_t Before = loadRelaxed(Clean); Before < Origin::MostClean)
      storeRelaxed(Clean, min<uintptr_t>(Before + Times, Origin::MostClean));
  };
  if (!IsHosted || !Of.Id)
    return;
  if (isAmongFirstDeaths(trailOf(Of)))
    forEachTrailStep(trailOf(Of), [&](Step Each) { Credit(Each.From, 1); });
  // A sample of the later logs says as much.
  static uint32_t Deaths;
  if (!Of.IsLog)
    return;
  uint32_t Before = loadRelaxed(Deaths);
  storeRelaxed(Deaths, Before + 1);
  if (Before < 1U << 16 || Before % 16 == 0)
    forEachOwnTally(Logs[Of.Id], Credit);
}

} // namespace deadbyte::refs
