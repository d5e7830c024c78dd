// The views of an object's history: as lines of text, as a plot and as a tree.
#ifndef DEADBYTE_TOOLS_REPORT_REFS_VIEWS_H
#define DEADBYTE_TOOLS_REPORT_REFS_VIEWS_H

#include "tools/report/RefStory.h"
#include "tools/report/refs/Balance.h"

namespace deadbyte {

// In each, Blamed lists the sites of the first suspect.

std::vector<std::string> historyLines(const Counted &Object,
                                      const Balance &Folded,
                                      llvm::ArrayRef<size_t> Blamed);
std::vector<RefStory::Point> countPlot(const Counted &Object,
                                       llvm::ArrayRef<size_t> Blamed);
std::vector<RefStory::Call> balanceTree(const Counted &Object,
                                        llvm::ArrayRef<size_t> Blamed);

} // namespace deadbyte

#endif
