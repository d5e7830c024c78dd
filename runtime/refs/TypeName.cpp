#include "runtime/refs/TypeName.h"
#include "runtime/refs/System.h"

namespace deadbyte::refs {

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
  FixedOutput<IsHosted ? 400 : 40> Name;
  if (Rule.Type == RefRule::TypeNumber)
    return internLabel((Name << "type " << Value).text());
  // With this the name is a symbol, which the tool demangles.
  if (Rule.Type == RefRule::TypeMangled)
    Name << "_ZTS";
  for (uintptr_t At = Value; Name.size() < Name.capacity(); ++At) {
    if ((At == Value || At % KiB == 0) && !canRead(At))
      return 0;
    char Next = *pointerTo<const char>(At);
    if (!Next)
      break;
    Name << Next;
  }
  return internLabel(Name.text());
}

} // namespace deadbyte::refs
