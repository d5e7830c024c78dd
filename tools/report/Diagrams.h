// The pictures of a counted object, as SVG for the page. Its style sheet gives
// them their colours.
#ifndef DEADBYTE_TOOLS_REPORT_DIAGRAMS_H
#define DEADBYTE_TOOLS_REPORT_DIAGRAMS_H

#include "tools/report/RefStory.h"
#include "llvm/Support/raw_ostream.h"

namespace deadbyte {

/// The count after each step, with the suspect steps marked. Needs a point.
void drawPlot(llvm::raw_ostream &OS, llvm::ArrayRef<RefStory::Point> Points);
/// The objects from top to bottom, and an arrow from the last back to the
/// first.
void drawCycle(llvm::raw_ostream &OS, llvm::ArrayRef<RefStory::Link> Ring);

} // namespace deadbyte

#endif
