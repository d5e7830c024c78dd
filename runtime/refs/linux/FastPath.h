// The common event, in a few dozen instructions: a live object that is known
// already, changed from a call stack that has been seen before.
#ifndef DEADBYTE_RUNTIME_REFS_LINUX_FASTPATH_H
#define DEADBYTE_RUNTIME_REFS_LINUX_FASTPATH_H

#include "runtime/heap/Span.h"
#include "runtime/platform/Thread.h"
#include "runtime/refs/Events.h"
#include "runtime/refs/Trails.h"
#include "runtime/refs/linux/Cells.h"
#include "runtime/stack/Modules.h"

namespace deadbyte::refs {

/// Remembers origins by a hash of all that tells them apart.
class OriginCache {
public:
  DEADBYTE_INLINE OriginId find(uint64_t Hash) const {
    uint64_t Found = loadAcquire(Slots[indexOf(Hash)]) ^ tagOf(Hash);
    if (Found >> OriginBits) [[unlikely]]
      Found = loadAcquire(Slots[indexOf(Hash) ^ 1]) ^ tagOf(Hash);
    return Found >> OriginBits ? 0 : Found;
  }
  void add(uint64_t Hash, OriginId Id) {
    storeRelease(Slots[indexOf(Hash) ^ 1], loadAcquire(Slots[indexOf(Hash)]));
    storeRelease(Slots[indexOf(Hash)], tagOf(Hash) | Id);
  }

private:
  static constexpr unsigned Bits = 15;
  static uint64_t indexOf(uint64_t Hash) { return Hash >> (64 - Bits); }
  static uint64_t tagOf(uint64_t Hash) {
    return Hash >> (OriginBits - Bits) << OriginBits;
  }

  uint64_t Slots[1U << Bits] = {};
};

inline constinit OriginCache KnownOrigins;

/// A hash of the return addresses above the hook's, or 0 when the stack is not
/// one whose bounds are known.
DEADBYTE_INLINE uint64_t hashOfCallers(const Caller &From, uint64_t Depth) {
  const ThreadState *Thread = ThisThread;
  uintptr_t Low = From.StackPointer;
  if (!Thread || Low < Thread->StackLow || Low + 16 >= Thread->StackHigh)
    return 0;
  size_t Room = Thread->StackHigh - 16 - Low;
  uint64_t Hash = 1;
  for (uintptr_t Frame = From.FramePointer; Depth > 1 && Frame - Low <= Room;
       --Depth) {
    Hash = __builtin_rotateleft64(Hash, 19) + pointerTo<uintptr_t>(Frame)[1];
    Frame = pointerTo<uintptr_t>(Frame)[0];
  }
  return Hash * 0xD6E8FEB86659FD93;
}

DEADBYTE_INLINE uint64_t depthFor(const uint64_t *Callers) {
  return Callers ? Settings.RefStackDepth : Settings.StackDepth;
}

DEADBYTE_INLINE uint64_t hashOfEvent(uint64_t Callers, uintptr_t ReturnAddress,
                                     intptr_t Change) {
  return (Callers + ReturnAddress + (static_cast<uint64_t>(Change) << 47) +
          ((loadRelaxed(CodeGeneration) + Local.Context) << 29)) *
         0x9E3779B97F4A7C15;
}

/// Starts the history of an object that is alone in a small, new block of the
/// main heap, if many have begun like it. Otherwise it returns false.
bool beginQuickly(const RefRule &Rule, uintptr_t Object);

/// Does what noteChange would, or else returns false and leaves that to it.
DEADBYTE_INLINE bool tryNoteChange(const RefRule &Rule, uintptr_t Object,
                                   intptr_t Change, const Caller &From,
                                   uintptr_t Holder, uint64_t *Callers) {
  uintptr_t Key = keyOf(Rule, Object);
  Leaf Cells = leafOf(Key);
  if (!Cells.Bits || !Rule.PlainCounts) [[unlikely]]
    return false;
  uint32_t *Cell = Cells.cellOf(Key);
  Entry Old = entryIn(loadAcquire(*Cell));
  constexpr uint32_t StateMask = (1U << Entry::StateBits) - 1;
  if ((wordOf(Old) & StateMask) != (Key & KeyLowMask) || !Old.Id) [[unlikely]]
    return false;
  uint32_t Count = loadRelaxed(*pointerTo<const uint32_t>(Key)) + Rule.Bias -
                   (Rule.has(RefRule::IsLate) ? Change : 0);
  if (Count > Rule.PlainCounts || Count + Change < 0) [[unlikely]]
    return false;
  Entry New = Old;
  if (Count + Change == 0) [[unlikely]] {
    if (!spanAt(Key))
      return false;
    New.IsDrained = true;
  }

  uint64_t Above = Callers ? *Callers : 0;
  if (!Above) {
    Above = hashOfCallers(From, depthFor(Callers));
    if (Callers)
      *Callers = Above;
  }
  OriginId Id =
      KnownOrigins.find(hashOfEvent(Above, From.ReturnAddress, Change));
  if (!Id) [[unlikely]]
    return false;

  Step Made = stepOf(Id, Count, Holder);
  if (!Old.IsLog) {
    New.Id = followTrail(Old.Id, Made);
    return New.Id && replaceCell(Cell, Old, New);
  }
  Log &Own = Logs[Old.Id];
  if (isSingleThreaded() && Own.Used < Own.Capacity) [[likely]] {
    Own.Steps[Own.Used++] = Made;
    storeRelaxed(*Cell, wordOf(New));
    return true;
  }
  return appendToLog(Cell, Old, New, Made);
}

} // namespace deadbyte::refs

#endif
