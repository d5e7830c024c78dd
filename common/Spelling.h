// Suggests the right spelling of a name.
#ifndef DEADBYTE_COMMON_SPELLING_H
#define DEADBYTE_COMMON_SPELLING_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace deadbyte {

/// The end of a message, "; did you mean 'NEAREST'?", or "" if there is no
/// choice.
std::string didYouMean(llvm::StringRef Given,
                       llvm::ArrayRef<llvm::StringRef> Choices);

} // namespace deadbyte

#endif
