// A loop that frees nothing looks up, once, the block that a pointer leads
// into. An access through that pointer then compares its address with the
// block's ends, which costs less than a probe and is not misled by the data.
// One that falls outside gets its usual check.
//
// Where that look-up may not pay, the probes stay, and each remembers the block
// of its latest hit. Data that looks like poison then asks the runtime once.
#ifndef DEADBYTE_PLUGIN_ACCESS_EXTENTS_H
#define DEADBYTE_PLUGIN_ACCESS_EXTENTS_H

#include "plugin/access/Plan.h"
#include "llvm/IR/PassManager.h"

namespace deadbyte {

/// Where that pays, puts a comparison before planned checks and before the
/// range checks of inner loops. Splits basic blocks.
void compareWithExtents(llvm::Function &F,
                        llvm::MutableArrayRef<PlannedCheck> Checks,
                        const LoopSet &Freeing,
                        llvm::FunctionAnalysisManager &FAM);

} // namespace deadbyte

#endif
