// The common event, in about ninety instructions: a live object that is
// known already, changed from a call stack that has been seen before.
#ifndef DEADBYTE_RUNTIME_REFS_LINUX_FASTPATH_H
#define DEADBYTE_RUNTIME_REFS_LINUX_FASTPATH_H

#include "runtime/heap/Span.h"
#include "runtime/refs/Events.h"
#include "runtime/refs/Trace.h"
#include "runtime/refs/Trails.h"
#include "runtime/refs/linux/Cells.h"
#include "runtime/refs/linux/Ledger.h"
#include "runtime/stack/QuickSite.h"

namespace deadbyte::refs {

/// By a hash of all that tells origins apart.
inline constinit HashCache::FirstTable FirstKnownOrigins;
inline constinit HashCache KnownOrigins(FirstKnownOrigins);
static_assert(OriginBits <= HashCache::ValueBits);

/// An event or a birth that needs more than the fast path does is hidden from
/// it, under another hash.
inline bool mayGoQuickly(const RefRule &Rule) {
  return Rule.PlainCounts && !isTracing() && !keepsLedger(Rule);
}

DEADBYTE_INLINE uint64_t depthOf(const Event &Made) {
  return Made.IsOptimised ? Settings.RefStackDepth : Settings.StackDepth;
}

DEADBYTE_INLINE uint64_t hashOfCallers(uintptr_t Frame, uint64_t Depth) {
  const ThreadState *Thread = ThisThread;
  return Thread ? deadbyte::hashOfCallers(*Thread, Frame, Depth) : 0;
}

DEADBYTE_INLINE uint64_t hashOfEvent(uint64_t Callers, uintptr_t ReturnAddress,
                                     intptr_t Change) {
  uint64_t Sum = Callers + loadRelaxed(CodeGeneration) +
                 (Local.Context * uint64_t{0x2545F491}) + ReturnAddress;
  return (Sum ^ (Change * uint64_t{0x61C88647})) * GoldenRatio;
}

/// Does what noteChange would, or else returns false and leaves that to it. Its
/// only call comes last, so that its caller need save no register.
DEADBYTE_INLINE bool tryNoteChange(const RefRule &Rule, uintptr_t Key,
                                   intptr_t Change, uintptr_t Holder,
                                   OriginId From) {
  Leaf Cells = leafOf(Key);
  if (!Cells.Bits) [[unlikely]]
    return false;
  uint32_t *Cell = opaque(Cells.cellOf(Key));
  Entry Old = entryIn(loadAcquire(*Cell));
  constexpr uint32_t StateMask = (1U << Entry::StateBits) - 1;
  if (((wordOf(Old) ^ (Key & KeyLowMask)) & StateMask) || !Old.Id) [[unlikely]]
    return false;
  // No rule whose releases are late has plain counts.
  uint32_t Count = loadRelaxed(*pointerTo<const uint32_t>(Key)) + Rule.Bias -
                   (Change > 0 && Rule.has(RefRule::IsLate) ? Change : 0);
  if (Count > Rule.PlainCounts) [[unlikely]]
    return false;
  auto Append = [&](bool Drains) __attribute__((always_inline)) {
    Step Made = stepOf(From, Count, Holder);
    if (!isSingleThreaded() || !tryAppend(*Cell, Old, Drains, Made))
        [[unlikely]]
      appendToEntry(opaque(Key), *Cell, Drains, Made);
    return true;
  };
  if (Change < 0 && Count + Change <= 0) {
    Slot Where = Count + Change == 0 ? slotAt(opaque(Key)) : Slot{};
    if (!Where) [[unlikely]]
      return false;
    // The free is sure to follow, often after those of the object's parts.
    __builtin_prefetch(&Where.meta());
    return Append(true);
  }
  // What is retained is about to be used.
  constexpr size_t FieldsAhead = 40;
  if (Change > 0)
    __builtin_prefetch(pointerTo(Key + FieldsAhead));
  return Append(false);
}

} // namespace deadbyte::refs

#endif
