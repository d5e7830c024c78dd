// A block that is not counted may be a part of an object that is, such as its
// text. A use after free of the part is then a fault in that object's count.
#ifndef DEADBYTE_RUNTIME_REFS_LINUX_PARTS_H
#define DEADBYTE_RUNTIME_REFS_LINUX_PARTS_H

#include "runtime/block/Block.h"
#include "runtime/record/Record.h"

namespace deadbyte::refs {

/// Adds "freed_with": the history of the object whose last release has the same
/// callers as the free of Part and is the nearest to it, if just one is.
void addWholeOf(Record &Into, const Block &Part);

} // namespace deadbyte::refs

#endif
