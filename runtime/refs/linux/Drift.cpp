#include "runtime/refs/linux/Drift.h"
#include "runtime/platform/Containers.h"
#include "runtime/refs/Reports.h"
#include "runtime/refs/linux/Audit.h"

namespace deadbyte::refs {

namespace {

/// An object as it was. Objects on one trail share their tallies.
struct Snapshot {
  int64_t Count;
  uint32_t FirstTally;
  uint32_t TallyCount;
};

struct Checkpoint {
  uint64_t Serial;
  Map<Snapshot> Objects;
  Vector<Tally> Tallies;
};

} // namespace

static constexpr unsigned KeptCheckpoints = 8;
static constexpr unsigned MostNotes = 20;

static constinit Mutex CheckpointLock;
static constinit Checkpoint Checkpoints[KeptCheckpoints]{};
static unsigned Taken;
/// The serial of the latest checkpoint that is no longer kept.
static uint64_t ForgottenSerial;

static void forEachLiveCount(
    FunctionRef<void(uintptr_t, History, const Block *, int64_t)> Visit) {
  forEachEntry(0, UINTPTR_MAX, [&](uintptr_t Key, Entry Found) {
    const RefRule *Rule = ruleOf(Found.history());
    if (Found.IsDead || Found.IsDrained || !Rule)
      return;
    Block Owner;
    bool InBlock = findBlock(Key, Owner);
    if (!isObservable(Key, InBlock ? &Owner : nullptr))
      return;
    Visit(Key, Found.history(), InBlock ? &Owner : nullptr,
          Rule->CountBytes ? readCount(*Rule, Key)
                           : netChange(Found.history()));
  });
}

void takeCheckpoint(uint64_t Serial) {
  Locked Hold(CheckpointLock);
  Checkpoint &New = Checkpoints[Taken++ % KeptCheckpoints];
  ForgottenSerial = New.Serial;
  New.Serial = Serial;
  New.Objects.release();
  New.Tallies.release();
  Map<Snapshot> OfTrail;
  forEachLiveCount(
      [&](uintptr_t Key, History Own, const Block *, int64_t Count) {
        Snapshot Fresh{};
        Snapshot &Made = Own.IsLog ? Fresh : OfTrail[Own.Id];
        if (!Made.TallyCount) {
          Made.FirstTally = New.Tallies.size();
          forEachTally(Own, [&](OriginId From, uint64_t Times) {
            New.Tallies.push({From, Times});
            ++Made.TallyCount;
          });
        }
        Made.Count = Count;
        New.Objects[Key] = Made;
      });
  OfTrail.release();
}

static void noteDrift(uintptr_t Key, const Block *Owner, int64_t Drift,
                      const Tally *Settled, size_t SettledCount) {
  Headline Line;
  nameObject(Line, Key) << " has " << max(Drift, -Drift)
                        << (Drift > 0 ? " more" : " fewer")
                        << (max(Drift, -Drift) == 1 ? " reference"
                                                    : " references")
                        << " than at the checkpoint";
  Record Note(Line.text());
  addObject(Note, Key, Owner,
            {.Drift = Drift > 0 ? 1 : -1,
             .Settled = Settled,
             .SettledCount = SettledCount});
  Note.send();
}

size_t reportDrift(uint64_t Serial) {
  Locked Hold(CheckpointLock);
  // A checkpoint from before the first history has no snapshots, and needs
  // none.
  static constinit Checkpoint Empty{};
  const Checkpoint *Then = &Empty;
  for (const Checkpoint &Each : Checkpoints)
    if (Each.Serial == Serial)
      Then = &Each;
  if (Then == &Empty && Serial <= ForgottenSerial) {
    Record("counts are kept for the latest 8 checkpoints only, and this one is "
           "older")
        .send();
    return 0;
  }
  size_t Drifted = 0;
  forEachLiveCount([&](uintptr_t Key, History Own, const Block *Owner,
                       int64_t Count) {
    if (Owner && Owner->Serial >= Serial)
      return;
    const Snapshot *Old = Then->Objects.find(Key);
    int64_t Drift =
        Old ? Count - Old->Count : netChange(Own) - birthOf(Own).Change;
    if (!Drift || ++Drifted > MostNotes)
      return;
    // An object that had no history then had been born all the same.
    Tally Birth{};
    forEachTally(Own, [&](OriginId From, uintptr_t Times) {
      if (Origins[From].Action == RefAction::Create)
        Birth = {From, Times};
    });
    noteDrift(Key, Owner, Drift, Old ? &Then->Tallies[Old->FirstTally] : &Birth,
              Old ? Old->TallyCount : Birth.Times);
  });
  return Drifted;
}

} // namespace deadbyte::refs
