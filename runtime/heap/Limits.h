// The budgets that slots and large blocks share.
#ifndef DEADBYTE_RUNTIME_HEAP_LIMITS_H
#define DEADBYTE_RUNTIME_HEAP_LIMITS_H

#include "runtime/base/Options.h"

namespace deadbyte {

inline size_t quarantineBudget() {
  return min<uint64_t>(Settings.QuarantineMB, SIZE_MAX / MiB / 2) * MiB;
}

/// Filling a block commits all its pages, which a program that uses big blocks
/// sparsely cannot afford. Live blocks above this size share a budget, past
/// which new ones get mappings of their own and are filled only at the start.
constexpr size_t AlwaysFilled = 16 * KiB;
inline constinit size_t FilledBytes = 0;

inline bool mayFill(size_t Size) {
  // Above this size glibc maps blocks too, so programs rely on it the more.
  constexpr size_t LazyInGlibc = 128 * KiB;
  return Size <= AlwaysFilled ||
         loadRelaxed(FilledBytes) < (Size < LazyInGlibc ? 1024 : 256) * MiB;
}

/// A request that no machine could meet, such as a program's probe for its
/// limit, must not cost the quarantine its contents.
inline bool couldHelpToDrain(size_t Size) { return Size < 64 * KiB * MiB; }

/// Two threads may fault on memory that one of them then restores. The other
/// tries its access again, but only once: the fault may be of another kind.
inline bool isFirstFaultAt(uintptr_t Address) {
  static constinit thread_local uintptr_t Last;
  bool First = Last != Address;
  Last = Address;
  return First;
}

} // namespace deadbyte

#endif
