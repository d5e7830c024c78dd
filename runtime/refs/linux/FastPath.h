// The common event, in about a hundred instructions: a live object that is
// known already, changed from a call stack that has been seen before.
#ifndef DEADBYTE_RUNTIME_REFS_LINUX_FASTPATH_H
#define DEADBYTE_RUNTIME_REFS_LINUX_FASTPATH_H

#include "runtime/heap/Span.h"
#include "runtime/refs/Events.h"
#include "runtime/refs/Trails.h"
#include "runtime/refs/linux/Cells.h"
#include "runtime/stack/QuickSite.h"

namespace deadbyte::refs {

/// By a hash of all that tells origins apart.
inline constinit HashCache KnownOrigins;
static_assert(OriginBits <= HashCache::ValueBits);

DEADBYTE_INLINE uint64_t depthFor(const uint64_t *Callers) {
  return Callers ? Settings.RefStackDepth : Settings.StackDepth;
}

/// A hash of the return addresses above the hook's, or 0 when the stack is not
/// one whose bounds are known.
DEADBYTE_INLINE uint64_t hashOfCallers(uintptr_t Frame, uint64_t Depth) {
  const ThreadState *Thread = ThisThread;
  uint64_t Hash = 1;
  return Thread && addFramesToHash(Hash, *Thread, Frame, Depth - 1) ? Hash : 0;
}

DEADBYTE_INLINE uint64_t hashOfEvent(uint64_t Callers, uintptr_t ReturnAddress,
                                     intptr_t Change) {
  return addToHash(Callers + loadRelaxed(CodeGeneration) +
                       (Change * uint64_t{0x61C88647}) +
                       (Local.Context * uint64_t{0x2545F491}),
                   ReturnAddress);
}

/// Starts the history of an object that is alone in a small, new block of the
/// main heap, if many have begun like it. Otherwise it returns false.
bool beginQuickly(const RefRule &Rule, uintptr_t Object);

/// Does what noteChange would, or else returns false and leaves that to it.
/// Above is the hashOfCallers. Its only call comes last, so that its caller
/// need save few registers.
DEADBYTE_INLINE bool tryNoteChange(const RefRule &Rule, uintptr_t Object,
                                   intptr_t Change, uintptr_t Holder,
                                   uint64_t Above, uintptr_t ReturnAddress) {
  OriginId Id = KnownOrigins.find(hashOfEvent(Above, ReturnAddress, Change));
  if (!Id) [[unlikely]]
    return false;
  uintptr_t Key = keyOf(Rule, Object);
  Leaf Cells = leafOf(Key);
  if (!Cells.Bits) [[unlikely]]
    return false;
  uint32_t *Cell = Cells.cellOf(Key);
  Entry Old = entryIn(loadAcquire(*Cell));
  constexpr uint32_t StateMask = (1U << Entry::StateBits) - 1;
  if ((wordOf(Old) & StateMask) != (Key & KeyLowMask) || !Old.Id) [[unlikely]]
    return false;
  // No rule whose releases are late has plain counts.
  uint32_t Count = loadRelaxed(*pointerTo<const uint32_t>(Key)) + Rule.Bias -
                   (Change > 0 && Rule.has(RefRule::IsLate) ? Change : 0);
  if (Count > Rule.PlainCounts) [[unlikely]]
    return false;
  bool Drains = Change < 0 && Count + Change <= 0;
  if (Drains) {
    Slot Where = slotAt(Key);
    if (Count + Change < 0 || !Where) [[unlikely]]
      return false;
    // The free is sure to follow, often after those of the object's parts.
    __builtin_prefetch(&Where.meta());
  }

  // What is retained is about to be used.
  constexpr size_t FieldsAhead = 40;
  if (Change > 0)
    __builtin_prefetch(pointerTo(Key + FieldsAhead));
  Step Made = stepOf(Id, Count, Holder);
  if (!isSingleThreaded() || !tryAppend(*Cell, Old, Drains, Made)) [[unlikely]]
    appendToEntry(Key, *Cell, Drains, Made);
  return true;
}

} // namespace deadbyte::refs

#endif
