// Turns the history in a record into what a report says about a counted object.
#ifndef DEADBYTE_TOOLS_REPORT_REFS_EXPLAIN_H
#define DEADBYTE_TOOLS_REPORT_REFS_EXPLAIN_H

#include "tools/report/Finding.h"

namespace deadbyte {

/// Reads the "refs" field, which From must have. Found is the same record; if
/// it was made inside a retain or release, its stack is cut back to the caller.
/// The story has no history if there is nothing to tell.
llvm::Expected<RefStory> explainRefs(const Record &From, Finding &Found,
                                     Symbolizer &Symbols);

} // namespace deadbyte

#endif
