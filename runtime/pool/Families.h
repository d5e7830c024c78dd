// Heaps with `blocks_are_pools`, where a block can own others, which its free
// takes with it. The rules of such a heap lead to this table, so that the
// linker can leave it out of other firmware.
#ifndef DEADBYTE_RUNTIME_POOL_FAMILIES_H
#define DEADBYTE_RUNTIME_POOL_FAMILIES_H

#include "runtime/pool/Hook.h"

namespace deadbyte {

struct PoolFamilies {
  /// Makes a new pool the child of the one that its block is from.
  void (*Adopt)(pool::Pool &Made);
  /// A block that gets no entry has been allocated.
  void (*NoteUntracked)(const pool::Hook &This, uintptr_t Address);
  /// These two go round a free. The second takes the zones itself.
  void (*BeginFree)(pool::Hook &This);
  void (*EndFree)(pool::Hook &This);
  /// These two go round a realloc, whose block keeps its children when it
  /// moves. They take the zones themselves, and the second needs Closing.
  void (*BeginRealloc)(pool::Hook &This);
  void (*EndRealloc)(pool::Hook &This);
  /// The block at Address has moved to another pool.
  void (*NoteMoved)(uintptr_t Address, pool::Pool &To);
};

} // namespace deadbyte

#endif
