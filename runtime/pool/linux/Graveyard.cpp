#include "runtime/pool/linux/Graveyard.h"
#include "runtime/heap/Span.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Surroundings.h"

namespace deadbyte::pool {

namespace {
struct Grave {
  uint64_t Address : 48;
  uint64_t Flags : 8;
  Ending FreedBy : 8;
  uint64_t Serial;
  const char *Heap;
  uint32_t Size;
  Site Allocated;
  Site Freed;
  /// The low bits of the serial of the block around it, or 0.
  uint32_t Around;

  Block facts() const {
    return {.Address = Address,
            .Size = Size,
            .Serial = Serial,
            .Allocated = Allocated,
            .Freed = Freed,
            .Heap = Heap,
            .FreedBy = nameOf(FreedBy),
            .Flags = static_cast<unsigned char>(Flags),
            .InPool = true};
  }
};
} // namespace

static constexpr size_t Capacity = 96 * KiB;
static Grave *Graves;
static size_t Count;
static size_t Oldest;

void bury(const Entry &Freed, const Block *Around) {
  if (!Graves) [[unlikely]]
    Graves = allocateZeroed<Grave>(Capacity);
  Grave &Place = Graves[Oldest];
  Place = {Freed.Address,
           static_cast<unsigned char>(Freed.Flags & ~EntryFlags),
           Freed.FreedBy,
           Freed.Serial,
           Freed.Owner->Of->Name,
           Freed.Size,
           Freed.Allocated,
           Freed.Freed,
           Around ? static_cast<uint32_t>(Around->Serial) : 0};
  storeRelease(Count, max(Count, ++Oldest));
  Oldest %= Capacity;
}

/// Of nested blocks the inner one is the later, as it is of successive ones.
static bool findGrave(uintptr_t Address, uint32_t Around, Block &Found) {
  const Grave *Latest = nullptr;
  for (size_t I = 0, End = loadAcquire(Count); I < End; ++I) {
    const Grave &Each = Graves[I];
    if (Address - Each.Address < Each.Size && Each.Around == Around &&
        (!Latest || Each.Serial > Latest->Serial))
      Latest = &Each;
  }
  if (Latest)
    Found = Latest->facts();
  return Latest;
}

void lookForBuried(uintptr_t Address, Block &Found) {
  while ((Found.Flags & PoolMemory) &&
         findGrave(Address, static_cast<uint32_t>(Found.Serial), Found))
    ;
}

bool findBuriedInHeap(uintptr_t Address, Block &Found) {
  Slot Where = slotAt(Address);
  Status Now = Where ? Where.meta().load() : Status{};
  if (Now.State != DeadSlot || !(Now.Flags & PoolMemory) ||
      !findGrave(Address, static_cast<uint32_t>(Where.serial(Now)), Found))
    return false;
  lookForBuried(Address, Found);
  return true;
}

bool findBuriedElsewhere(uintptr_t Address, Block &Found) {
  if (!findGrave(Address, 0, Found))
    return false;
  lookForBuried(Address, Found);
  return true;
}

} // namespace deadbyte::pool
