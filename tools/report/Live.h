// The tool's side of a report that a running program asks for. The runtime
// sends records on standard input. The text goes to standard error, and the
// answer on standard output says that it got there: a space after each report,
// and at the end a line of fingerprints. The tool may then stay for more, which
// come through abi/Desk.h.
#ifndef DEADBYTE_TOOLS_REPORT_LIVE_H
#define DEADBYTE_TOOLS_REPORT_LIVE_H

#include "tools/report/Symbolizer.h"

namespace deadbyte {

/// Seen is all that earlier calls for this process answered: the fingerprints
/// of the faults that they showed. The runtime cannot tell that several
/// addresses, as in an unrolled loop, are one line.
llvm::Error reportLive(llvm::StringRef Seen, Symbolizer &Symbols,
                       bool AllFrames);

} // namespace deadbyte

#endif
