// How the heaps tell the layer of reference counts about blocks. Each entry is
// null until that layer is first used.
#ifndef DEADBYTE_RUNTIME_BLOCK_REFOBSERVERS_H
#define DEADBYTE_RUNTIME_BLOCK_REFOBSERVERS_H

#include "runtime/block/Block.h"

namespace deadbyte {

class Record;

struct RefObserverTable {
  /// Hears of every block. While it is set, so does Freed.
  void (*Allocated)(const Block &Fresh);
  /// A CountedBlock is being freed. Its bytes are still the program's.
  void (*Freed)(const Block &Dying);
  /// Stands for Freed if it returns true, and needs no more of the block.
  bool (*FreedQuickly)(uintptr_t Address, size_t Size);
  /// May change the poison of a CountedBlock that has just been freed.
  void (*BaitPoison)(uintptr_t Address, size_t Size);
  /// Undoes that, unless something else has changed the same bytes since.
  void (*RestorePoison)(uintptr_t Address, size_t Size);
  /// Adds the history of a CountedBlock to a record that is about it, or the
  /// pointers to another block that is freed.
  void (*Describe)(Record &Into, const Block &Subject);
  /// Address is in no heap and is being freed. True if that has been reported
  /// as the end of a counted object.
  bool (*ExplainBadFree)(uintptr_t Address, const Caller &From);
};

inline constinit RefObserverTable RefObservers{};

} // namespace deadbyte

#endif
