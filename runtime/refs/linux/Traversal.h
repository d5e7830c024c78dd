// Judges counts against the references that the program's own collector finds.
// Unlike a scan of memory it meets no stale or borrowed pointer, so it can show
// that a count is wrong while the object still lives.
#ifndef DEADBYTE_RUNTIME_REFS_LINUX_TRAVERSAL_H
#define DEADBYTE_RUNTIME_REFS_LINUX_TRAVERSAL_H

#include "runtime/refs/Events.h"

namespace deadbyte::refs {

// Each thread has a traversal of its own.

/// Forgets one that a longjmp or an exception has left.
void beginTraversal();
/// Counts one reference to the object, if a traversal is under way or a sweep
/// is to come.
void noteVisit(const RefRule &Rule, uintptr_t Object);
/// Reports the objects that were visited more often than they are counted.
void endTraversal(const RefRule &Rule, const Caller &From);
/// Reports one of those that are counted more often than they were visited.
void endSweep(const RefRule &Rule);

} // namespace deadbyte::refs

#endif
