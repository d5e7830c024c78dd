#include "tools/shrink/Conventions.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/IPO/DeadArgumentElimination.h"

using namespace llvm;

namespace deadbyte {

constexpr StringLiteral OwnConvention = "deadbyte-own-convention";

CoreRegisters::CoreRegisters(const TargetRegisterInfo &Info) {
  for (unsigned Each = 1; Each < Info.getNumRegs(); ++Each) {
    StringRef Name = Info.getName(Each);
    unsigned Number = LinkRegister;
    if (Name == "LR" ||
        (Name.consume_front("R") && !Name.getAsInteger(10, Number)))
      Names[Number] = Each;
  }
}

std::optional<unsigned> CoreRegisters::numberOf(Register Name) const {
  const MCRegister *Found = find(Names, Name.asMCReg());
  if (Found == std::end(Names))
    return std::nullopt;
  return Found - Names;
}

static bool keepsFramePointer(const Function &F) {
  return F.hasFnAttribute("frame-pointer") ||
         any_of(instructions(F), [](const Instruction &I) {
           auto *Call = dyn_cast<IntrinsicInst>(&I);
           return Call && Call->getIntrinsicID() == Intrinsic::frameaddress;
         });
}

static bool fitsRegister(const Type &Result) {
  return Result.isVoidTy() || Result.isPointerTy() ||
         (Result.isIntegerTy() && Result.getIntegerBitWidth() <= 32);
}

/// The caller still has an argument that a function would return.
static void stopReturning(Argument &Returned) {
  Returned.removeAttr(Attribute::Returned);
  for (User *Each : Returned.getParent()->users()) {
    auto *Call = cast<CallBase>(Each);
    Call->removeParamAttr(Returned.getArgNo(), Attribute::Returned);
    Call->replaceAllUsesWith(Call->getArgOperand(Returned.getArgNo()));
  }
}

void giveOwnConventions(Module &M) {
  for (Function &F : M) {
    if (!F.hasLocalLinkage() || F.hasAddressTaken() || keepsFramePointer(F) ||
        !fitsRegister(*F.getReturnType()))
      continue;
    F.addFnAttr(OwnConvention);
    // It would restore its callee's arguments before the jump.
    F.addFnAttr("disable-tail-calls", "true");
    for (User *Each : F.users())
      cast<CallInst>(Each)->setTailCall(false);
    for (Argument &Each : F.args())
      if (Each.hasReturnedAttr())
        stopReturning(Each);
  }
  ModuleAnalysisManager Unused;
  DeadArgumentEliminationPass().run(M, Unused);
}

bool hasOwnConvention(const Function *F) {
  return F && F->hasFnAttribute(OwnConvention);
}

const Function *ownCalleeOf(const MachineInstr &Call) {
  for (const MachineOperand &Each : Call.operands())
    if (Call.isCall() && Each.isGlobal())
      if (auto *Callee = dyn_cast<Function>(Each.getGlobal());
          hasOwnConvention(Callee))
        return Callee;
  return nullptr;
}

/// A mask has a bit for each register that a call keeps.
static void setKept(uint32_t *Mask, MCRegister Which, bool IsKept) {
  const uint32_t Bit = 1U << (Which.id() % 32);
  uint32_t &Word = Mask[Which.id() / 32];
  Word = IsKept ? Word | Bit : Word & ~Bit;
}

static unsigned wordsOfMask(const MachineFunction &MF) {
  return MachineOperand::getRegMaskSize(
      MF.getSubtarget().getRegisterInfo()->getNumRegs());
}

void narrowClobbers(MachineInstr &Call, const CoreRegisters &Core) {
  MachineFunction &MF = *Call.getMF();
  MachineOperand &Usual =
      *find_if(Call.operands(), std::mem_fn(&MachineOperand::isRegMask));
  uint32_t *Mask = MF.allocateRegMask();
  std::copy_n(Usual.getRegMask(), wordsOfMask(MF), Mask);
  for (unsigned Number = 0; Number < KeptRegisters; ++Number)
    setKept(Mask, Core[Number], !Call.definesRegister(Core[Number], nullptr));
  Usual.setRegMask(Mask);
}

/// Makes the prologue save a register, if it is one that has to be kept.
static void markAsChanged(MachineFunction &MF, MCRegister Which) {
  SmallVector<uint32_t> Mask(wordsOfMask(MF), UINT32_MAX);
  setKept(Mask.data(), Which, false);
  MF.getRegInfo().addPhysRegsUsedFromRegMask(Mask.data());
}

void keepRegisters(MachineFunction &MF, std::optional<unsigned> Result,
                   const CoreRegisters &Core) {
  MachineRegisterInfo &Registers = MF.getRegInfo();
  // The list is in the order of the stack slots.
  SmallVector<MCPhysReg> Kept(1, Core[LinkRegister].id());
  for (unsigned Number = KeptRegisters; Number--;)
    if (Number != Result)
      Kept.push_back(Core[Number].id());
  for (const MCPhysReg *Each = Registers.getCalleeSavedRegs(); *Each; ++Each)
    if (!Core.numberOf(*Each))
      Kept.push_back(*Each);
  Registers.setCalleeSavedRegs(Kept);

  // LLVM takes r0 to r3 for scratch when it adjusts the stack. If one of them
  // is the result, seven low registers and lr keep the stack aligned.
  const MachineFrameInfo &Frame = MF.getFrameInfo();
  if (Frame.hasCalls() || Frame.hasStackObjects()) {
    const bool IsOdd =
        Result && *Result < ArgumentRegisters && !Frame.estimateStackSize(MF);
    for (unsigned Number = IsOdd ? LowRegisters : ArgumentRegisters; Number--;)
      markAsChanged(MF, Core[Number]);
  }
  // It then returns with its pop.
  if (any_of(Kept,
             [&](MCPhysReg Each) { return Registers.isPhysRegModified(Each); }))
    markAsChanged(MF, Core[LinkRegister]);
}

} // namespace deadbyte
