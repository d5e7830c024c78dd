// Finds the live blocks that still point to a dead object, or to one whose
// count is too low. One of them may lack its retain.
#ifndef DEADBYTE_RUNTIME_REFS_LINUX_POINTERS_H
#define DEADBYTE_RUNTIME_REFS_LINUX_POINTERS_H

#include "runtime/record/Record.h"
#include "runtime/refs/Origins.h"

namespace deadbyte::refs {

/// Adds "pointers", those into the Bytes at Object, unless the heap stays
/// locked. The weak links of Rule's scheme are left out.
void addPointersTo(Record &Into, const RefRule &Rule, uintptr_t Object,
                   size_t Bytes, LabelId Type = 0);

} // namespace deadbyte::refs

#endif
