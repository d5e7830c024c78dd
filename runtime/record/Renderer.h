// Has `deadbyte report` render records, out of the program's sight.
#ifndef DEADBYTE_RUNTIME_RECORD_RENDERER_H
#define DEADBYTE_RUNTIME_RECORD_RENDERER_H

#include "runtime/base/Text.h"

namespace deadbyte {

/// Says whether the tool has written the reports to standard error. Lines that
/// hold no record are skipped. The caller must have the turn.
bool renderRecords(Text Lines);

/// Lets the faults that the tool has shown be shown again.
void forgetRendered();

} // namespace deadbyte

#endif
