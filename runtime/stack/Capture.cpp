// Finds the site of a stack by its quick hash: of the frames that unwind tables
// give in prebuilt code, and that frame pointers give from the first
// instrumented frame on.
#include "runtime/stack/QuickSite.h"
#include "runtime/stack/TracedStack.h"
#include "runtime/stack/Walker.h"

namespace deadbyte {

#ifdef DEADBYTE_STATIC
/// A static program's C library calls malloc while it builds its own table of
/// modules, before which there is no looking anything up.
/// Volatile, or the optimiser runs the constructor ahead of time.
static volatile bool LibraryIsReady;
__attribute__((constructor(101))) static void noteLibraryIsReady() {
  LibraryIsReady = true;
}
#else
static constexpr bool LibraryIsReady = true;
#endif

static __attribute__((noinline)) Site traceSite(uint64_t Quick,
                                                const Caller &From) {
  TracedStack Stack(From, Settings.StackDepth, Quick);
  return Stack.number(hashOfSite(thisThread(), Stack.hash(), 0), KnownSites,
                      [&] { return Stack.intern(); });
}

static DEADBYTE_INLINE Site siteOfHash(uint64_t Hash, const Caller &From) {
  if (Site Known = KnownSites.find(Hash)) [[likely]]
    return Known;
  return traceSite(Hash, From);
}

static __attribute__((noinline)) Site captureAnySite(const Caller &From) {
  if (!LibraryIsReady && From.Foreign)
    return 0;
  ThreadState &Thread = thisThread();
  Walker Stack = walkerFrom(From, Thread);
  uint64_t Hash = addToHash(1, Stack.pc());
  unsigned Steps = Settings.StackDepth - 1;
  auto Add = [&](uintptr_t Pc) {
    Hash = addToHash(Hash, Pc);
    --Steps;
  };
  if (!From.Foreign || Stack.leavePrebuilt(Steps, Add))
    while (Steps && Stack.stepByFramePointer())
      Add(Stack.pc());
  return siteOfHash(hashOfSite(Thread, Hash, 0), From);
}

Site captureSite(const Caller &From) {
  const ThreadState *Thread = ThisThread;
  if (Thread && !From.Foreign) [[likely]]
    if (uint64_t Above =
            hashOfCallers(*Thread, From.FramePointer, Settings.StackDepth))
      return siteOfHash(hashOfSite(*Thread, Above, From.ReturnAddress), From);
  return captureAnySite(From);
}

} // namespace deadbyte
