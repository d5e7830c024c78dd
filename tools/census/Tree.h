// Draws the process tree of a run.
#ifndef DEADBYTE_TOOLS_CENSUS_TREE_H
#define DEADBYTE_TOOLS_CENSUS_TREE_H

#include "tools/report/Run.h"

namespace deadbyte {

/// In a large tree, siblings that ran one program to one end share a line.
void printTree(llvm::raw_ostream &OS, llvm::ArrayRef<Run::Process> Processes);

} // namespace deadbyte

#endif
