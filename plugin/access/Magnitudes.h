// Guesses from the way a value is used whether its top byte is ever as high as
// poison. Where it seldom is, one comparison settles most checks. A wrong guess
// costs time and nothing else, since the exact test follows a hit.
#ifndef DEADBYTE_PLUGIN_ACCESS_MAGNITUDES_H
#define DEADBYTE_PLUGIN_ACCESS_MAGNITUDES_H

#include "llvm/ADT/ArrayRef.h"

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace deadbyte {

/// Marks the loads and stores of counts, indices, tags, flags and text. What
/// one access shows of a struct's field holds for all the others.
void markSmallValues(llvm::ArrayRef<llvm::Function *> Checked);

/// Whether an access moves such a value, a float or a pointer.
bool isSeldomHigh(const llvm::Instruction &Access);

} // namespace deadbyte

#endif
