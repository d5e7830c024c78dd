// Finds the address at which the reference of a watched change is kept. It does
// for a macro what the smart pointer's own address does for a smart pointer.
#ifndef DEADBYTE_PLUGIN_HOOKS_REFPLACES_H
#define DEADBYTE_PLUGIN_HOOKS_REFPLACES_H

#include "plugin/hooks/WatchedWrites.h"
#include "llvm/ADT/DenseMap.h"

namespace deadbyte {

/// A value that is known before the write reads its count, and an offset.
using RefPlace = std::pair<llvm::Value *, int64_t>;

/// For a retain, where a statement near it puts the pointer. For a release,
/// where the pointer was read. A write with no answer is left out.
llvm::DenseMap<const llvm::Instruction *, RefPlace>
placesOfReferences(llvm::ArrayRef<WatchedWrite> Writes);

} // namespace deadbyte

#endif
