#include "runtime/refs/History.h"
#include "runtime/base/Bytes.h"
#include "runtime/refs/Trails.h"

namespace deadbyte::refs {

/// A hash table of origins.
struct Tallies {
  struct Tally {
    uint64_t From : OriginBits;
    uint64_t Times : 64 - OriginBits;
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
  /// Origins are numbered as they come, so those of one object are often in a
  /// row, and their low bits tell them apart best.
  Tally &slotOf(OriginId From) {
    for (uint32_t I = From;; I += (From >> 8) | 1) {
      Tally &Slot = slots()[I & (Capacity - 1)];
      if (Slot.From == From || !Slot.From)
        return Slot;
    }
  }
};

/// The places in the table that a wide log takes. An odd number spreads the
/// logs over the processor's cache.
static constexpr unsigned WideRoom = 9;
static constexpr unsigned WideSteps =
    Log::NarrowSteps + ((WideRoom - 1) * sizeof(Log) / sizeof(Step));
static constexpr size_t MostWideLogs = 1U << 16;

/// The narrow ones and the wide ones.
static uint32_t FreeLogs[2];
static size_t WideLogs;

static bool isWide(const Log &Own) { return Own.Capacity == WideSteps; }

/// Needs TablesLock.
static uint32_t newLog(uint32_t Trail, bool Wide) {
  uint32_t Id = FreeLogs[Wide];
  if (Id)
    FreeLogs[Wide] = Logs[Id].Trail;
  else
    Id = Logs.add({}, Wide ? WideRoom : 1);
  if (!Id)
    return 0;
  Logs[Id].Trail = Trail;
  Logs[Id].Used = 0;
  Logs[Id].Capacity = Wide ? WideSteps : Log::NarrowSteps;
  if (Wide)
    storeRelaxed(WideLogs, WideLogs + 1);
  return Id;
}

static void replaceTallies(Log &Own, Tallies *New) {
  Tallies *Old = Own.Earlier;
  storeRelease(Own.Earlier, New);
  if (Old)
    freeInternal(Old, Tallies::bytesFor(Old->Capacity));
}

void freeLog(uint32_t Id) {
  Log &Own = Logs[Id];
  replaceTallies(Own, nullptr);
  Own.Used = 0;
  Own.Trail = FreeLogs[isWide(Own)];
  FreeLogs[isWide(Own)] = Id;
  if (isWide(Own))
    storeRelaxed(WideLogs, WideLogs - 1);
}

void discard(History Old) {
  if (!Old.IsLog || !Old.Id)
    return;
  Locked Hold(TablesLock);
  freeLog(Old.Id);
}

size_t bytesOf(History Of) {
  const Log &Own = Logs[Of.Id];
  return (sizeof(Log) * (isWide(Own) ? WideRoom : 1)) +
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

static __attribute__((noinline)) void tallySlowly(Log &Own, OriginId From) {
  if (Tallies::Tally &Known = Own.Earlier->slotOf(From); Known.From) {
    ++Known.Times;
    return;
  }
  if (Own.Earlier->Size >= Tallies::MostFine) {
    OriginId Coarse = coarsen(From, /*DropStack=*/false);
    if (Own.Earlier->Size >= Tallies::MostCoarse &&
        !Own.Earlier->slotOf(Coarse).From)
      Coarse = coarsen(From, /*DropStack=*/true);
    From = Coarse ? Coarse : From;
  }
  if (2 * Own.Earlier->Size >= Own.Earlier->Capacity)
    growTallies(Own);
  Tallies::Tally &Slot = Own.Earlier->slotOf(From);
  Own.Earlier->Size += !Slot.From;
  Slot.From = From;
  ++Slot.Times;
}

/// Tallies steps until one's origin is not in the first slot that it could be.
static DEADBYTE_INLINE const Step *tallyQuickly(Tallies &Into, const Step *Next,
                                                const Step *End) {
  uint64_t Mask = Into.Capacity - 1;
  constexpr uint64_t Once = uint64_t{1} << OriginBits;
#pragma unroll 2
  for (; Next != End; ++Next) {
    auto Made = __builtin_bit_cast(uint64_t, *Next);
    Tallies::Tally &Slot = Into.slots()[Made & Mask];
    auto Word = __builtin_bit_cast(uint64_t, Slot);
    if ((Word ^ Made) % Once) [[unlikely]]
      break;
    Slot = __builtin_bit_cast(Tallies::Tally, Word + Once);
  }
  return Next;
}

/// Moves all but the latest quarter of the steps into the tallies.
static __attribute__((noinline)) void fold(Log &Own) {
  if (!Own.Earlier)
    growTallies(Own);
  unsigned Kept = (Own.Used + 3) / 4;
  Step *Steps = Own.Steps;
  const Step *End = Steps + Own.Used - Kept;
  for (const Step *Next = Steps; Next != End; ++Next) {
    if ((Next = tallyQuickly(*Own.Earlier, Next, End)) == End)
      break;
    tallySlowly(Own, Next->From);
  }
  copyBytes(Steps, End, Kept * sizeof(Step));
  Own.Used = Kept;
}

/// Moves a narrow log to a wide one, if there is one to be had.
static __attribute__((noinline)) bool widen(History &Own) {
  if (isWide(Logs[Own.Id]) || loadRelaxed(WideLogs) >= MostWideLogs)
    return false;
  Locked Hold(TablesLock);
  uint32_t Id = newLog(0, /*Wide=*/true);
  if (!Id)
    return false;
  Logs[Id] = Logs[Own.Id];
  Logs[Id].Capacity = WideSteps;
  Logs[Own.Id].Earlier = nullptr;
  freeLog(Own.Id);
  Own.Id = Id;
  return true;
}

void append(History &To, Step Made) {
  if (!Made.From)
    return;
  if (!To.IsLog) {
    if (uint32_t Next = extendTrail(To.Id, Made)) {
      To.Id = Next;
      return;
    }
    Locked Hold(TablesLock);
    To = {newLog(To.Id, /*Wide=*/false), true};
  }
  while (To.Id && !Logs[To.Id].tryAppend(Made))
    if (!widen(To))
      fold(Logs[To.Id]);
}

/// A reader without the lock may meet the remains of a log that was just freed.
static bool isOrigin(OriginId From) { return From && From < Origins.end(); }

static uint32_t trailOf(History Of) {
  return Of.hasLog() ? Logs[Of.Id].Trail : Of.Id;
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
  if (Of.hasLog())
    forEachOwnTally(Logs[Of.Id], Visit);
}

void forEachStep(History Of, FunctionRef<void(Step)> Visit) {
  bool HasLog = Of.hasLog();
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

const Origin &birthOf(History Of) {
  static constinit Origin None;
  const Origin *Birth = &None;
  forEachTally(Of, [&](OriginId From, uintptr_t) {
    if (Origins[From].Action == RefAction::Create)
      Birth = &Origins[From];
  });
  return *Birth;
}

static void credit(OriginId From, uintptr_t Times) {
  uint32_t &Clean = Origins[From].Clean;
  if (uint32_t Before = loadRelaxed(Clean); Before < Origin::MostClean)
    storeRelaxed(Clean, min<uintptr_t>(Before + Times, Origin::MostClean));
}

static DEADBYTE_COLD void creditTrail(uint32_t Trail) {
  forEachTrailStep(Trail, [](Step Each) { credit(Each.From, 1); });
}

static DEADBYTE_COLD void creditLog(const Log &Own) {
  forEachOwnTally(Own,
                  [](OriginId From, uintptr_t Times) { credit(From, Times); });
}

void creditOrigins(History Of) {
  if (!Of.Id)
    return;
  if (isAmongFirstDeaths(trailOf(Of)))
    creditTrail(trailOf(Of));
  // A sample of the later logs says as much.
  static uint32_t Deaths;
  if (!Of.IsLog)
    return;
  uint32_t Before = loadRelaxed(Deaths);
  storeRelaxed(Deaths, Before + 1);
  if (Before < 1U << 16 || Before % 16 == 0)
    creditLog(Logs[Of.Id]);
}

} // namespace deadbyte::refs
