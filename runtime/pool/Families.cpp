#include "runtime/pool/Families.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Surroundings.h"
#include "runtime/pool/Tree.h"

namespace deadbyte::pool {

static Pool *ownerOfBlock(const Heap &Of, uintptr_t Address) {
  Pool *Owner = nullptr;
  Block Served;
  if (const Entry *Own = findEntryAt(Of, Address))
    return Own->State == Life::Live ? Own->Owner : nullptr;
  findServed(Of, Address, Served, Owner);
  return Owner;
}

static void adopt(Pool &Made) {
  if (Pool *Owner = ownerOfBlock(*Made.Of, Made.Key); Owner && !Owner->HasEnded)
    setParent(Made, Owner);
}

/// An empty block is the usual way to make a context for others.
static void noteContext(const Hook &This, uintptr_t Address) {
  if (!This.Ptr)
    setParent(poolOf(*This.Of, Address), &poolOf(*This.Of, This.Key));
}

static void beginFree(Hook &This) {
  if (Pool *Children = findPool(*This.Of, This.Ptr))
    beginClosing(This, *Children);
}

static void endFree(Hook &This) { finishClosing(This, Ending::Free); }

DEADBYTE_EXPORT constinit const PoolFamilies __deadbyte_pool_families = {
    adopt, noteContext, beginFree, endFree};

} // namespace deadbyte::pool
