// Judges counts against the pointers that a scan of memory finds. That shows
// leaks which reachability cannot: an interpreter links all its objects.
#ifndef DEADBYTE_RUNTIME_REFS_LINUX_AUDIT_H
#define DEADBYTE_RUNTIME_REFS_LINUX_AUDIT_H

#include "runtime/block/LeakObservers.h"
#include "runtime/refs/Events.h"

namespace deadbyte::refs {

/// Whether an object with a live entry is surely still there. One on a stack or
/// in another allocator's memory may have gone unseen. Owner may be null.
bool isObservable(uintptr_t Key, const Block *Owner);

/// Makes this thread's next scan an audit of the scheme of Rule, or with null,
/// a search of all schemes for what may explain a crash.
void requestAudit(const RefRule *Rule);

/// For RefLeakObservers.
void inspect(const HeapGraph &Graph);
size_t reportInspected();
bool excuses(const Block &Counted);

/// A scheme's own cycle collector has run.
void noteCollection();

/// Reports the counts that look too low, in a process that is about to die.
void reportDrainedAtCrash();

} // namespace deadbyte::refs

#endif
