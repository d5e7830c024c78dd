// The last checks of a process, and its exit status.
#ifndef DEADBYTE_RUNTIME_ENTRY_EXIT_H
#define DEADBYTE_RUNTIME_ENTRY_EXIT_H

namespace deadbyte {

/// Call it at start-up, and again in a forked child.
void claimProcess();
/// Call it in the parent after a fork.
void noteChild();
/// False in a child that ran no fork handlers, which may share our memory.
bool isOwnProcess();

/// Makes exit and quick_exit check the process after all else that they run.
/// Late says that the C library has started the program already.
void watchExit(bool Late);

/// Whether the program says so through LeakSanitizer's hook.
bool isLeakCheckTurnedOff();
/// Whether the leak check that is due at exit should run now. True only once.
bool takeLastLeakCheck();

} // namespace deadbyte

#endif
