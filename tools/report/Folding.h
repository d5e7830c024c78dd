// Shortens a stack for a person to read. No frame of the user's is dropped.
#ifndef DEADBYTE_TOOLS_REPORT_FOLDING_H
#define DEADBYTE_TOOLS_REPORT_FOLDING_H

#include "tools/report/Frame.h"

namespace deadbyte {

struct FoldedStack {
  /// A frame that recursion repeats Count times, or with no frame, Count
  /// library frames in a row.
  struct Step {
    const Frame *Shown;
    size_t Count;
  };
  /// The library frames below the blamed one, innermost first, less deadbyte's.
  Stack Inside;
  /// From the blamed frame outwards.
  std::vector<Step> Steps;
};

/// With AllFrames only recursion is folded, as it is among the innermost frames
/// when none is the user's.
FoldedStack fold(llvm::ArrayRef<const Frame *> Frames, bool AllFrames);

} // namespace deadbyte

#endif
