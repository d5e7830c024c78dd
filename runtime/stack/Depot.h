// Keeps each distinct stack once, for ever, and numbers it.
#ifndef DEADBYTE_RUNTIME_STACK_DEPOT_H
#define DEADBYTE_RUNTIME_STACK_DEPOT_H

#include "runtime/stack/Stack.h"

namespace deadbyte {

/// Returns 0 when there is no room for another site.
Site internSite(Frames Stack, uint32_t Thread);

DEADBYTE_INLINE uint64_t mixHash(uint64_t Hash, uint64_t Value) {
  return (__builtin_rotateleft64(Hash, 23) ^ Value) * 0x9E3779B97F4A7C15;
}

} // namespace deadbyte

#endif
