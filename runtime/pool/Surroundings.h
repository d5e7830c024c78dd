// What the pool layer asks of the system around it. The folder linux/ defines
// all of this; a target with no main heap and no mappings needs little of it.
// Unless a comment says otherwise, the zone of the pool or block is held.
#ifndef DEADBYTE_RUNTIME_POOL_SURROUNDINGS_H
#define DEADBYTE_RUNTIME_POOL_SURROUNDINGS_H

#include "runtime/pool/Pools.h"

namespace deadbyte::pool {

/// Runs before a rule is first used, or in firmware each time. It fills in the
/// observers.
void startSurroundings();
void startPool(Pool &Made);
/// Whether the quarantines in a pool's zone hold their share of quarantine_mb.
bool areQuarantinesFull(const Pool &Asked);

// The memory under pools.

/// Arranges for forgetMemory to be called when the memory of a new
/// entry, or of a pool's own object, goes away.
void watchMemory(Entry &Added);
void watchPoolObject(Pool &Made);
void unwatchPoolObject(Pool &Old);
/// Visit must unwatch the pool that it is given.
void forEachPoolObjectIn(uintptr_t Begin, uintptr_t End,
                         FunctionRef<void(Pool &)> Visit);
void releaseTablesOf(Pool &Old);
/// Whether a block's memory is surely still there, after its allocator has run.
bool canStillRead(const Entry &Freed);
/// The live block of the main heap that starts at Address. Needs no lock.
bool findMallocBlock(uintptr_t Address, Block &Found);
/// Whether a function with this frame has yet to return. Needs no lock.
bool isFrameActive(uintptr_t Frame, uintptr_t ReturnAddress);
/// Whether Address is on this thread's stack. Needs no lock.
bool isOnOwnStack(uintptr_t Address);

/// Makes accesses to a range suspect, or undoes one such call.
void markByAddress(uintptr_t Begin, uintptr_t End);
void unmarkByAddress(uintptr_t Begin, uintptr_t End);
#ifdef __linux__
/// Fetches a block's bytes and its marks into the cache.
void prefetchBlock(uintptr_t Begin, size_t Size);
#endif

/// Keeps the facts of a freed block whose memory goes away, so that the report
/// of a later access can name it. Around is the block that held that memory.
void bury(const Entry &Freed, const Block *Around);
/// Replaces Found, which is freed, with the block that was buried inside it.
void lookForBuried(uintptr_t Address, Block &Found);

// Blocks that the main heap serves in a pool's place.

/// Null when there is no memory, or no main heap. No zone is held.
uintptr_t allocateServed(size_t Size, size_t Alignment, bool Zeroed,
                         const Caller &From);
/// Whether findServed knows the pools of a heap's blocks, in the zones held.
bool tracksOwners(const Heap &Of);
/// Makes that so from now on.
void trackOwners(Heap &Of);
void listServed(Pool &Owner, uintptr_t Address);
/// Whether one of Of's served blocks, live or freed, starts at Address. Owner
/// becomes its pool, if that is known.
bool findServed(const Heap &Of, uintptr_t Address, Block &Found, Pool *&Owner);
/// Appends the pool's served blocks to Taken, and drops them from the pool.
void takeServed(Pool &Owner, Vector<ServedBlock> &Taken);
void unlistServed(Pool &Owner, uintptr_t Address);
void moveServed(uintptr_t Address, Pool *From, Pool &To);
/// Frees the block unless that has been done. No zone is held.
void freeServed(ServedBlock Old, Site Where, const Caller &From);
/// Says that the blocks which From allocates or frees are Of's.
void nameServedAt(const Caller &From, const Heap &Of, Ending How);
/// Whether an arena that is full only because of pads may have Size more bytes
/// from the main heap. If so, they are booked.
bool mayBorrow(Pool &Full, size_t Size);

// The `runtime` of a heap.

/// No zone is held.
void startLibrary(Heap &Of);
void adaptToLibrary(Pool &Made);
/// False if another pool has taken its address unseen.
bool isSamePool(const Pool &Known);
/// Whether the pool would fail to allocate, in a way that allows no retry.
bool wouldThrow(const Pool &Asked, size_t Size, size_t Alignment);
enum class Verdict : unsigned char { Unknown, InUse, Freed };
/// What the library's own bookkeeping says of a block.
Verdict askLibraryAbout(const Entry &Doubtful);

} // namespace deadbyte::pool

#endif
