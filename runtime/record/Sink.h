// Where finished records go, and what a finding does to the process.
#ifndef DEADBYTE_RUNTIME_RECORD_SINK_H
#define DEADBYTE_RUNTIME_RECORD_SINK_H

#include "abi/Abi.h"
#include "runtime/base/Text.h"

namespace deadbyte {

void sendFinding(Kind Which, Text Headline, Text Line);
void sendNote(Text Headline, Text Line);
uint64_t findingCount();

/// Whether this fault has yet to be reported. Place tells faults of one kind
/// apart: the faulty instruction, or the site that allocated the block.
bool isNewFault(Kind Which, uint64_t Place);

/// Ends the process, unless halt_on_error=0.
void haltIfAsked();

} // namespace deadbyte

#endif
