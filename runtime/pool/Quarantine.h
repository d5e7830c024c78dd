// The frees that one pool has yet to hear of, oldest first. Each comes with the
// arguments of its call and with the bytes that poison has replaced, because
// the real free must find the block as the program left it.
#ifndef DEADBYTE_RUNTIME_POOL_QUARANTINE_H
#define DEADBYTE_RUNTIME_POOL_QUARANTINE_H

#include "abi/PoolHooks.h"
#include "runtime/pool/Entry.h"

namespace deadbyte::pool {

struct DelayedFree {
#ifndef __linux__
  DelayedFree *Next;
#endif
  /// It may stand for another block by now, if the memory went away.
  Entry *Held;
  uintptr_t Serial;
  /// Null once its module is unloaded.
  PoolReplay Replay;
  uint32_t Weight;
  uint32_t ByteCount;
  uint16_t ArgumentCount;
  /// A bit for each argument that points to something other than the pool.
  uint16_t Pointers;
#ifdef __linux__
  /// Only for fetching the block ahead of time.
  uint32_t Size;
  uintptr_t Address;
#endif

  uintptr_t *arguments() { return reinterpret_cast<uintptr_t *>(this + 1); }
  uintptr_t bytes() { return addressOf(arguments() + ArgumentCount); }
  size_t footprint() const { return footprint(ArgumentCount, ByteCount); }
  static size_t footprint(size_t ArgumentCount, size_t ByteCount) {
    return sizeof(DelayedFree) + (ArgumentCount * sizeof(uintptr_t)) +
           roundUp(ByteCount, sizeof(uintptr_t));
  }
};

/// What a block counts for. Where memory is scarce, so do its pads and records.
inline uint32_t weightOf(const Entry &Held) {
  return IsHosted ? Held.Size
                  : Held.extentSize() + sizeof(Entry) + sizeof(DelayedFree);
}

/// It only orders the frees. Every call needs the pool's zone.
class Quarantine {
public:
  size_t size() const { return Count; }
  size_t weight() const { return Weight; }
#ifdef __linux__
  /// Makes its weight a part of Sum from now on.
  void countIn(size_t &Sum);
  /// Visits up to so many of the oldest, and fetches as many more into the
  /// cache.
  void forOldest(size_t Wanted,
                 FunctionRef<void(const DelayedFree &)> Visit) const;
#endif

  /// Leaves the call, its arguments and the bytes to the caller. Null if there
  /// is no memory.
  DelayedFree *push(Entry &Held, uint32_t Weight, unsigned ArgumentCount = 0,
                    uint32_t ByteCount = 0);
  DelayedFree &oldest() const;
  void pop();
  /// Drops every free that is left, and gives the memory back.
  void clear();
  void forEach(FunctionRef<void(DelayedFree &)> Visit) const;

private:
#ifdef __linux__
  struct Segment;
  bool grow(size_t Needed);
  void addWeight(size_t Change);
  void dropFirstSegment();

  size_t *Total = nullptr;
  Segment *First = nullptr;
  Segment *Last = nullptr;
  Segment *Spare = nullptr;
#else
  DelayedFree *First = nullptr;
  DelayedFree *Last = nullptr;
#endif
  size_t Count = 0;
  size_t Weight = 0;
};

} // namespace deadbyte::pool

#endif
