#include "runtime/pool/linux/Served.h"
#include "runtime/heap/Heap.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Surroundings.h"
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
/// The pool of each live block, but for those of arenas.
static constinit Map<Pool *> Owners;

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

static bool tracksOwners(const Heap &Of) {
  return !Of.isArena() || Of.Traits.BlocksArePools;
}

static bool isStillOf(const Pool &Owner, ServedBlock Listed) {
  Pool *const *Now = Owners.find(Listed.Address);
  return isLive(Listed) && (!Now || *Now == &Owner);
}

static void append(Pool &Owner, uintptr_t Address) {
  Vector<ServedBlock> &Served = Owner.Served;
  // Freed blocks are weeded out each time that the list has doubled.
  if (Served.size() >= Owner.ServedLimit) [[unlikely]] {
    if (!Owner.ServedLimit)
      retain(Owner);
    size_t Kept = 0;
    for (ServedBlock Each : Served)
      if (isStillOf(Owner, Each))
        Served[Kept++] = Each;
    Served.truncate(Kept);
    Owner.ServedLimit = (4 * Kept) + KiB;
  }
  Slot Where = slotAt(Address);
  Served.push({Address, Where.serial(Where.meta().load())});
}

void listServed(Pool &Owner, uintptr_t Address) {
  append(Owner, Address);
  if (tracksOwners(*Owner.Of))
    Owners[Address] = &Owner;
}

void unlistServed(uintptr_t Address) { Owners.erase(Address); }

void moveServed(uintptr_t Address, Pool &To) {
  if (Pool **Now = Owners.find(Address); Now && *Now == &To)
    return;
  append(To, Address);
  Owners[Address] = &To;
}

bool findServed(const Heap &Of, uintptr_t Address, Block &Found, Pool *&Owner) {
  Slot Where = slotAt(Address);
  Status Now = Where ? Where.meta().load() : Status{};
  if (static_cast<Family>(Now.From) != Family::Pool ||
      Now.State == UnusedSlot || Where.blockBegin(Now) != Address)
    return false;
  Found = Where.block(Now);
  Pool *const *Known = Owners.find(Address);
  Owner = Known ? *Known : nullptr;
  if (Owner)
    return Owner->Of == &Of;
  const HookPlace *Birth = placeOf(Found.Allocated);
  return !Birth || Birth->Of == &Of;
}

void takeServed(Pool &Owner, Vector<ServedBlock> &Taken) {
  Owner.HasCredit = false;
  if (!Owner.ServedLimit)
    return;
  if (Taken.empty() && !Owners.size()) {
    Taken.release();
    Taken = Owner.Served;
    Owner.Served = {};
  }
  for (ServedBlock Each : Owner.Served)
    if (isStillOf(Owner, Each)) {
      Taken.push(Each);
      Owners.erase(Each.Address);
    }
  Owner.Served.release();
  Owner.ServedLimit = 0;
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
