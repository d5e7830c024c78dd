// Writes and verifies the fill bytes of a pool's blocks. All of it needs the
// block's zone.
#ifndef DEADBYTE_RUNTIME_POOL_FILL_H
#define DEADBYTE_RUNTIME_POOL_FILL_H

#include "runtime/block/Verify.h"
#include "runtime/pool/Pools.h"

namespace deadbyte::pool {

void forEachAroundKept(const Entry &Subject,
                       FunctionRef<void(uintptr_t, uintptr_t)> Visit);
/// Calls Visit(Begin, End) with each part of a block that `keep` leaves to us.
template <typename Visitor>
DEADBYTE_INLINE void forEachUnkept(const Entry &Subject, Visitor Visit) {
  const HeapTraits &Traits = Subject.Owner->Of->Traits;
  if (IsHosted && Traits.KeepBegin == Traits.KeepEnd) [[likely]]
    Visit(Subject.Address, Subject.end());
  else
    forEachAroundKept(Subject, Visitor(Visit));
}

/// Writes a new block's pads, and Byte over all but its first Skipped bytes.
void fillNew(const Entry &Fresh, size_t Skipped, unsigned char Byte);
void poison(Entry &Freed, Life State);

/// Puts back the bytes that poison replaced.
void restoreBytes(const Entry &Subject, uintptr_t Copy);

bool hasIntactPads(const Entry &Subject);
/// Whether prebuilt code seems to have freed a live block unseen, and to have
/// made a larger one in its place.
bool looksReplaced(const Entry &Subject);
/// Whether the pads, or the poison of a held block, have been overwritten.
bool isDamaged(const Entry &Subject);
/// Reports that damage.
void verify(const Entry &Subject, const Occasion &When);
DEADBYTE_OUTLINE_IF_BARE DEADBYTE_INLINE void verifyAtFree(const Entry &Dying,
                                                           const Caller &From) {
  verify(Dying, {"at free", &From});
}
DEADBYTE_INLINE void verifyAtEviction(const Entry &Held) {
  verify(Held, {"at eviction"});
}

} // namespace deadbyte::pool

#endif
