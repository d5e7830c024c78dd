// Allocates the registers of a module's Thumb-2 code again, all at once and for
// size alone. That also settles the conventions of Conventions.h.
#ifndef DEADBYTE_TOOLS_SHRINK_REGISTERS_H
#define DEADBYTE_TOOLS_SHRINK_REGISTERS_H

#include "llvm/ADT/ArrayRef.h"

namespace llvm {
class MachineFunction;
} // namespace llvm

namespace deadbyte {

/// The functions have their registers, but no prologues yet.
void reallocateRegisters(llvm::ArrayRef<llvm::MachineFunction *> Functions);

} // namespace deadbyte

#endif
