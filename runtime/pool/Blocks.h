// The life of a pool's block: its entry, its fill bytes, and what becomes of
// the entries around it. All of it needs PoolLock.
#ifndef DEADBYTE_RUNTIME_POOL_BLOCKS_H
#define DEADBYTE_RUNTIME_POOL_BLOCKS_H

#include "runtime/block/Verify.h"
#include "runtime/pool/Pools.h"

namespace deadbyte::pool {

Block factsOf(const Entry &Subject);
const char *nameOf(Ending How);

/// The innermost of a heap's entries that starts at Address.
Entry *findEntryAt(const Heap &Of, uintptr_t Address);

/// Calls Visit(Begin, End) with each part of a block that `keep` leaves to us.
template <typename Visitor>
DEADBYTE_INLINE void forEachUnkept(const Entry &Subject, Visitor Visit) {
  const HeapTraits &Traits = Subject.Owner->Of->Traits;
  if (IsHosted && Traits.KeepBegin == Traits.KeepEnd) [[likely]] {
    Visit(Subject.Address, Subject.end());
    return;
  }
  const uint32_t Size = Subject.Size;
  for (uint32_t Begin = 0, End = min(Traits.KeepBegin, Size), Left = 2; Left--;
       Begin = Traits.KeepEnd, End = Size)
    if (Begin < End)
      Visit(Subject.Address + Begin, Subject.Address + End);
}

/// Records a block that its allocator has just handed out, in place of whatever
/// was recorded there. Returns null if there is no room for the record.
Entry *admit(const Entry &Wanted);
/// These two tell the layer of reference counts.
void tellAllocated(const Entry &Fresh);
void tellFreed(const Entry &Dying);
/// Writes a new block's pads, and Byte over all but its first Skipped bytes.
void fillNew(const Entry &Fresh, size_t Skipped, unsigned char Byte);

/// Whether prebuilt code seems to have freed a live block unseen, and to have
/// made a larger one in its place.
bool looksReplaced(const Entry &Subject);
/// Whether the pads, or the poison of a held block, have been overwritten.
bool isDamaged(const Entry &Subject);
/// Reports that damage.
void verify(const Entry &Subject, const Occasion &When);

/// Ends a live block and all that was carved out of it, and leaves its state to
/// one of the two calls below.
void noteFreed(Entry &Dying, Site Where, Ending How);
void poison(Entry &Freed, Life State);
/// The allocator has it back. From now on accesses are found by address.
void handBack(Entry &Freed);
/// The part of noteFreed that ends what was carved out of a block.
void endBlocksIn(const Entry &Dying);
/// Ends the blocks of a pool whose reset or destroy has returned.
void retireBlocksOf(Pool &Owner, Site Where, Ending How);
/// Checks the pads of a pool's live blocks, before its reset or destroy starts.
/// Those that can keep their poison end here already.
void prepareToRetire(Pool &Owner, Site Where, Ending How, const Caller &From);

/// Drops a record that no longer says what its memory holds.
void forget(Entry &Stale);
/// The same for a freed block. A live one stays, but is no longer guarded.
void distrust(Entry &Doubtful);
/// Forgets the freed blocks in a range.
void forgetFreed(uintptr_t Begin, uintptr_t End);
/// Ends the blocks and pools in memory that goes away. Around is the block that
/// held it, if any.
void forgetMemory(uintptr_t Begin, uintptr_t End, const Block *Around);

} // namespace deadbyte::pool

#endif
