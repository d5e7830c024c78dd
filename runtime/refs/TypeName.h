// Reads the name of an object's type, without trusting any pointer on the way.
#ifndef DEADBYTE_RUNTIME_REFS_TYPENAME_H
#define DEADBYTE_RUNTIME_REFS_TYPENAME_H

#include "runtime/refs/Origins.h"

namespace deadbyte::refs {

/// Slow. Returns 0 if the object does not say.
LabelId typeOf(const RefRule &Rule, uintptr_t Object);

} // namespace deadbyte::refs

#endif
