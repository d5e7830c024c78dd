// What the entries say of an address or an access. PoolObservers lead here.
#ifndef DEADBYTE_RUNTIME_POOL_LOOKUP_H
#define DEADBYTE_RUNTIME_POOL_LOOKUP_H

#include "runtime/block/Verify.h"
#include "runtime/pool/Entry.h"

namespace deadbyte::pool {

/// It may remove the entry.
using Excuse = bool (*)(Entry &Touched, bool IsWrite);
/// The lowest of the entries whose pads or dead bytes an access touches, or
/// that it runs out of, with no excuse. IsExcused may be null.
Entry *lowestAtFault(const Access &Made, Excuse IsExcused);
/// Whether a range touches no pad and no freed block.
bool isValidInEntries(uintptr_t Address, size_t Size);
bool findInEntries(uintptr_t Address, Block &Found);
/// False if the block has no entry.
bool flagEntry(const Block &Owner, BlockFlag Flag);

// The rest needs all zones.

/// Finds the block against which the program's access is an error. Entries that
/// turn out to be stale are dropped. ByPrebuilt says who made the access.
bool blameEntry(const Access &Made, bool ByPrebuilt, Block &Found);
/// Verifies a block at no call of its own, unless others may be using its
/// bytes.
void verifyIfOurs(const Entry &Subject, const Occasion &When);
void verifyEntries(const Occasion &When);

/// The program writes to a variable by its name, so not through a block. What
/// that would be an error against is out of date.
void noteOverwritten(uintptr_t Address, size_t Size);

} // namespace deadbyte::pool

#endif
