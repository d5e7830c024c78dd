// The calls of deadbyte.h that concern the heap.
#include "runtime/block/Faults.h"
#include "runtime/heap/Heap.h"
#include "runtime/record/Sink.h"

using namespace deadbyte;

// NOLINTBEGIN(readability-identifier-naming)
DEADBYTE_EXPORT int deadbyte_verify_heap() {
  uint64_t Before = findingCount();
  Caller From = DEADBYTE_FOREIGN_CALLER;
  verifyHeap({"on request", &From});
  return static_cast<int>(findingCount() - Before);
}

DEADBYTE_EXPORT void deadbyte_describe(const volatile void *Address) {
  describeAddress(addressOf(Address));
}
// NOLINTEND(readability-identifier-naming)
