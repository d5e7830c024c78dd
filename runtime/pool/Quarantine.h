// The frees that one pool has yet to hear of, oldest first. Each comes with the
// arguments of its call and with the bytes that poison has replaced, because
// the real free must find the block as the program left it.
#ifndef DEADBYTE_RUNTIME_POOL_QUARANTINE_H
#define DEADBYTE_RUNTIME_POOL_QUARANTINE_H

#include "abi/PoolHooks.h"
#include "runtime/pool/Entry.h"

namespace deadbyte::pool {

struct DelayedFree {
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

  uintptr_t *arguments() { return reinterpret_cast<uintptr_t *>(this + 1); }
  uintptr_t bytes() { return addressOf(arguments() + ArgumentCount); }
  size_t footprint() const {
    return sizeof(*this) + (ArgumentCount * sizeof(uintptr_t)) +
           roundUp(ByteCount, sizeof(uintptr_t));
  }
};

/// What a block counts for. Where memory is scarce, so do its pads and records.
inline uint32_t weightOf(const Entry &Held) {
  return IsHosted ? Held.Size
                  : Held.extentSize() + sizeof(Entry) + sizeof(DelayedFree);
}

/// It only orders the frees. Every call needs PoolLock.
class Quarantine {
public:
  size_t size() const { return Count; }
  size_t weight() const { return Weight; }
  /// The weight of all pools' quarantines together.
  static size_t totalWeight() { return TotalWeight; }

  /// Leaves the arguments and bytes to the caller. Null if there is no memory.
  DelayedFree *push(const DelayedFree &Newest);
  DelayedFree &oldest() const;
  /// One that will soon be the oldest, or null.
  const DelayedFree *upcoming(unsigned Distance) const;
  void pop();
  /// Drops every free that is left, and gives the memory back.
  void clear();
  void forEach(FunctionRef<void(DelayedFree &)> Visit) const;

private:
  struct Segment;
  bool grow(size_t Needed);

  static inline size_t TotalWeight = 0;
  Segment *First = nullptr;
  Segment *Last = nullptr;
  Segment *Spare = nullptr;
  size_t Count = 0;
  size_t Weight = 0;
};

} // namespace deadbyte::pool

#endif
