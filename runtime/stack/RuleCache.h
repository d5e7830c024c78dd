// Remembers the unwind rule of each call that a walk has passed.
#ifndef DEADBYTE_RUNTIME_STACK_RULECACHE_H
#define DEADBYTE_RUNTIME_STACK_RULECACHE_H

#include "runtime/stack/UnwindRule.h"

namespace deadbyte {

struct CallRule : UnwindRule {
  /// Whether the module has instrumented code. It may have prebuilt code too.
  bool IsInstrumented;
};

/// A CallRule and its instruction in one word, so that threads can share the
/// cache without a lock.
struct PackedRule {
  uint64_t CfaBase : 3;
  uint64_t IsInstrumented : 1;
  uint64_t CfaWords : 14;
  uint64_t ReturnAddressWords : 6;
  uint64_t FramePointerWords : 6;
  uint64_t Tag : 34;

  DEADBYTE_INLINE CallRule unpacked() const {
    constexpr int32_t Word = sizeof(uintptr_t);
    return {{static_cast<UnwindRule::Base>(CfaBase),
             static_cast<int32_t>(CfaWords) * Word,
             static_cast<int32_t>(ReturnAddressWords) * -Word,
             static_cast<int32_t>(FramePointerWords) * -Word},
            IsInstrumented != 0};
  }
};

constexpr unsigned RuleCacheBits = 14;
inline constinit uint64_t RuleCache[1U << RuleCacheBits] = {};

DEADBYTE_COLD CallRule learnRuleOfCall(uintptr_t Instruction);

DEADBYTE_INLINE CallRule ruleOfCall(uintptr_t Instruction) {
  const PackedRule Packed = __builtin_bit_cast(
      PackedRule, loadRelaxed(RuleCache[Instruction % (1U << RuleCacheBits)]));
  if (Packed.Tag == Instruction >> RuleCacheBits) [[likely]]
    return Packed.unpacked();
  // The copy lets the usual result stay in registers.
  const CallRule Learnt = learnRuleOfCall(Instruction);
  return {Learnt, Learnt.IsInstrumented};
}

} // namespace deadbyte

#endif
