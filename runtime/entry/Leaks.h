// The ways in which a program, or its user, asks for a leak check.
#ifndef DEADBYTE_RUNTIME_ENTRY_LEAKS_H
#define DEADBYTE_RUNTIME_ENTRY_LEAKS_H

namespace deadbyte {

/// Acts on leak_check_signal.
void watchLeakSignal();

} // namespace deadbyte

#endif
