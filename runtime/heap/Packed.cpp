#include "runtime/heap/Packed.h"
#include "runtime/base/Bytes.h"
#include "runtime/platform/Linux.h"

namespace deadbyte {

/// Within a run of this many slots, each serial stands for its difference from
/// the one before. A look-up adds those up.
static constexpr size_t RunSlots = 64;
/// A slot's code is the number of its pattern, above this much of its serial.
static constexpr unsigned SerialBits = 6;
static constexpr unsigned SerialMask = (1U << SerialBits) - 1;
using Code = uint16_t;
static_assert(MaxSlotsInSpan / 2 <= 1U << (8 * sizeof(Code) - SerialBits));

/// The patterns follow, and then the codes.
struct alignas(Meta) PackedMetas {
  size_t PatternCount;

  static size_t sizeFor(size_t Patterns, size_t Slots) {
    return sizeof(PackedMetas) + (Patterns * sizeof(Meta)) +
           (Slots * sizeof(Code));
  }
  Meta *patterns() { return reinterpret_cast<Meta *>(this + 1); }
  Code *codes() { return reinterpret_cast<Code *>(patterns() + PatternCount); }
  /// Before is the metadata of the slot before, if that is in the same run.
  Meta after(const Meta &Before, size_t Index) {
    Code Own = codes()[Index];
    Meta Found = patterns()[Own >> SerialBits];
    Found.SerialLow += Own & SerialMask;
    if (Index % RunSlots)
      Found.SerialLow += Before.SerialLow;
    return Found;
  }
};

struct Scratch {
  Code Codes[MaxSlotsInSpan];
  Meta Patterns[MaxSlotsInSpan / 2];
};

static Meta NoMetas[MaxSlotsInSpan];

/// Returns the number of patterns, or 0 if the span is better left as it is.
static size_t encode(const Span &Owner, Scratch &Into) {
  struct Words {
    uint64_t First;
    uint64_t Second;
  };
  constexpr unsigned HashBits = 10;
  uint16_t Latest[1U << HashBits];
  fillBytes(addressOf(Latest), sizeof(Latest), 0);
  size_t Count = 1;
  const Meta *Metas = Owner.Metas;
  constexpr uint64_t SiteMask = (uint64_t{1} << SiteBits) - 1;
  uint64_t Before = 0;
  for (size_t I = 0, End = Owner.SlotCount; I < End; ++I) {
    __builtin_prefetch(Metas + I + 128);
    auto [First, Whole] = __builtin_bit_cast(Words, Metas[I]);
    uint64_t Second = Whole - Before;
    Before = (I + 1) % RunSlots ? Whole & ~SiteMask : 0;
    const uint64_t Low = Second & (uint64_t{SerialMask} << SiteBits);
    Second ^= Low;
    uint16_t &Guess =
        Latest[((First + Second) * 0x9E3779B97F4A7C15) >> (64 - HashBits)];
    auto Guessed = __builtin_bit_cast(Words, Into.Patterns[Guess]);
    if ((Guessed.First ^ First) | (Guessed.Second ^ Second)) [[unlikely]] {
      // Pools look at the metadata of their dead memory themselves.
      if (Count >= End / 2 || (Metas[I].load().Flags & PoolMemory))
        return 0;
      Guess = Count++;
      Into.Patterns[Guess] = __builtin_bit_cast(Meta, Words{First, Second});
    }
    Into.Codes[I] = (Guess << SerialBits) | (Low >> SiteBits);
  }
  return Count;
}

Packer::Packer()
    : Work(static_cast<Scratch *>(tryAllocateInternal(sizeof(Scratch)))) {}

Packer::~Packer() { freeZeroed(Work); }

void Packer::pack(Span &Owner) {
  constexpr size_t FewSlots = 32;
  size_t Slots = Owner.SlotCount;
  size_t Count = Work && Slots > FewSlots ? encode(Owner, *Work) : 0;
  auto *Packed = Count ? static_cast<PackedMetas *>(tryAllocateArchive(
                             PackedMetas::sizeFor(Count, Slots)))
                       : nullptr;
  if (!Packed)
    return;
  Packed->PatternCount = Count;
  copyBytes(Packed->patterns(), Work->Patterns, Count * sizeof(Meta));
  copyBytes(Packed->codes(), Work->Codes, Slots * sizeof(Code));
  Meta *Old = Owner.Metas;
  storeRelease(Owner.Packed, Packed);
  storeRelease(Owner.Metas, &NoMetas[0]);
  freeZeroed(Old, Slots);
}

static void freePacked(Span &Owner) {
  PackedMetas *Packed = Owner.Packed;
  storeRelease(Owner.Packed, nullptr);
  freeInternal(Packed,
               PackedMetas::sizeFor(Packed->PatternCount, Owner.SlotCount));
}

bool unpackMetas(Span &Owner) {
  if (!Owner.Packed)
    return true;
  auto *Metas =
      static_cast<Meta *>(tryAllocateInternal(Owner.SlotCount * sizeof(Meta)));
  if (!Metas)
    return false;
  for (size_t I = 0; I < Owner.SlotCount; ++I)
    Metas[I] = Owner.Packed->after(I ? Metas[I - 1] : Meta{}, I);
  storeRelease(Owner.Metas, Metas);
  freePacked(Owner);
  return true;
}

void freeMetas(Span &Owner) {
  if (Owner.Packed)
    freePacked(Owner);
  else
    freeZeroed(Owner.Metas, Owner.SlotCount);
}

bool blockIn(Slot Where, Block &Found) {
  PackedMetas *Packed = loadAcquire(Where.Owner->Packed);
  Meta Unpacked{};
  for (size_t I = roundDown(Where.Index, RunSlots); Packed && I <= Where.Index;
       ++I)
    Unpacked = Packed->after(Unpacked, I);
  const Meta &Of = Packed ? Unpacked : Where.meta();
  Status Now = Of.load();
  if (Now.State == UnusedSlot)
    return false;
  Found = Where.block(Now, Of);
  return true;
}

} // namespace deadbyte
