// Keeps what a report needs in order to name the line behind a retain or a
// release, and the optimiser would lose.
#ifndef DEADBYTE_PLUGIN_HOOKS_REFCALLERS_H
#define DEADBYTE_PLUGIN_HOOKS_REFCALLERS_H

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace deadbyte {

/// Line tables give an inlined member function no class, so that a smart
/// pointer's could not be told from the user's. This puts it in their names.
void qualifyMembers(llvm::Module &M);

/// Rules out tail calls through the tables of M that lead to Hooked.
void keepIndirectCallers(const llvm::Function &Hooked, llvm::Module &M);

} // namespace deadbyte

#endif
