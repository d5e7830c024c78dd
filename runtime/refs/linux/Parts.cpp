#include "runtime/refs/linux/Parts.h"
#include "runtime/platform/Containers.h"
#include "runtime/refs/Describe.h"

namespace deadbyte::refs {

/// If the two have the same callers, how far the call that leads to the free is
/// past the release; or else 0. Either may have lost its outer frames.
static uint64_t distanceBetween(Frames Release, Frames Free) {
  for (unsigned Start = 1; Start < Free.Size && Release.Size > 1; ++Start) {
    const unsigned Length = min(Release.Size - 1, Free.Size - Start);
    unsigned Same = 0;
    while (Same < Length &&
           Release.Data[1 + Same].Offset == Free.Data[Start + Same].Offset)
      ++Same;
    if (Same == Length)
      return Free.Data[Start - 1].Offset - Release.Data[0].Offset;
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
  if (Distances.size())
    forEachEntry(0, UINTPTR_MAX, [&](uintptr_t Key, Entry Found) {
      if (!Found.IsDead && !Found.IsDrained)
        return;
      const uint64_t *Distance = Distances.find(lastReleaseIn(Found.history()));
      if (!Distance || *Distance > Nearest)
        return;
      Matches = *Distance == Nearest ? Matches + 1 : 1;
      Nearest = *Distance;
      Whole = Key;
    });
  Distances.release();
  if (Matches != 1)
    return;
  addHistory(Into.add("freed_with{"), Whole, {.Drift = -1});
  Into.add("}");
}

} // namespace deadbyte::refs
