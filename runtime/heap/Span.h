// The heap's metadata, all of it outside the blocks, and the way from an
// address to it. A span is a run of equal slots, or one large block. Reading
// takes no lock, so a check can run in a signal handler.
#ifndef DEADBYTE_RUNTIME_HEAP_SPAN_H
#define DEADBYTE_RUNTIME_HEAP_SPAN_H

#include "runtime/block/Block.h"
#include "runtime/heap/SizeClass.h"
#include "runtime/platform/GranuleMap.h"

namespace deadbyte {

constexpr unsigned MaxSlotsInSpan = Granule / slotOfClass(0);

enum SlotState : unsigned char {
  /// Holds only pad bytes, but for any poison in as many as its size says.
  UnusedSlot,
  LiveSlot,
  DeadSlot,
  /// Its bytes are being filled, so nobody may verify them.
  BusySlot,
};

/// Which calls made a block, and so which must free it.
enum class Family : unsigned char { Malloc, New, NewArray, Pool };

constexpr unsigned SerialLowBits = 64 - SiteBits;

/// The half of a slot's metadata that changes at free, in one atomic step.
struct Status {
  uint64_t word() const { return __builtin_bit_cast(uint64_t, *this); }

  uint64_t State : 2 = 0;
  uint64_t From : 2 = 0;
  /// The block starts at the first multiple of 1 << AlignmentLog in the slot.
  uint64_t AlignmentLog : 4 = 0;
  uint64_t Flags : 4 = 0;
  uint64_t Size : 21 = 0;
  uint64_t SerialHigh : 5 = 0;
  /// While the block lives, the leak check keeps its mark here.
  uint64_t Freed : SiteBits = 0;
};

struct Meta {
  Status load() const { return __builtin_bit_cast(Status, loadAcquire(Word)); }
  void store(Status New) { storeRelease(Word, New.word()); }
  /// On failure, Expected becomes the present status.
  bool exchange(Status &Expected, Status New) {
    return __atomic_compare_exchange_n(
        &Word, reinterpret_cast<uint64_t *>(&Expected), New.word(), false,
        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  }
  /// Now is a status that it has lately had.
  DEADBYTE_INLINE void flag(Status Now, BlockFlag Flag) {
    for (Status Flagged = Now;; Flagged = Now) {
      Flagged.Flags |= Flag;
      if (isSingleThreaded())
        store(Flagged);
      else if (!exchange(Now, Flagged))
        continue;
      return;
    }
  }
  uint64_t serial(Status Now) const {
    return (uint64_t{Now.SerialHigh} << SerialLowBits) | SerialLow;
  }

  uint64_t Word;
  uint64_t Allocated : SiteBits;
  uint64_t SerialLow : SerialLowBits;
};

struct Span {
  static constexpr unsigned MagicShift = 42;

  bool hasSlotAt(uintptr_t Address) const { return Address - First < Extent; }
  size_t indexOf(uintptr_t Address) const {
    return ((Address - First) * Magic) >> MagicShift;
  }
  /// For tiny slots. At the start of one, the bits that indexOf drops hold only
  /// its rounding error.
  bool startsSlot(uintptr_t Address) const {
    return !((Address - First) * Magic % (uint64_t{1} << MagicShift) / Granule);
  }

  /// The first slot. Pad bytes lie before it.
  uintptr_t First;
  /// The bytes in all slots together.
  size_t Extent;
  /// Turns an offset into an index with a multiplication.
  uint64_t Magic;
  Meta *Metas;
  size_t SlotSize;
  /// The size of a large block, which its status has no room for; else 0.
  size_t LargeSize;
  uintptr_t Base;
  unsigned char Class;
  bool IsLarge;
  uint32_t SlotCount;
  size_t Bytes;
  /// Replaces Metas once all its slots are dead and its memory is gone.
  struct PackedMetas *Packed;
};

/// The bits for a span's slots from Index on.
inline uint64_t maskFrom(const Span &Owner, size_t Index) {
  return UINT64_MAX >> (64 - min<size_t>(Owner.SlotCount - Index, 64));
}

/// One slot of a span, or none.
struct Slot {
  Span *Owner = nullptr;
  size_t Index = 0;

  explicit operator bool() const { return Owner; }
  Meta &meta() const { return Owner->Metas[Index]; }
  uintptr_t begin() const { return Owner->First + (Index * Owner->SlotSize); }
  uintptr_t end() const { return begin() + Owner->SlotSize; }
  uintptr_t blockBegin(Status Now) const {
    return roundUp(begin(), uintptr_t{1} << Now.AlignmentLog);
  }
  size_t blockSize(Status Now) const { return Now.Size + Owner->LargeSize; }
  uint64_t serial(Status Now) const { return meta().serial(Now); }
  Block block(Status Now) const { return block(Now, meta()); }
  Block block(Status Now, const Meta &Of) const;
  void flag(BlockFlag Flag) const { meta().flag(meta().load(), Flag); }
};

/// AArch64 ignores the top byte of an address, so programs keep tags there.
DEADBYTE_INLINE uintptr_t untagged(uintptr_t Address) {
#ifdef __aarch64__
  return Address << 8 >> 8;
#else
  return Address;
#endif
}

/// Spans start and end on multiples of a granule.
inline constinit GranuleMap<Span *> SpanMap;

DEADBYTE_INLINE Span *spanAt(uintptr_t Address) { return SpanMap.at(Address); }

DEADBYTE_INLINE Slot slotIn(Span &Owner, uintptr_t Address) {
  if (!Owner.hasSlotAt(Address)) [[unlikely]]
    return {};
  return {&Owner, Owner.indexOf(Address)};
}

DEADBYTE_INLINE Slot slotAt(uintptr_t Address) {
  Span *Owner = spanAt(Address);
  return Owner ? slotIn(*Owner, Address) : Slot{};
}

/// The bytes from Address to the end of its live block, or 0 if it is in none.
/// A block with one of the Barred flags counts as none.
DEADBYTE_INLINE size_t roomInSpan(Span &Owner, uintptr_t Address,
                                  unsigned Barred = 0) {
  if (!Owner.hasSlotAt(Address)) [[unlikely]]
    return 0;
  Slot Found{&Owner, Owner.indexOf(Address)};
  Status Now = Found.meta().load();
  size_t Offset = Address - Found.begin();
  const Status Judged{.State = 3, .AlignmentLog = 15, .Flags = Barred};
  if ((Now.word() & Judged.word()) != LiveSlot) [[unlikely]] {
    if (Now.State != LiveSlot || (Now.Flags & Barred))
      return 0;
    Offset = Address - Found.blockBegin(Now);
  }
  size_t Size = Found.blockSize(Now);
  if (Offset >= Size) [[unlikely]]
    return 0;
  return Size - Offset;
}

/// The same anywhere: SIZE_MAX outside the heap.
DEADBYTE_INLINE size_t roomInHeap(uintptr_t Address) {
  Address = untagged(Address);
  Span *Owner = spanAt(Address);
  return Owner ? roomInSpan(*Owner, Address) : SIZE_MAX;
}

/// Whether all of a range lies in one live block, or starts outside the heap.
DEADBYTE_INLINE bool isValidInHeap(uintptr_t Address, size_t Size) {
  return Size <= roomInHeap(Address);
}

/// Makes a range of granules lead to Owner, which may be null. Fails only when
/// there is no memory for the map.
bool mapSpan(uintptr_t Begin, size_t Bytes, Span *Owner);

} // namespace deadbyte

#endif
