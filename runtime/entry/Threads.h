// Gives each thread a signal stack, on which its stack overflow is reported.
#ifndef DEADBYTE_RUNTIME_ENTRY_THREADS_H
#define DEADBYTE_RUNTIME_ENTRY_THREADS_H

namespace deadbyte {

/// For the calling thread, and all that are created from now on.
void provideSignalStacks();

} // namespace deadbyte

#endif
