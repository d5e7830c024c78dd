// What the program asks the leak check to leave alone, besides ignored blocks.
#ifndef DEADBYTE_RUNTIME_LEAK_EXEMPTIONS_H
#define DEADBYTE_RUNTIME_LEAK_EXEMPTIONS_H

#include "runtime/leak/Memory.h"
#include "runtime/platform/Platform.h"
#include "runtime/stack/Stack.h"

namespace deadbyte::leak {

/// What this thread allocates between these two is no leak. The calls nest.
void pauseChecking();
void resumeChecking();

void addRootRegion(Range Region);
void removeRootRegion(Range Region);

/// The rest needs this lock, which is taken before the heap's.
extern constinit Mutex ExemptionLock;
bool wasAllocatedInPause(uint64_t Serial, Site Where);
void forEachRootRegion(FunctionRef<void(Range)> Visit);

} // namespace deadbyte::leak

#endif
