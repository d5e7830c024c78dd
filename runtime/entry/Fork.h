// Keeps the runtime consistent across fork.
#ifndef DEADBYTE_RUNTIME_ENTRY_FORK_H
#define DEADBYTE_RUNTIME_ENTRY_FORK_H

namespace deadbyte {

/// Does its work once.
void watchFork();

} // namespace deadbyte

#endif
