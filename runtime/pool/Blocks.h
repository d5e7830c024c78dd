// The life of a pool's block: its entry, its fill bytes, and what becomes of
// the entries around it. What concerns one block needs only its
// zone, unless others were carved out of it.
#ifndef DEADBYTE_RUNTIME_POOL_BLOCKS_H
#define DEADBYTE_RUNTIME_POOL_BLOCKS_H

#include "runtime/block/Verify.h"
#include "runtime/pool/ActiveCalls.h"

namespace deadbyte::pool {

/// Firmware links these only with the hooks that set them. Any hook sets the
/// first two, which Linux calls directly.
struct EntryObserverTable {
  void (*EndBlocksIn)(const Entry &Dying);
  void (*VerifyIfOurs)(const Entry &Subject, const Occasion &When);
  /// There, null until some pool has begun to close.
  bool (*IsBeingClosed)(const Pool &Doomed);
};
inline constinit EntryObserverTable EntryObservers{
    nullptr, nullptr, IsHosted ? isBeingClosed : nullptr};

void getFacts(const Entry &Subject, Block &Into);
DEADBYTE_ALWAYS_INLINE Block factsOf(const Entry &Subject) {
  Block Facts;
  getFacts(Subject, Facts);
  return Facts;
}
const char *nameOf(Ending How);

/// The innermost of a heap's entries that starts at Address.
Entry *findEntryAt(const Heap &Of, uintptr_t Address);
/// The same, if it is live.
Entry *findLiveAt(const Heap &Of, uintptr_t Address);

/// An allocator that splits and merges writes headers this near a new block.
constexpr size_t HeaderBytes = 64;

/// Records a block that its allocator has just handed out, in place of whatever
/// was recorded there. Returns null if there is no room for the record. A claim
/// of its extent, and of HeaderBytes around it, will do.
Entry *admit(const Entry &Wanted);
/// Notes that something is recorded inside a live block.
void makeHost(Entry &Around);
/// These two tell the layer of reference counts.
void tellAllocated(const Entry &Fresh);
void tellFreed(const Entry &Dying);

/// Ends a live block and all that was carved out of it, and leaves its state to
/// poison or handBack.
void noteFreed(Entry &Dying, Site Where, Ending How);
/// The allocator has it back. From now on accesses are found by address.
void handBack(Entry &Freed);
/// Undoes what handBack did to the filter, if it did anything.
void unmark(const Entry &Subject);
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
/// Forgets the freed blocks in a range that have reached a state.
void forgetFreed(uintptr_t Begin, uintptr_t End, Life From = Life::Held);
/// Ends the blocks and pools in memory that goes away. Around is the block that
/// held it, if any.
void forgetMemory(uintptr_t Begin, uintptr_t End, const Block *Around);

} // namespace deadbyte::pool

#endif
