#include "plugin/access/LibcCalls.h"

bool deadbyte::checkLibcCall(llvm::CallBase & /*Call*/) { return false; }
