#include "runtime/stack/RuleCache.h"
#include "runtime/stack/Modules.h"

namespace deadbyte {

constinit uint64_t CodeGeneration;

CallRule learnRuleOfCall(uintptr_t Instruction) {
  constexpr size_t Word = sizeof(uintptr_t);
  const int Index = findModule(Instruction);
  const CallRule Rule{findUnwindRule(Instruction),
                      Index >= 0 && moduleAt(Index).Instrumented};
  const PackedRule Packed{Rule.CfaBase,
                          Rule.IsInstrumented,
                          Rule.CfaOffset / Word,
                          -Rule.ReturnAddressOffset / Word,
                          -Rule.FramePointerOffset / Word,
                          Instruction >> RuleCacheBits};
  const CallRule Kept = Packed.unpacked();
  if (Kept.CfaOffset == Rule.CfaOffset &&
      Kept.ReturnAddressOffset == Rule.ReturnAddressOffset &&
      Kept.FramePointerOffset == Rule.FramePointerOffset)
    storeRelaxed(RuleCache[Instruction % (1U << RuleCacheBits)],
                 __builtin_bit_cast(uint64_t, Packed));
  return Rule;
}

void forgetCodeAddresses() {
  // Above any thread's number, and odd, so that it changes every bit of a hash.
  fetchAdd(CodeGeneration, 0x9E3779B97F);
  for (uint64_t &Slot : RuleCache)
    if (loadRelaxed(Slot))
      storeRelaxed(Slot, 0);
}

} // namespace deadbyte
