#include "runtime/refs/Origins.h"

namespace deadbyte::refs {

/// The head is label 0, whose name is empty.
static constinit struct {
  Interned List;
  char Name;
} Labels{};

LabelId internLabel(Text Name, long Number) {
  return Labels.List.add(Number, Name.data(), Name.size() + 1);
}

Label labelAt(LabelId Id) {
  const Interned &Found = Labels.List[Id];
  return {Found.as<char>(), static_cast<long>(Found.word())};
}

OriginId internOrigin(const Origin &Made) {
  // What follows Action is padding.
  return Origins.List.add(0, &Made,
                          offsetof(Origin, Action) + sizeof(RefAction));
}

} // namespace deadbyte::refs
