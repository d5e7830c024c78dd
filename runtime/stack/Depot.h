// Keeps each distinct stack once, for ever, and numbers it.
#ifndef DEADBYTE_RUNTIME_STACK_DEPOT_H
#define DEADBYTE_RUNTIME_STACK_DEPOT_H

#include "runtime/stack/Stack.h"

namespace deadbyte {

/// Returns 0 when there is no room for another site.
Site internSite(Frames Stack, uint32_t Thread);

DEADBYTE_INLINE uintptr_t mixHash(uintptr_t Hash, uintptr_t Value) {
  uintptr_t Rotated = (Hash << 23) | (Hash >> ((8 * sizeof(Hash)) - 23));
  return (Rotated ^ Value) * GoldenRatio;
}

} // namespace deadbyte

#endif
