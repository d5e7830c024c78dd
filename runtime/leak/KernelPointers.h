// The words that the program has left with the kernel, to get them back later:
// the data of what an epoll watches, and the values of timers.
#ifndef DEADBYTE_RUNTIME_LEAK_KERNELPOINTERS_H
#define DEADBYTE_RUNTIME_LEAK_KERNELPOINTERS_H

#include "runtime/platform/Containers.h"

namespace deadbyte::leak {

/// Takes a system call for each open descriptor.
void listKernelPointers(Vector<uintptr_t> &Into);

} // namespace deadbyte::leak

#endif
