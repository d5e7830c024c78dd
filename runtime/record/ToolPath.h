// Where a running program may find the deadbyte tool.
#ifndef DEADBYTE_RUNTIME_RECORD_TOOLPATH_H
#define DEADBYTE_RUNTIME_RECORD_TOOLPATH_H

#include "runtime/base/Basics.h"

namespace deadbyte {

/// Calls Try with each path, the likeliest first.
void forEachToolPath(FunctionRef<void(const char *)> Try);

} // namespace deadbyte

#endif
