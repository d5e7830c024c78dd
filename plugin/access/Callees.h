// What the checks of a function can learn from the rest of its module: which
// calls free nothing, and which arguments never point into a block.
#ifndef DEADBYTE_PLUGIN_ACCESS_CALLEES_H
#define DEADBYTE_PLUGIN_ACCESS_CALLEES_H

#include "plugin/access/Accesses.h"

namespace deadbyte {

/// Sets the attribute NeverFrees.
void markCalleesThatNeverFree(llvm::Module &M);

/// Sets the attribute OutsideBlocks. Form is the strictest that is in use.
void markArgumentsOutsideBlocks(llvm::Module &M,
                                llvm::ArrayRef<llvm::Function *> Checked,
                                CheckForm Form);

} // namespace deadbyte

#endif
