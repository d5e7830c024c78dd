// The steps that a call needs only if it states more than a size in bytes, or
// if its blocks have front pads. In firmware its rule leads to this table,
// so that the linker can leave it out of other images.
#ifndef DEADBYTE_RUNTIME_POOL_MEASURES_H
#define DEADBYTE_RUNTIME_POOL_MEASURES_H

#include "runtime/pool/Hook.h"

namespace deadbyte {

namespace pool {

struct Pads {
  size_t Tail;
  unsigned FrontLog;
  /// What the size parameter has to be.
  size_t Count;
};

/// Fits the usual pads to the call's alignment and unit, and to `pads: both`.
void fitPads(const Hook &This, Pads &Chosen);
/// Reports a size or an alignment that is not the block's.
void checkMeasures(const Hook &This, const Entry &Subject);
/// The part of restoreOperands that follows from Call.Ptr.
void restoreSize(Hook &This, const Entry &Old);

} // namespace pool

struct PoolMeasures {
  decltype(pool::fitPads) *FitPads;
  decltype(pool::checkMeasures) *Check;
  decltype(pool::restoreSize) *RestoreSize;
};
constexpr PoolMeasures AllMeasures{pool::fitPads, pool::checkMeasures,
                                   pool::restoreSize};

DEADBYTE_INLINE const PoolMeasures *
measuresOf([[maybe_unused]] const PoolRule &Rule) {
#ifdef __linux__
  return &AllMeasures;
#else
  return Rule.shared().Measures;
#endif
}

} // namespace deadbyte

#endif
