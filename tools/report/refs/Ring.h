// Explains a cycle of counted objects: its members, and the line of each edge.
#ifndef DEADBYTE_TOOLS_REPORT_REFS_RING_H
#define DEADBYTE_TOOLS_REPORT_REFS_RING_H

#include "tools/report/RefStory.h"
#include "tools/report/refs/Counted.h"

namespace deadbyte {

/// If Refs, which First was read from, has a ring, adds it to the story and
/// makes its edges the suspects.
llvm::Error explainRing(const Record &From, const llvm::json::Object &Refs,
                        const Counted &First, Symbolizer &Symbols,
                        RefStory &Story);

} // namespace deadbyte

#endif
