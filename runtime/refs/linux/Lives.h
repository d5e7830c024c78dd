// The short ways for the birth and the death of the commonest object: one that
// is alone in a small block of the main heap.
#ifndef DEADBYTE_RUNTIME_REFS_LINUX_LIVES_H
#define DEADBYTE_RUNTIME_REFS_LINUX_LIVES_H

#include "runtime/refs/Rule.h"

namespace deadbyte::refs {

/// Whether a store sets the count of an object in a new block, of which
/// noteStore would make nothing.
bool isFirstCount(const RefRule &Rule, uintptr_t Object);

/// Starts the history of an object in a new block, if many have begun like it.
/// Otherwise it returns false.
bool beginQuickly(const RefRule &Rule, uintptr_t Object);

} // namespace deadbyte::refs

#endif
