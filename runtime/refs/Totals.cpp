// What the tallies of a history add up to.
#include "runtime/refs/History.h"

namespace deadbyte::refs {

intptr_t netChange(History Of) {
  intptr_t Sum = 0;
  forEachTally(Of, [&](OriginId From, uintptr_t Times) {
    Sum += Origins[From].Change * static_cast<intptr_t>(Times);
  });
  return Sum;
}

const Origin &birthOf(History Of) {
  static constinit Origin None;
  const Origin *Birth = &None;
  forEachTally(Of, [&](OriginId From, uintptr_t) {
    if (Origins[From].Action == RefAction::Create)
      Birth = &Origins[From];
  });
  return *Birth;
}

} // namespace deadbyte::refs
