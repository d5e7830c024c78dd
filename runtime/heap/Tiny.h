// The life of a slot, and the short cuts for the commonest block: a tiny one
// that starts at its slot's start. A slot is busy while its bytes change, so
// that a thread which verifies the heap never takes a half-done fill for
// damage.
#ifndef DEADBYTE_RUNTIME_HEAP_TINY_H
#define DEADBYTE_RUNTIME_HEAP_TINY_H

#include "runtime/block/RefObservers.h"
#include "runtime/block/Serial.h"
#include "runtime/heap/Fill.h"
#include "runtime/heap/Heap.h"
#include "runtime/heap/ProgramHooks.h"
#include "runtime/heap/ThreadCache.h"
#include "runtime/stack/QuickSite.h"

namespace deadbyte {

/// Who makes a block, and when.
struct Birth {
  uint64_t Serial;
  Site Where;
  Family From;
};

DEADBYTE_INLINE void markBusy(Meta &Of) {
  Status Busy = {};
  Busy.State = BusySlot;
  Of.store(Busy);
  __atomic_thread_fence(__ATOMIC_RELEASE);
}

DEADBYTE_INLINE void markLive(Meta &Of, size_t Size, unsigned AlignmentLog,
                              Birth Born) {
  Of.Allocated = Born.Where;
  Of.SerialLow = Born.Serial;
  Of.store({.State = LiveSlot,
            .From = static_cast<uint64_t>(Born.From),
            .AlignmentLog = AlignmentLog,
            .Flags = 0,
            .Size = Size,
            .SerialHigh = Born.Serial >> SerialLowBits,
            .Freed = 0});
}

DEADBYTE_INLINE Meta &takeSlot(Reservation &Slots, uintptr_t &Begin) {
  size_t Bit = __builtin_ctzll(Slots.Mask);
  Slots.Mask &= Slots.Mask - 1;
  Begin = Slots.Begin + (Bit * Slots.SlotSize);
  Meta &Of = Slots.Metas[Bit];
  markBusy(Of);
  return Of;
}

/// Makes a live block busy. Of two threads that free one block, one fails here.
DEADBYTE_INLINE bool claim(Meta &Of, Status Now, Site Where) {
  Status Busy = Now;
  Busy.State = BusySlot;
  Busy.Freed = Where;
  if (isSingleThreaded())
    Of.store(Busy);
  else if (!Of.exchange(Now, Busy))
    return false;
  __atomic_thread_fence(__ATOMIC_RELEASE);
  return true;
}

DEADBYTE_INLINE Status deadStatus(Status Live, Site Where) {
  Live.State = DeadSlot;
  Live.Freed = Where;
  return Live;
}

/// Whether someone wants to hear of every block, which rules out short cuts.
DEADBYTE_INLINE bool isObserved() {
  return RefObservers.Allocated || ProgramHooks.Allocated;
}

struct TinyClassTable {
  constexpr TinyClassTable() {
    for (size_t I = 0; I < sizeof(Classes); ++I)
      Classes[I] = classOfSize(I * BlockAlignment);
  }
  unsigned char Classes[(LargestTiny / BlockAlignment) + 1] = {};
};
inline constexpr TinyClassTable TinyClasses;

/// Null unless the size is tiny and the thread has a slot for it.
DEADBYTE_INLINE Reservation *tinySlotsFor(HeapCache &Cache, size_t Size) {
  if (Size > LargestTiny) [[unlikely]]
    return nullptr;
  Reservation &Slots =
      Cache.Reserved[TinyClasses.Classes[(Size + BlockAlignment - 1) /
                                         BlockAlignment]];
  return Slots.Mask ? &Slots : nullptr;
}

DEADBYTE_INLINE uintptr_t allocateTiny(Reservation &Slots, size_t Size,
                                       bool Zeroed, Birth Born) {
  size_t SlotSize = Slots.SlotSize;
  uintptr_t Begin = 0;
  Meta &Of = takeSlot(Slots, Begin);
  fillTiny(Begin, SlotSize, Size, Zeroed ? ZeroImage : FreshImage);
  markLive(Of, Size, 0, Born);
  __builtin_assume(Begin != 0);
  return Begin;
}

/// A tiny block about whose free there is nothing to say, or none.
class TinyBlock {
public:
  DEADBYTE_INLINE TinyBlock(uintptr_t Address, Family From, size_t Size)
      : Address(Address) {
    Slot Where = slotAt(Address);
    if (!Where) [[unlikely]]
      return;
    SlotSize = Where.Owner->SlotSize;
    if (SlotSize > LargestTinySlot || Where.begin() != Address || isObserved())
        [[unlikely]]
      return;
    // Where the pad starts is not known until the metadata has come.
    __builtin_prefetch(pointerTo(Address + SlotSize - 1));
    Of = &Where.meta();
    Now = Of->load();
    constexpr Status Fixed{3, 3, 15, PoolMemory, 0, 0, 0};
    Status Wanted{LiveSlot, static_cast<uint64_t>(From), 0, 0, 0, 0, 0};
    if ((wordOf(Now) & wordOf(Fixed)) == wordOf(Wanted) &&
        (Size == Unstated || Size == Now.Size) &&
        hasIntactTinyPads(Address, SlotSize, Now.Size)) [[likely]]
      Found = Where;
  }
  explicit operator bool() const { return Found.Owner; }

  /// Fails if another thread has touched the block's status since.
  DEADBYTE_INLINE bool release(HeapCache &Cache, Site Where) const {
    if (!claim(*Of, Now, Where)) [[unlikely]]
      return false;
    if ((Now.Flags & CountedBlock) &&
        !RefObservers.FreedQuickly(Address, Now.Size))
      tellRefsOfFree(Found, Now, Where);
    fillTiny(Address, SlotSize, Now.Size, DeadImage);
    Of->store(deadStatus(Now, Where));
    Cache.noteFreed(Found, Now.Size);
    return true;
  }

private:
  static uint64_t wordOf(Status Bits) {
    return __builtin_bit_cast(uint64_t, Bits);
  }
  static void tellRefsOfFree(Slot Found, Status Now, Site Where);

  uintptr_t Address;
  size_t SlotSize = 0;
  Slot Found;
  Meta *Of = nullptr;
  Status Now = {};
};

/// For an entry point. Does what allocate or allocateCleared would, or else
/// returns null.
DEADBYTE_INLINE void *allocateQuickly(size_t Size, bool Zeroed, Family From,
                                      QuickCaller By) {
  ThreadState *Thread = ThisThread;
  if (Size > LargestTiny || !Thread || !Thread->Heap || isObserved())
      [[unlikely]]
    return nullptr;
  Site Where = knownSite(*Thread, By);
  if (!Where) [[unlikely]]
    return nullptr;
  Reservation *Slots = tinySlotsFor(*Thread->Heap, Size);
  if (!Slots || !hasSerial(*Thread)) [[unlikely]]
    return nullptr;
  return pointerTo(
      allocateTiny(*Slots, Size, Zeroed, {Thread->NextSerial++, Where, From}));
}

/// Likewise for release.
DEADBYTE_INLINE bool releaseQuickly(void *Pointer, Family From, QuickCaller By,
                                    size_t Size = Unstated) {
  ThreadState *Thread = ThisThread;
  if (!Thread || !Thread->Heap) [[unlikely]]
    return false;
  TinyBlock Dying(addressOf(Pointer), From, Size);
  if (!Dying) [[unlikely]]
    return !Pointer;
  Site Where = knownSite(*Thread, By);
  return Where && Dying.release(*Thread->Heap, Where);
}

} // namespace deadbyte

#endif
