// Keeps a handler of ours first in line for a signal. The program still sets
// and reads its own action for it, which is kept here.
#ifndef DEADBYTE_RUNTIME_ENTRY_SIGNALS_H
#define DEADBYTE_RUNTIME_ENTRY_SIGNALS_H

#include "runtime/platform/KernelAction.h"

namespace deadbyte {

/// Unless EvenIfIgnored, the kernel ignores the signal while the program does.
void claimSignal(int Signal, SignalHandler Ours, bool EvenIfIgnored = false);
bool programIgnores(int Signal);
/// Runs the program's handler. False if it has none.
bool runProgramsHandler(int Signal, siginfo_t *Info, void *Context);
/// Sees to it that Signal ends the process when the running handler returns.
void dieOnReturn(int Signal, ucontext_t &Context);

/// Freed memory may fault, so SIGSEGV is never really blocked. This is whether
/// the program believes that it is, on this thread.
extern constinit thread_local bool ProgramBlocksFaults;

} // namespace deadbyte

#endif
