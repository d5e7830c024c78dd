// Counts how often each hash comes up, in a small table from which rare ones
// soon fall out. It takes no lock, so a race can lose a count.
#ifndef DEADBYTE_RUNTIME_BASE_RECENTCOUNTS_H
#define DEADBYTE_RUNTIME_BASE_RECENTCOUNTS_H

#include "runtime/base/Basics.h"

namespace deadbyte {

class RecentCounts {
public:
  /// Returns the count before this one, up to 4095.
  uint32_t add(uint64_t Hash) {
    uint32_t &Slot = Slots[Hash >> 52];
    auto Tag = static_cast<uint32_t>(Hash >> 32 << 12);
    uint32_t Before = loadRelaxed(Slot) ^ Tag;
    if (Before >> 12)
      Before = 0;
    storeRelaxed(Slot, Tag | min(Before + 1, 0xFFFU));
    return Before;
  }

private:
  uint32_t Slots[1U << 12] = {};
};

} // namespace deadbyte

#endif
