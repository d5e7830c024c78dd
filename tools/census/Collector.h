// Runs a command under the census, and judges it.
#ifndef DEADBYTE_TOOLS_CENSUS_COLLECTOR_H
#define DEADBYTE_TOOLS_CENSUS_COLLECTOR_H

#include "tools/census/Judge.h"

namespace deadbyte {

struct RunRequest {
  std::vector<std::string> Command;
  Policy Rules;
  Extent Judged = Extent::Whole;
  std::vector<std::string> PreloadPatterns;
  std::optional<double> TimeoutSeconds;
  /// Where to keep the records, or "".
  std::string Directory;
  bool WatchExecs = true;
};

struct FinishedRun {
  Verdict Given;
  /// The command died of a Ctrl-C, as this process should too.
  bool Interrupted = false;
};

/// Takes over this process's signals, so it can be called only once. An error
/// means that the command was not run.
llvm::Expected<FinishedRun> runUnderCensus(const RunRequest &Request,
                                           Symbolizer &Symbols);

} // namespace deadbyte

#endif
