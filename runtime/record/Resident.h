// The program's side of the desk of a tool that stays. Every call needs the
// turn, and may change errno.
#ifndef DEADBYTE_RUNTIME_RECORD_RESIDENT_H
#define DEADBYTE_RUNTIME_RECORD_RESIDENT_H

#include "runtime/base/Output.h"

namespace deadbyte {

/// Whether the next tool to be started should stay. Call it once for each.
bool wantsResident();
/// For the go-between: maps a desk, and opens it at DeskDescriptor.
bool openDesk(int Program);
/// Whether the tool with this process id has taken the desk.
bool becomesResident(int Tool);

enum class Rendering : unsigned char { Done, NoTool, TimedOut };
/// Writes the reports to standard error, and adds their fingerprints to Seen.
/// Unless that is done, the desk is given up.
Rendering askResident(Text Lines, Output &Seen);

} // namespace deadbyte

#endif
