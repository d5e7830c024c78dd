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

static void beginRealloc(Hook &This) {
  PoolLocked Hold(*This.Thread);
  if ((This.Closing = findPool(*This.Of, This.Ptr)))
    retain(*This.Closing);
}

static void endRealloc(Hook &This) {
  Pool &Children = *This.Closing;
  PoolLocked Hold(*This.Thread);
  if (This.Call.Result && !Children.HasEnded)
    setKey(Children, This.Call.Result);
  release(Children);
}

static void noteMoved(uintptr_t Address, Pool &To) {
  if (Pool *Children = findPool(*To.Of, Address))
    setParent(*Children, &To);
}

DEADBYTE_EXPORT constinit const PoolFamilies __deadbyte_pool_families = {
    adopt,        noteContext, beginFree, endFree,
    beginRealloc, endRealloc,  noteMoved};

} // namespace deadbyte::pool
