// The words that the program has left with the kernel, to get them back later:
// the data of what an epoll watches, the values of timers, and what is unread
// in pipes and local sockets.
#ifndef DEADBYTE_RUNTIME_LEAK_KERNELPOINTERS_H
#define DEADBYTE_RUNTIME_LEAK_KERNELPOINTERS_H

#include "runtime/platform/Containers.h"

namespace deadbyte::leak {

/// Takes a few system calls for each open descriptor.
void listKernelPointers(Vector<uintptr_t> &Into);

} // namespace deadbyte::leak

#endif
