// Sorts the blocks in which references are kept into kinds, by the stacks that
// allocated them.
#ifndef DEADBYTE_TOOLS_REPORT_REFS_MEMORIES_H
#define DEADBYTE_TOOLS_REPORT_REFS_MEMORIES_H

#include "tools/report/refs/Counted.h"

namespace deadbyte {

/// The container in which the allocating function installs the block, or null.
const Holder *containerOf(const Stack &Allocated, const Counted &Object);
Counted::Memory memoryOf(Stack Allocated, const Counted &Object);

/// Blocks that one line uses are of one kind, as an array is before and after
/// it has grown.
void mergeMemories(Counted &Object);

} // namespace deadbyte

#endif
