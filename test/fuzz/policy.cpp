// Reads any bytes as a policy. A refusal must say where the fault is.
#include "tools/census/Policy.h"

using namespace llvm;
using namespace deadbyte;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  const std::string Text(Data, Data + Size);
  Expected<Policy> Read = parsePolicy(Text, "policy");
  if (!Read) {
    if (!toString(Read.takeError()).starts_with("policy:"))
      __builtin_trap();
    return 0;
  }
  for (const Allowance &Each : Read->Allowances)
    if (Each.Name.empty() || Each.Reason.empty() ||
        Each.Tool.has_value() != Each.Frames.empty())
      __builtin_trap();
  return 0;
}
