// What the processor can do. On x86-64 the CPU_FEATURE macros ask the C library
// and not the processor: a virtual machine traps cpuid.
#ifndef DEADBYTE_RUNTIME_BASE_PROCESSOR_H
#define DEADBYTE_RUNTIME_BASE_PROCESSOR_H

#include "runtime/base/Basics.h"

#ifdef __x86_64__
// The header spells bool as C does.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
#define _Bool bool
#include <sys/platform/x86.h>
#endif

namespace deadbyte {

/// One register under withWideLanes, where the processor has such; else two.
using WideLane = uint64_t __attribute__((vector_size(32)));
DEADBYTE_INLINE void loadWideLane(WideLane &Into, uintptr_t From) {
  __builtin_memcpy_inline(&Into, pointerTo(From), sizeof(WideLane));
}

#ifdef __x86_64__
DEADBYTE_INLINE bool hasAvx2() {
  static constinit enum : unsigned char { Unasked, Yes, No } Answer = Unasked;
  if (loadRelaxed(Answer) == Unasked) [[unlikely]] {
    bool Has = CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI1);
    storeRelaxed(Answer, Has ? Yes : No);
  }
  return loadRelaxed(Answer) == Yes;
}

template <typename Body>
__attribute__((target("avx2,bmi"), flatten)) auto withAvx2(const Body &Work) {
  return Work();
}
#endif

/// Calls Work, which is compiled a second time for the wider registers.
template <typename Body> DEADBYTE_INLINE auto withWideLanes(const Body &Work) {
#ifdef __x86_64__
  if (hasAvx2())
    return withAvx2(Work);
#endif
  return Work();
}

} // namespace deadbyte

#endif
