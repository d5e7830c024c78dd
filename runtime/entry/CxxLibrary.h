// What operator new needs from the program's C++ library. The references are
// weak, so that a C program links without one.
#ifndef DEADBYTE_RUNTIME_ENTRY_CXXLIBRARY_H
#define DEADBYTE_RUNTIME_ENTRY_CXXLIBRARY_H

#include "runtime/base/Basics.h"

namespace deadbyte {

bool hasNewHandler();
/// Throws std::bad_alloc when there is no handler.
void callNewHandlerOrThrow();
void *nullOnException(FunctionRef<void *()> Allocate);

/// The definition of an operator that ours hides from the loader, unless that
/// is the C++ library's own.
void *findShadowedOperator(const char *Name);

} // namespace deadbyte

#endif
