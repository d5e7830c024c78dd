// Lets a program hear of every block. Both entries are null unless it has
// asked, and Allocated is set last.
#ifndef DEADBYTE_RUNTIME_HEAP_PROGRAMHOOKS_H
#define DEADBYTE_RUNTIME_HEAP_PROGRAMHOOKS_H

#include "runtime/base/Basics.h"

namespace deadbyte {

struct ProgramHookTable {
  void (*Allocated)(const volatile void *Block, size_t Size);
  /// The block is still live.
  void (*Freeing)(const volatile void *Block);
};

inline constinit ProgramHookTable ProgramHooks{};

} // namespace deadbyte

#endif
