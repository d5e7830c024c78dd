#include "runtime/refs/TypeName.h"
#include "runtime/base/Bytes.h"
#include "runtime/refs/System.h"

namespace deadbyte::refs {

constexpr size_t LongestName = IsHosted ? 400 : 40;

/// To intern may allocate, which an Output's text in firmware does not survive.
static LabelId internCopy(const Output &Name) {
  char Copy[LongestName + 1];
  copyBytes(Copy, Name.data(), Name.size());
  Copy[Name.size()] = '\0';
  return internLabel(Copy);
}

#ifdef __linux__
LabelId typeOf(const RefRule &Rule, uintptr_t Object) {
#else
DEADBYTE_EXPORT LabelId __deadbyte_ref_type(const RefRule &Rule,
                                            uintptr_t Object) {
#endif
  if (Text Known = libraryTypeName(Rule, Object); !Known.empty())
    return internLabel(Known);
  if (Rule.Type == RefRule::NoType)
    return 0;
  uintptr_t Value = Object;
  for (unsigned I = 0; I < Rule.TypeStepCount; ++I) {
    Value += Rule.TypeSteps[I].Offset;
    if (!canRead(Value))
      return 0;
    if (Rule.TypeSteps[I].Bytes)
      Value = readBits(Value, Rule.TypeSteps[I].Bytes);
  }
  FixedOutput<LongestName> Name;
  if (Rule.Type == RefRule::TypeNumber)
    return internCopy(Name << "type " << Value);
  // With this the name is a symbol, which the tool demangles.
  if (Rule.Type == RefRule::TypeMangled)
    Name << "_ZTS";
  for (uintptr_t At = Value; Name.size() < LongestName; ++At) {
    if ((At == Value || At % KiB == 0) && !canRead(At))
      return 0;
    char Next = *pointerTo<const char>(At);
    if (!Next)
      break;
    Name << Next;
  }
  return internCopy(Name);
}

} // namespace deadbyte::refs
