// The allocators that rules describe, and each one's pools.
#ifndef DEADBYTE_RUNTIME_POOL_POOLS_H
#define DEADBYTE_RUNTIME_POOL_POOLS_H

#include "runtime/platform/Containers.h"
#include "runtime/pool/Quarantine.h"

namespace deadbyte::pool {

/// Stands for the pool of a call whose rule names none.
constexpr uintptr_t NoKey = UINTPTR_MAX - 1;

/// All that the rules with one name describe, in whatever module.
struct Heap {
  Heap *Next;
  HeapTraits Traits;

  // What its calls have shown so far.
  bool HasRules;
  bool IsPrebuilt;
  bool HasAlloc;
  /// No block is freed by itself.
  bool IsArena;
  /// It splits and merges free memory.
  bool Recuts;
  bool MakesPoolsUnseen;
  bool HasTree;
  /// Some block was all of a block from malloc.
  bool PassesMallocOn;

  const char *Name;
  /// Null unless its blocks are pools.
  const PoolFamilies *Families;
  /// By key plus one. Firmware searches the list instead.
  Map<Pool *> Pools;
  /// A pool's memory is never used for anything else, so a look-up that races
  /// with its end reads nothing worse than another pool.
  Pool *AllPools;
  Pool *UnusedPools;
  /// A block of no bytes can share its address with another, so it has no
  /// entry. This counts them at each address.
  Map<uint32_t> EmptyBlocks;
  uint32_t LargestSeen;

#ifdef __linux__
  /// Its functions and their wrappers, with commas between.
  Vector<char> Wrappers;
  /// Whether the pool of each of its served blocks is on record.
  bool TracksOwners;
#endif

  /// The most that one pool's quarantine may weigh.
  DEADBYTE_OUTLINE_IF_BARE size_t budget() const {
    if (Traits.BudgetBytes != HeapTraits::Unlimited)
      return Traits.BudgetBytes;
    return Traits.BudgetBlocks != HeapTraits::Unlimited
               ? SIZE_MAX
               : Settings.PoolQuarantineKB * KiB;
  }
  bool hasOnlyRealloc() const { return !HasAlloc && !Traits.HasFree; }
};

struct ServedBlock {
  uintptr_t Address;
  uint64_t Serial;
};

struct Pool {
  Pool *NextOfAll;
  Heap *Of;
  uintptr_t Key;
  HeapMode Mode;
#ifdef __linux__
  /// Its calls pass through, and its blocks get no entries.
  bool IsIgnored;
#else
  static constexpr bool IsIgnored = false;
#endif
  /// Its key still leads to it.
  bool IsKnown;
  /// It was destroyed, or its own object went away. Its live blocks are no
  /// longer judged, and the memory of its freed ones may have a new use.
  bool HasEnded;
  /// Its entries, its key, and the calls that are closing it.
  size_t Users;

  Pool *Parent;
  Pool *FirstChild;
  Pool *NextSibling;
  Pool **SiblingLink;
  Pool *NextUnused;

  Quarantine Delayed;

  bool keepsPoison() const {
    return IsHosted && Of->Traits.keepsPoison() && Mode == HeapMode::Wrap;
  }
  bool needsFrees() const { return Of->Traits.NeedsFrees && !freesNothing(); }

#ifndef __linux__
  static bool freesNothing() { return false; }
#else
  bool freesNothing() const { return FreesNothing; }

  /// In this pool a free gives nothing back, whatever the others do.
  bool FreesNothing;
  /// Its blocks have a tail pad at most, keep no bytes and own no others.
  bool IsPlain;
  /// Something has been recorded inside one of its blocks.
  bool IsHost;
  unsigned char Zone;
  unsigned Collisions;
  /// How many batches have left its quarantine, and how many of those it has
  /// been given. They differ while a thread is making the frees.
  uint32_t EvictionsBegun;
  uint32_t EvictionsDone;
  /// Its latest blocks, by a hash of their sizes. They may be anything by now.
  Entry *LatestOfSize[8];
  Vector<Entry *> Listed;
  /// How many of those are null.
  size_t Holes;
  /// The blocks that the main heap served, and some that are freed by now.
  Vector<ServedBlock> Served;
  size_t ServedFreed;
  /// Its list counts as one of its users.
  bool HasServed;
  /// What the pads have cost a full arena, less what it has borrowed since.
  intptr_t Credit;
  bool HasCredit;
  /// Its first block, and the words of its own object that pointed there.
  uintptr_t FirstBlock;
  uint32_t PointersToFirst;
  Pool *NextOnPage;
  Pool **LinkOnPage;
  /// The first word of its own object, where a library's support needs that.
  uintptr_t Signature;
#endif
};

Heap &heapOf(const PoolRule &Rule);

Heap *findHeap(Text Name);

/// Needs any zone.
Pool *findPool(Heap &Of, uintptr_t Key);
/// Makes the pool if there is none. WasCreated says that a `create` did.
Pool &poolOf(Heap &Of, uintptr_t Key, bool WasCreated = false);
/// Visits the pools that have ended too, while something still refers to them.
void forEachPool(FunctionRef<void(Pool &)> Visit);

void setKey(Pool &Moved, uintptr_t Key);
void forgetKey(Pool &Old);
/// Its children become roots, and its delayed frees are never made.
void endPool(Pool &Old);

inline void retain(Pool &Used) { ++Used.Users; }
void discard(Pool &Unused);
inline void release(Pool &Used) {
  if (!--Used.Users) [[unlikely]]
    discard(Used);
}

} // namespace deadbyte::pool

#endif
