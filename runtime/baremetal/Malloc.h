// picolibc's malloc, reached through the linker's --wrap.
#ifndef DEADBYTE_RUNTIME_BAREMETAL_MALLOC_H
#define DEADBYTE_RUNTIME_BAREMETAL_MALLOC_H

#include "runtime/pool/Entry.h"

extern "C" void *__real_malloc(size_t Size);
extern "C" void __real_free(void *Memory);

namespace deadbyte::bare {

/// Really frees the block that has waited longest. False if none is waiting.
bool evictOldest();

} // namespace deadbyte::bare

#endif
