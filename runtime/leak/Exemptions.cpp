#include "runtime/leak/Exemptions.h"
#include "runtime/base/Sort.h"
#include "runtime/block/Serial.h"
#include "runtime/platform/Containers.h"

namespace deadbyte::leak {

constinit Mutex ExemptionLock;

/// Serials in rising order, for each thread's number plus one.
static constinit Map<Vector<Range>> Pauses;
static constinit Vector<Range> RootRegions;
static constinit thread_local unsigned PauseDepth;

void pauseChecking() {
  if (PauseDepth++)
    return;
  const uint64_t Now = serialCheckpoint();
  const Locked Hold(ExemptionLock);
  Vector<Range> &Own = Pauses[thisThread().Number + 1];
  if (Own.empty() || Own.back().End != Now)
    Own.push({Now, Now});
  Own.back().End = UINT64_MAX;
}

void resumeChecking() {
  if (!PauseDepth)
    return;
  if (--PauseDepth)
    return;
  const uint64_t Now = serialCheckpoint();
  const Locked Hold(ExemptionLock);
  Vector<Range> &Own = Pauses[thisThread().Number + 1];
  Own.back().End = Now;
  if (Own.back().empty())
    Own.pop();
}

static bool covers(const Vector<Range> &Serials, uint64_t Serial) {
  const Range *Found =
      partitionPoint(Serials.begin(), Serials.end(),
                     [&](Range Each) { return Each.End <= Serial; });
  return Found != Serials.end() && Found->contains(Serial);
}

bool wasAllocatedInPause(uint64_t Serial, Site Where) {
  if (!Pauses.size())
    return false;
  if (threadOf(Where) != UnknownThread) {
    const Vector<Range> *Own = Pauses.find(threadOf(Where) + 1);
    return Own && covers(*Own, Serial);
  }
  bool Found = false;
  Pauses.forEach([&](uintptr_t, const Vector<Range> &Serials) {
    Found |= covers(Serials, Serial);
  });
  return Found;
}

void addRootRegion(Range Region) {
  const Locked Hold(ExemptionLock);
  RootRegions.push(Region);
}

void removeRootRegion(Range Region) {
  const Locked Hold(ExemptionLock);
  for (size_t I = RootRegions.size(); I--;) {
    if (RootRegions[I].Begin == Region.Begin &&
        RootRegions[I].End == Region.End) {
      RootRegions[I] = RootRegions.back();
      RootRegions.pop();
      return;
    }
  }
}

void forEachRootRegion(FunctionRef<void(Range)> Visit) {
  for (Range Each : RootRegions)
    Visit(Each);
}

} // namespace deadbyte::leak
