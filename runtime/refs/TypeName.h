// Reads the name of an object's type, without trusting any pointer on the way.
#ifndef DEADBYTE_RUNTIME_REFS_TYPENAME_H
#define DEADBYTE_RUNTIME_REFS_TYPENAME_H

#include "runtime/refs/Origins.h"

namespace deadbyte::refs {

/// Slow. Returns 0 if the object does not say.
#ifdef __linux__
LabelId typeOf(const RefRule &Rule, uintptr_t Object);
#else
inline LabelId typeOf(const RefRule &Rule, uintptr_t Object) {
  return Rule.TypeOf ? Rule.TypeOf(Rule, Object) : 0;
}
#endif

} // namespace deadbyte::refs

#endif
