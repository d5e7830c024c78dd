#include "runtime/refs/linux/Parts.h"
#include "runtime/platform/Containers.h"
#include "runtime/refs/Describe.h"

namespace deadbyte::refs {

/// If the two have the same callers, how far the call that leads to Later is
/// past Earlier; or else 0. Either may have lost its outer frames.
static uint64_t distanceBetween(Frames Earlier, Frames Later) {
  for (unsigned Start = 1; Start < Later.Size && Earlier.Size > 1; ++Start) {
    const unsigned Length = min(Earlier.Size - 1, Later.Size - Start);
    unsigned Same = 0;
    while (Same < Length &&
           Earlier.Data[1 + Same].Offset == Later.Data[Start + Same].Offset)
      ++Same;
    if (Same == Length)
      return Later.Data[Start - 1].Offset - Earlier.Data[0].Offset;
  }
  return 0;
}

static OriginId lastReleaseIn(History Of) {
  OriginId Last = 0;
  forEachStep(Of, [&](Step Each) {
    if (Origins[Each.From].Change < 0)
      Last = Each.From;
  });
  return Last;
}

/// A shared_ptr allocates its counts just after the object that it adopts.
/// Gives their serial if they may be Part's, or else the highest there is.
static uint64_t serialOfAdopter(uintptr_t Key, History Own, const Block &Part) {
  constexpr uint64_t NearBytes = 512;
  const RefRule *Rule = ruleOf(Own);
  Block Counts;
  if (!Rule || Rule->Library != RefLibrary::SharedPtr ||
      !findBlock(Key, Counts) || Counts.Serial < Part.Serial)
    return UINT64_MAX;
  const uint64_t Distance =
      distanceBetween(framesOf(Part.Allocated), framesOf(Counts.Allocated));
  return Distance && Distance < NearBytes ? Counts.Serial : UINT64_MAX;
}

void addWholeOf(Record &Into, const Block &Part) {
  Map<uint64_t> Distances;
  for (OriginId Id = 1; Id < Origins.end(); ++Id)
    if (Origins[Id].Change < 0)
      if (uint64_t Distance =
              distanceBetween(Origins[Id].frames(), framesOf(Part.Freed)))
        Distances[Id] = Distance;
  uint64_t Nearest = UINT64_MAX;
  uintptr_t Whole = 0;
  size_t Matches = 0;
  uint64_t Adopter = UINT64_MAX;
  if (Distances.size())
    forEachEntry(0, UINTPTR_MAX, [&](uintptr_t Key, Entry Found) {
      if (!Found.IsDead && !Found.IsDrained)
        return;
      const uint64_t *Distance = Distances.find(lastReleaseIn(Found.history()));
      if (!Distance || *Distance > Nearest)
        return;
      Matches = *Distance == Nearest ? Matches + 1 : 1;
      Nearest = *Distance;
      const uint64_t Serial = serialOfAdopter(Key, Found.history(), Part);
      if (Matches == 1 || Serial < Adopter) {
        Whole = Key;
        Adopter = Serial;
      }
    });
  Distances.release();
  if (Matches != 1 && Adopter == UINT64_MAX)
    return;
  addHistory(Into.add("freed_with{"), Whole, {.Drift = -1});
  Into.add("}");
}

} // namespace deadbyte::refs
