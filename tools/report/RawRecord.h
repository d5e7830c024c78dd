// Makes the fields of a finding or a note from the items that firmware writes.
#ifndef DEADBYTE_TOOLS_REPORT_RAWRECORD_H
#define DEADBYTE_TOOLS_REPORT_RAWRECORD_H

#include "llvm/Support/JSON.h"

namespace deadbyte {

/// Replaces "raw" with the fields that it stands for, if the record has it.
llvm::Error expandRawRecord(llvm::json::Object &Record);

} // namespace deadbyte

#endif
