#include "runtime/pool/linux/Served.h"
#include "runtime/heap/Heap.h"
#include "runtime/heap/Packed.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Surroundings.h"
#include "runtime/pool/linux/Zones.h"
#include "runtime/stack/Modules.h"

namespace deadbyte::pool {

namespace {
/// The call of a rule's first hook, which is the top of every stack that it
/// captures. So a block's stacks tell who allocated it, and what freed it.
struct HookPlace {
  Frame Where;
  const Heap *Of;
  Ending How;
  const HookPlace *Next;
};
} // namespace

static const HookPlace *Places;
/// The pool of each live block, in that pool's zone, but for those of arenas.
static constinit PerZone<Map<Pool *>> Owners;

static const HookPlace *placeOf(Site Where) {
  Frames Stack = framesOf(Where);
  for (const HookPlace *Each = loadAcquire(Places); Each && Stack.Size;
       Each = Each->Next)
    if (Each->Where.Offset == Stack.Data->Offset &&
        Each->Where.Module == Stack.Data->Module)
      return Each;
  return nullptr;
}

void nameServedAt(const Caller &From, const Heap &Of, Ending How) {
  Site Where = captureSite(From);
  Frames Stack = framesOf(Where);
  if (!Stack.Size || placeOf(Where))
    return;
  auto *Added = allocateZeroed<HookPlace>();
  *Added = {*Stack.Data, &Of, How, Places};
  storeRelease(Places, Added);
}

void nameServed(Block &Served) {
  Served.InPool = true;
  if (const HookPlace *Birth = placeOf(Served.Allocated))
    Served.Heap = Birth->Of->Name;
  if (const HookPlace *Death = placeOf(Served.Freed))
    Served.FreedBy = nameOf(Death->How);
}

uintptr_t allocateServed(size_t Size, size_t Alignment, bool Zeroed,
                         const Caller &From) {
  if (Alignment <= BlockAlignment || !isPowerOfTwo(Alignment))
    return addressOf(Zeroed ? allocateCleared(Size, Family::Pool, From)
                            : allocate(Size, Family::Pool, From));
  uintptr_t Address =
      addressOf(allocateAligned(Size, Alignment, Family::Pool, From));
  if (Address && Zeroed)
    fillBytes(Address, Size, 0);
  return Address;
}

static DEADBYTE_INLINE bool isLive(ServedBlock Listed) {
  Slot Where = slotAt(Listed.Address);
  Status Now = Where ? Where.meta().load() : Status{};
  return Now.State == LiveSlot && Where.serial(Now) == Listed.Serial;
}

bool tracksOwners(const Heap &Of) { return Of.TracksOwners; }

void trackOwners(Heap &Of) {
  if (Of.TracksOwners)
    return;
  Of.TracksOwners = true;
  forEachPool([&](Pool &Each) {
    if (Each.Of == &Of)
      for (ServedBlock Listed : Each.Served)
        if (isLive(Listed))
          Owners[Each.Zone][Listed.Address] = &Each;
  });
}

bool isServedTo(const Pool &Owner, uintptr_t Address) {
  Pool *const *Now = Owners[Owner.Zone].find(Address);
  return Now && *Now == &Owner;
}

static bool isStillOf(const Pool &Owner, ServedBlock Listed) {
  return (!tracksOwners(*Owner.Of) || isServedTo(Owner, Listed.Address)) &&
         isLive(Listed);
}

static DEADBYTE_COLD void weed(Pool &Owner) {
  Vector<ServedBlock> &Served = Owner.Served;
  size_t Kept = 0;
  for (ServedBlock Each : Served)
    if (isStillOf(Owner, Each))
      Served[Kept++] = Each;
  Served.truncate(Kept);
  Owner.ServedFreed = 0;
}

DEADBYTE_HOT void listServed(Pool &Owner, uintptr_t Address) {
  if (!Owner.HasServed) [[unlikely]] {
    Owner.HasServed = true;
    retain(Owner);
  }
  Slot Where = slotAt(Address);
  Owner.Served.push({Address, Where.serial(Where.meta().load())});
  if (tracksOwners(*Owner.Of))
    Owners[Owner.Zone][Address] = &Owner;
}

void unlistServed(Pool &Owner, uintptr_t Address) {
  Owners[Owner.Zone].erase(Address);
  if (4 * ++Owner.ServedFreed > (3 * Owner.Served.size()) + KiB)
    weed(Owner);
}

void moveServed(uintptr_t Address, Pool *From, Pool &To) {
  if (From == &To)
    return;
  if (From)
    unlistServed(*From, Address);
  listServed(To, Address);
}

void moveServedToZone(const Pool &Moved, unsigned Zone) {
  if (Zone == Moved.Zone || !tracksOwners(*Moved.Of))
    return;
  for (ServedBlock Each : Moved.Served)
    if (isStillOf(Moved, Each)) {
      Pool *Owner = *Owners[Moved.Zone].find(Each.Address);
      Owners[Moved.Zone].erase(Each.Address);
      Owners[Zone][Each.Address] = Owner;
    }
}

static Pool *ownerOf(uintptr_t Address) {
  const PoolThread &Thread = *thisThread().Pools;
  bool HoldsAll = holdsAll(Thread);
  for (unsigned Zone = HoldsAll ? 0 : Thread.Held,
                End = HoldsAll ? ZonesInUse : Zone + 1;
       Zone < End; ++Zone)
    if (Pool *const *Known = Owners[Zone].find(Address))
      return *Known;
  return nullptr;
}

bool findServed(const Heap &Of, uintptr_t Address, Block &Found, Pool *&Owner) {
  Slot Where = slotAt(Address);
  if (!Where || !blockIn(Where, Found) || !Found.InPool ||
      Found.Address != Address)
    return false;
  Owner = ownerOf(Address);
  if (Owner)
    return Owner->Of == &Of;
  const HookPlace *Birth = placeOf(Found.Allocated);
  return !Birth || Birth->Of == &Of;
}

void takeServed(Pool &Owner, Vector<ServedBlock> &Taken) {
  Owner.HasCredit = false;
  if (!Owner.HasServed)
    return;
  if (Taken.empty() && !tracksOwners(*Owner.Of)) {
    Taken.release();
    Taken = Owner.Served;
    Owner.Served = {};
  }
  for (ServedBlock Each : Owner.Served)
    if (isStillOf(Owner, Each)) {
      Taken.push(Each);
      Owners[Owner.Zone].erase(Each.Address);
    }
  Owner.Served.release();
  Owner.ServedFreed = 0;
  Owner.HasServed = false;
  release(Owner);
}

void freeServed(ServedBlock Old, Site Where, const Caller &From) {
  if (isLive(Old))
    releaseAt(pointerTo(Old.Address), Family::Pool, Where, From);
}

void forEachServed(const Pool &Owner, FunctionRef<void(const Block &)> Visit) {
  for (ServedBlock Each : Owner.Served)
    if (isStillOf(Owner, Each)) {
      Slot Where = slotAt(Each.Address);
      Visit(Where.block(Where.meta().load()));
    }
}

bool mayBorrow(Pool &Full, size_t Size) {
  if (!Full.HasCredit) {
    Full.HasCredit = true;
    Full.Credit = 0;
    forEachEntryOf(Full, [&](const Entry &Each) {
      Full.Credit += Each.extentSize() - Each.Size;
    });
  }
  // The pool's last bytes, too few for this block, would have been of use.
  if (Full.Credit <= 0 ||
      Size > Full.Of->LargestSeen + static_cast<size_t>(Full.Credit))
    return false;
  Full.Credit -= Size;
  return true;
}

void releaseTablesOf(Pool &Old) { Old.Listed.release(); }

} // namespace deadbyte::pool
