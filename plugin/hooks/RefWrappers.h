// Recognises the functions that only pass a retain or a release on, so that a
// report names their callers without a `wrappers` rule.
#ifndef DEADBYTE_PLUGIN_HOOKS_REFWRAPPERS_H
#define DEADBYTE_PLUGIN_HOOKS_REFWRAPPERS_H

#include "llvm/IR/Instruction.h"

namespace deadbyte {

/// Whether the function around Change, a call or a watched write, serves
/// several functions and does nothing else. It must be named like a retain or a
/// release, or else write the count and be in a header. One that writes the
/// count may go on to destroy the object.
bool isWrapped(const llvm::Instruction &Change, bool Takes);

} // namespace deadbyte

#endif
