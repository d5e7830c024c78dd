#include "runtime/pool/linux/Graveyard.h"
#include "runtime/heap/Span.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Surroundings.h"
#include "runtime/pool/linux/Zones.h"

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
/// A zone takes this many at a time.
static constexpr size_t RowLength = 64;
static Grave *Graves;
static size_t Taken;
static constinit PerZone<size_t> NextInRow;

static DEADBYTE_COLD size_t takeRow() {
  static constinit Mutex Lock;
  Locked Hold(Lock);
  if (!Graves)
    Graves = allocateZeroed<Grave>(Capacity);
  storeRelease(Taken, Taken + RowLength);
  return (Taken - RowLength) % Capacity;
}

DEADBYTE_HOT void bury(const Entry &Freed, const Block *Around) {
  size_t &Next = NextInRow[Freed.Owner->Zone];
  if (Next % RowLength == 0)
    Next = takeRow();
  Grave &Place = Graves[Next++];
  Place = {Freed.Address,
           static_cast<unsigned char>(Freed.Flags & ~EntryFlags),
           Freed.FreedBy,
           Freed.Serial,
           Freed.Owner->Of->Name,
           Freed.Size,
           Freed.Allocated,
           Freed.Freed,
           Around ? static_cast<uint32_t>(Around->Serial) : 0};
}

/// Of nested blocks the inner one is the later, as it is of successive ones.
static bool findGrave(uintptr_t Address, uint32_t Around, Block &Found) {
  const Grave *Latest = nullptr;
  for (size_t I = 0, End = min(loadAcquire(Taken), Capacity); I < End; ++I) {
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
