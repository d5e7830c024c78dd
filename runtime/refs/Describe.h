// Writes an object's history into a record; docs/records.md lists the fields.
#ifndef DEADBYTE_RUNTIME_REFS_DESCRIBE_H
#define DEADBYTE_RUNTIME_REFS_DESCRIBE_H

#include "runtime/block/Block.h"
#include "runtime/record/Record.h"
#include "runtime/refs/Directory.h"

namespace deadbyte::refs {

/// What the finder of a fault knows beyond the history.
struct Judgement {
  /// Above 0 if the count is too high, below if too low.
  int Drift = 0;
  /// An event that was stopped, and so is not in the history.
  OriginId Refused = 0;
#ifdef __linux__
  /// How many owning pointers there are, if they were counted.
  intptr_t Owners = -1;
  /// Events from before a checkpoint, to be left out.
  const Tally *Settled = nullptr;
  size_t SettledCount = 0;
  /// The address of the holder of Refused.
  uintptr_t Holder = 0;
  /// An event of the history that is known to be the wrong one.
  OriginId Culprit = 0;
#endif
};

/// Adds "refs" for the object at Key, which has an entry.
void addRefs(Record &Into, uintptr_t Key, const Judgement &Known);
/// Adds only its fields, to the open JSON object. Needs an operating system.
void addHistory(Record &Into, uintptr_t Key, const Judgement &Known = {});

/// Adds "refs" for a freed block that no hook has seen, if it may have held an
/// object that only prebuilt code has counted. Needs an operating system.
void addUnseen(Record &Into, const Block &Freed, OriginId Refused = 0);

/// The key of the block's counted object, or of its first. 0 if it has none.
inline uintptr_t keyInBlock(const Block &Owner) {
  return firstKeyIn(Owner.Address, Owner.Address + max<size_t>(Owner.Size, 1));
}

} // namespace deadbyte::refs

#endif
