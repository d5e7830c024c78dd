// A function that only the runtime calls has a calling convention of its own.
// It takes its arguments and gives its result in any low registers, and keeps
// all others up to r11, since a longer push takes no more flash.
#ifndef DEADBYTE_TOOLS_SHRINK_CONVENTIONS_H
#define DEADBYTE_TOOLS_SHRINK_CONVENTIONS_H

#include "tools/shrink/Colouring.h"
#include "llvm/CodeGen/Register.h"
#include <optional>

namespace llvm {
class Function;
class MachineFunction;
class MachineInstr;
class Module;
class TargetRegisterInfo;
} // namespace llvm

namespace deadbyte {

constexpr unsigned ArgumentRegisters = 4;
/// r12 and lr, which any call may change, come after these.
constexpr unsigned KeptRegisters = 12;
constexpr unsigned LinkRegister = AllRegisters - 1;

/// LLVM's names for r0 to r12 and lr, which are in no header that it installs.
class CoreRegisters {
public:
  explicit CoreRegisters(const llvm::TargetRegisterInfo &Info);
  llvm::MCRegister operator[](unsigned Number) const { return Names[Number]; }
  std::optional<unsigned> numberOf(llvm::Register Name) const;

private:
  llvm::MCRegister Names[AllRegisters];
};

/// Gives it to the functions that can have one.
void giveOwnConventions(llvm::Module &M);
/// F may be null.
bool hasOwnConvention(const llvm::Function *F);
/// The function with a convention of its own that an instruction calls, or
/// null.
const llvm::Function *ownCalleeOf(const llvm::MachineInstr &Call);
/// Ends the build if code loads the address of such a function.
void checkCallsAreDirect(const llvm::MachineFunction &MF);

/// Tells LLVM what such a call keeps.
void narrowClobbers(llvm::MachineInstr &Call, const CoreRegisters &Core);
/// Has the prologue that is yet to be made keep that promise.
void keepRegisters(llvm::MachineFunction &MF, std::optional<unsigned> Result,
                   const CoreRegisters &Core);
/// Ends the build if a finished function changes a register that it has to keep
/// and does not save, since LLVM's later passes may take r0 to r3 for scratch.
void checkKeptRegisters(const llvm::MachineFunction &MF);

} // namespace deadbyte

#endif
