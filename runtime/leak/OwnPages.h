// Tells the pages that a forked child has written from those that it still
// shares with its parent.
#ifndef DEADBYTE_RUNTIME_LEAK_OWNPAGES_H
#define DEADBYTE_RUNTIME_LEAK_OWNPAGES_H

#include "runtime/leak/Memory.h"

namespace deadbyte::leak {

class OwnPages {
public:
  /// Unless Known, any page may have been written.
  explicit OwnPages(bool Known);
  ~OwnPages();
  OwnPages(const OwnPages &) = delete;
  OwnPages &operator=(const OwnPages &) = delete;

  bool mayBeAnyIn(Range Whole);

private:
  /// The kernel's flags for a page, or 0.
  uint64_t flagsOf(uintptr_t Address);

  static constexpr size_t BatchPages = 512;
  long File = -1;
  uintptr_t BatchStart = UINTPTR_MAX;
  uint64_t Batch[BatchPages];
};

} // namespace deadbyte::leak

#endif
