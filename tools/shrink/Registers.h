// Allocates the registers of a module's Thumb-2 code again, all at once and for
// size alone. That also settles the conventions of Conventions.h.
#ifndef DEADBYTE_TOOLS_SHRINK_REGISTERS_H
#define DEADBYTE_TOOLS_SHRINK_REGISTERS_H

namespace llvm {
class MachineModuleInfo;
class Pass;
} // namespace llvm

namespace deadbyte {

/// It has to run when the functions have their registers, but no prologues yet.
llvm::Pass *createReallocatingPass(llvm::MachineModuleInfo &Code);

} // namespace deadbyte

#endif
