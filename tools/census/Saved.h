// Judges the runs that directories hold, and shows or saves a verdict.
#ifndef DEADBYTE_TOOLS_CENSUS_SAVED_H
#define DEADBYTE_TOOLS_CENSUS_SAVED_H

#include "tools/census/Judge.h"

namespace deadbyte {

/// Judges several runs as the shards of one. An empty PolicyPath stands for the
/// policy that they ran under.
llvm::Expected<Verdict> judgeSavedRuns(llvm::ArrayRef<std::string> Directories,
                                       llvm::StringRef PolicyPath,
                                       Symbolizer &Symbols);

struct VerdictStyle {
  bool Color = false;
  /// Show the allowances that would own what is unowned.
  bool Suggest = false;
  bool AllFrames = false;
};

/// Prints the findings, the process tree, the verdict and the CENSUS line.
void printVerdict(llvm::raw_ostream &OS, const Verdict &Given,
                  VerdictStyle Style);

/// Writes a verdict into a directory in every format, with the symbols that
/// judging it again will need.
llvm::Error saveVerdict(llvm::StringRef Directory, const Verdict &Given,
                        Symbolizer &Symbols);
/// So that a run which is killed leaves no earlier run's verdict behind.
void removeVerdict(llvm::StringRef Directory);

} // namespace deadbyte

#endif
