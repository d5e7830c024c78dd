// Handles the signals of faults, and abort.
#ifndef DEADBYTE_RUNTIME_ENTRY_CRASH_H
#define DEADBYTE_RUNTIME_ENTRY_CRASH_H

namespace deadbyte {

void watchCrashes();

} // namespace deadbyte

#endif
