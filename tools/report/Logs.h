// Makes a Run of the records in saved logs, where no census gave a verdict.
#ifndef DEADBYTE_TOOLS_REPORT_LOGS_H
#define DEADBYTE_TOOLS_REPORT_LOGS_H

#include "tools/report/Run.h"

namespace deadbyte {

/// A record that cannot be read becomes a Problem, and the rest are still read.
/// Fails if a file cannot be read, or if there is no record at all.
llvm::Expected<Run> readLogs(llvm::ArrayRef<std::string> Paths,
                             Symbolizer &Symbols);

} // namespace deadbyte

#endif
