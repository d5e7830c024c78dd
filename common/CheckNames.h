// The checks, as `checks=` spells them.
#ifndef DEADBYTE_COMMON_CHECKNAMES_H
#define DEADBYTE_COMMON_CHECKNAMES_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace deadbyte {

/// In the order of their bits in ModuleInfo::Checks.
inline constexpr llvm::StringRef CheckNames[] = {"heap", "access", "refs"};

inline llvm::SmallVector<llvm::StringRef> namesOfChecks(uint64_t Checks) {
  llvm::SmallVector<llvm::StringRef> Names;
  for (llvm::StringRef Name : CheckNames) {
    if (Checks & 1)
      Names.push_back(Name);
    Checks >>= 1;
  }
  return Names;
}

} // namespace deadbyte

#endif
