// Finds a retain or a release that was written twice.
#ifndef DEADBYTE_TOOLS_REPORT_REFS_REPETITION_H
#define DEADBYTE_TOOLS_REPORT_REFS_REPETITION_H

#include "tools/report/refs/Counted.h"

namespace deadbyte {

enum class Repetition : uint8_t { None, NextLine, SameLine };

/// Whether one of the sites is the second of two equal statements that always
/// act one after the other.
Repetition findRepetition(const Counted &Object, llvm::ArrayRef<size_t> Sites);

} // namespace deadbyte

#endif
