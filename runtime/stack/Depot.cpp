#include "runtime/stack/Depot.h"
#include "runtime/platform/Containers.h"

namespace deadbyte {

constinit Mutex DepotLock;

namespace {
/// The main thread's site of a stack owns the frames; the others refer to it.
struct Entry {
  const Frame *Data;
  uint32_t Thread;
  union {
    uint32_t Depth;
    Site Shared;
  };
};
} // namespace

static constexpr unsigned PageBits = 13;
static constexpr Site PageSites = 1U << PageBits;
/// A program that starts threads without end must not grow the depot with them.
static constexpr uint32_t AlwaysNamedThreads = 1024;
static constexpr size_t LateThreadSites = 32 * KiB;

/// Pages never move, so sites are read without the lock.
static Entry *Pages[1U << (SiteBits - PageBits)];
static Site LastSite;
static constinit Map<Site, uint64_t> SiteOfHash;

static Entry &entryOf(Site Where) {
  return Pages[Where >> PageBits][Where % PageSites];
}

static Site addSite(const Entry &Added) {
  if (LastSite + 1 == 1U << SiteBits)
    return 0;
  Entry *&Page = Pages[++LastSite >> PageBits];
  if (!Page)
    Page = allocateZeroed<Entry>(PageSites);
  entryOf(LastSite) = Added;
  return LastSite;
}

static Site internFrames(Frames Stack) {
  uint64_t Hash = Stack.Size;
  for (Frame Each : Stack)
    Hash = mixHash(Hash, __builtin_bit_cast(uint64_t, Each));
  Site &Known = SiteOfHash[Hash | 1];
  if (!Known) {
    Frame *Copy = allocateZeroed<Frame>(Stack.Size);
    copyBytes(Copy, Stack.Data, Stack.Size * sizeof(Frame));
    Known = addSite({.Data = Copy, .Thread = 0, .Depth = Stack.Size});
  }
  return Known;
}

Site internSite(Frames Stack, uint32_t Thread) {
  static size_t LateSites;
  Locked Hold(DepotLock);
  Site Shared = internFrames(Stack);
  if (!Thread || !Shared)
    return Shared;
  // These keys are even, and those of stacks odd.
  auto KeyOf = [&] { return (uint64_t{Thread} << 32) | (Shared << 1); };
  if (Thread >= AlwaysNamedThreads && !SiteOfHash.find(KeyOf()) &&
      ++LateSites > LateThreadSites)
    Thread = UnknownThread;
  Site &Known = SiteOfHash[KeyOf()];
  if (!Known)
    Known = addSite({.Data = nullptr, .Thread = Thread, .Shared = Shared});
  return Known;
}

uint32_t threadOf(Site Where) { return Where ? entryOf(Where).Thread : 0; }

Site withoutThread(Site Where) {
  return threadOf(Where) ? entryOf(Where).Shared : Where;
}

Frames framesOf(Site Where) {
  if (!Where)
    return {};
  const Entry &Owner = entryOf(withoutThread(Where));
  return {Owner.Data, Owner.Depth};
}

} // namespace deadbyte
