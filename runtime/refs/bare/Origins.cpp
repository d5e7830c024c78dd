#include "runtime/refs/Origins.h"

namespace deadbyte::refs {

static constinit Interned Labels;

LabelId internLabel(Text Name, long Number) {
  return Labels.add(Number, Name.data(), Name.size() + 1);
}

Label labelAt(LabelId Id) {
  const Interned &Found = Labels[Id];
  return {Id ? Found.as<char>() : nullptr, static_cast<long>(Found.word())};
}

OriginId internOrigin(const Origin &Made) {
  // What follows Action is padding.
  return Origins.add(0, &Made, offsetof(Origin, Action) + sizeof(RefAction));
}

const Origin &OriginList::operator[](OriginId Id) const {
  return *Interned::operator[](Id).as<Origin>();
}

} // namespace deadbyte::refs
