#include "runtime/refs/Origins.h"

namespace deadbyte::refs {

LabelId internLabel(Text Name, long Number) {
  return Labels.List.add(Number, Name.data(), Name.size() + 1);
}

Label labelAt(LabelId Id) {
  const Interned &Found = Labels.List[Id];
  return {Found.as<char>(), static_cast<long>(Found.word())};
}

OriginId internOrigin(const Origin &Made) {
  return Origins.List.add(0, &Made, OriginBytes);
}

} // namespace deadbyte::refs
