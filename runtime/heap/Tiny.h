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
  Of.store({.State = BusySlot});
  __atomic_thread_fence(__ATOMIC_RELEASE);
}

DEADBYTE_INLINE void markLive(Meta &Of, size_t Size, unsigned AlignmentLog,
                              Birth Born) {
  __builtin_assume(Born.Where >> SiteBits == 0);
  Of.Allocated = Born.Where;
  Of.SerialLow = Born.Serial;
  Of.store({.State = LiveSlot,
            .From = static_cast<uint64_t>(Born.From),
            .AlignmentLog = AlignmentLog,
            .Size = Size,
            .SerialHigh = Born.Serial >> SerialLowBits});
}

DEADBYTE_INLINE Meta &takeSlot(Reservation &Slots, uintptr_t &Begin) {
  unsigned Bit = __builtin_ctzll(Slots.Mask);
  Slots.Mask &= Slots.Mask - 1;
  Begin = Slots.Begin + uint32_t{Bit * Slots.SlotSize};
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
  const size_t Soiled = Slots.Soiled;
  uintptr_t Begin = 0;
  Meta &Of = takeSlot(Slots, Begin);
  size_t At =
      Zeroed ? fillTiny<0>(Begin, Size) : fillTiny<FreshByte>(Begin, Size);
#pragma nounroll
  for (; At < Soiled; At += sizeof(Lane)) [[unlikely]]
    storeLane(Begin + At, laneOf(PadByte));
  markLive(Of, Size, 0, Born);
  __builtin_assume(Begin != 0);
  return Begin;
}

/// The tiny slot that starts at an address.
class TinySlot {
public:
  explicit TinySlot(uintptr_t Address) : Address(Address) {}

  /// False if there is none, or no short cut may be taken.
  DEADBYTE_INLINE bool find() {
    Span *Owner = spanAt(Address);
    if (!Owner || !Owner->hasSlotAt(Address)) [[unlikely]]
      return false;
    if (Owner->SlotSize > LargestTinySlot) [[unlikely]]
      return false;
    Here = {Owner, Owner->indexOf(Address)};
    // An old block is seldom in the cache. It comes while the stack is walked.
    __builtin_prefetch(&Here.meta());
    __builtin_prefetch(pointerTo(Address + Owner->SlotSize - 1));
    if (!Owner->startsSlot(Address)) [[unlikely]]
      return false;
    return __builtin_expect(!isObserved(), true);
  }

  /// Frees its block, unless there may be something to say about that.
  DEADBYTE_INLINE bool tryRelease(HeapCache &Cache, Family From, size_t Stated,
                                  Site Where) const {
    Meta &Of = Here.meta();
    const Status Now = Of.load();
    const Status Fixed{3, 3, 15, PoolMemory};
    const Status Wanted{LiveSlot, static_cast<uint64_t>(From)};
    // With a stated size, the pads need not wait for the metadata.
    const size_t Size = Stated == Unstated ? Now.Size : Stated;
    if ((Now.word() & Fixed.word()) != Wanted.word() ||
        (Stated != Unstated && opaque<size_t>(Now.Size) != Stated) ||
        !hasIntactTinyPads(Address, Here.Owner->SlotSize, Size) ||
        !claim(Of, Now, Where)) [[unlikely]]
      return false;
    if (Now.Flags & CountedBlock)
      finishCounted(Address, Here, deadStatus(Now, Where), Cache);
    else
      finish(Address, Here, Of, deadStatus(Now, Where), Size, Cache);
    return true;
  }

private:
  static DEADBYTE_INLINE void finish(uintptr_t Address, Slot Here, Meta &Of,
                                     Status Dead, size_t Size,
                                     HeapCache &Cache) {
    fillTiny<DeadByte>(Address, Size);
    Of.store(Dead);
    Cache.noteFreed(Here, Size);
  }
  /// Apart, so that the usual free makes no call and saves no register.
  static void finishCounted(uintptr_t Address, Slot Here, Status Dead,
                            HeapCache &Cache);

  uintptr_t Address;
  Slot Here;
};

/// For an entry point. Does what allocate or allocateCleared would, or else
/// returns null.
DEADBYTE_INLINE void *allocateQuickly(size_t Size, bool Zeroed, Family From,
                                      QuickCaller By) {
  ThreadState *Thread = ThisThread;
  if (!Thread || Size > LargestTiny || isObserved()) [[unlikely]]
    return nullptr;
  Site Where = knownSite(*Thread, By);
  if (!Where || !Thread->Heap) [[unlikely]]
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
  TinySlot Dying(addressOf(Pointer));
  if (!Dying.find()) [[unlikely]]
    return !Pointer;
  ThreadState *Thread = ThisThread;
  if (!Thread) [[unlikely]]
    return false;
  Site Where = knownSite(*Thread, By);
  if (!Where || !Thread->Heap) [[unlikely]]
    return false;
  return Dying.tryRelease(*Thread->Heap, From, Size, Where);
}

} // namespace deadbyte

#endif
