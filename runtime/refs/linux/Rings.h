// Tells the leak check which pointers own their targets, and describes the
// cycles that it finds among them.
#ifndef DEADBYTE_RUNTIME_REFS_LINUX_RINGS_H
#define DEADBYTE_RUNTIME_REFS_LINUX_RINGS_H

#include "abi/RefHooks.h"
#include "runtime/block/LeakObservers.h"

namespace deadbyte::refs {

/// Which of the scheme's weak links, in a live object, lies at Holder; or -1.
int weakLinkAt(const RefRule &Rule, uintptr_t Holder);

/// For RefLeakObservers.
Ownership owns(const HeapPointer &Pointer, const Block &Target);
/// The pointer to a ring's oldest block was made after that block was. If no
/// retain made it, it is a child's plain pointer to its parent.
bool isCycle(const RingLink *Ring, size_t Count);
void describeRing(Record &Into, const RingLink *Ring, size_t Count);

} // namespace deadbyte::refs

#endif
