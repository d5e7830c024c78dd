// Notices when the memory under pools goes away: a block from malloc, a
// mapping, or a function's frame.
#ifndef DEADBYTE_RUNTIME_POOL_LINUX_MEMORY_H
#define DEADBYTE_RUNTIME_POOL_LINUX_MEMORY_H

#include "runtime/block/Block.h"

/// No record lies in a stack below this. A function whose frame is above it
/// calls leaveStack on its way in and out.
extern "C" constinit uintptr_t __deadbyte_pool_stack_mark;

namespace deadbyte::pool {

/// Whether munmap leads to us, whoever calls it.
extern constinit bool SeesUnmapping;

/// Arranges for dropMemory to be called when the memory at Address goes away.
/// Says whether that is a stack. Needs any zone.
bool watchAddress(uintptr_t Address);

// These take the zones that they need.

/// Ends all that is recorded of a range. Around is the block that held it.
void dropMemory(uintptr_t Begin, uintptr_t End, const Block *Around = nullptr);
/// The range stays, but we may no longer be able to read or write it.
void distrustMemory(uintptr_t Begin, uintptr_t End);
/// From is done with its variables in a range. Begin is 0 for all of its stack
/// below End.
void leaveStack(uintptr_t Begin, uintptr_t End, const Caller &From);

/// A module is unloaded, so its frees can no longer be made.
void forgetReplay(const void *Replay);

} // namespace deadbyte::pool

#endif
