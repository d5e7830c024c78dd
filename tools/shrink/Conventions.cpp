#include "tools/shrink/Conventions.h"
#include "llvm/CodeGen/MachineConstantPool.h"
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

/// LLVM calls a function through a register if one block calls it three times,
/// and then nothing shows whose convention applies. So no caller uses one name
/// for it more than twice.
static void keepCallsDirect(Function &Own) {
  DenseMap<const Function *, unsigned> CallsBy;
  SmallVector<Constant *> Names{&Own};
  for (User *Each : to_vector(Own.users())) {
    auto *Call = cast<CallInst>(Each);
    const unsigned Index = CallsBy[Call->getFunction()]++ / 2;
    if (Index == Names.size())
      Names.push_back(GlobalAlias::create(Own.getName(), &Own));
    Call->setCalledOperand(Names[Index]);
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
  for (Function &F : M)
    if (hasOwnConvention(&F))
      keepCallsDirect(F);
}

bool hasOwnConvention(const Function *F) {
  return F && F->hasFnAttribute(OwnConvention);
}

static const Function *ownFunctionAt(const Constant *Address) {
  auto *F = dyn_cast<Function>(Address->stripPointerCastsAndAliases());
  return hasOwnConvention(F) ? F : nullptr;
}

const Function *ownCalleeOf(const MachineInstr &Call) {
  for (const MachineOperand &Each : Call.operands())
    if (const Function *Own =
            Each.isGlobal() ? ownFunctionAt(Each.getGlobal()) : nullptr) {
      if (!Call.isCall())
        report_fatal_error(Own->getName() + " is not called directly");
      return Own;
    }
  return nullptr;
}

void checkCallsAreDirect(const MachineFunction &MF) {
  for (const auto &Each : MF.getConstantPool()->getConstants())
    if (!Each.isMachineConstantPoolEntry())
      if (const Function *Own = ownFunctionAt(Each.Val.ConstVal))
        report_fatal_error(Own->getName() + " is not called directly");
}

/// A mask has a bit for each register that a call keeps.
static void setKept(uint32_t *Mask, MCRegister Which, bool IsKept) {
  const uint32_t Bit = 1U << (Which.id() % 32);
  uint32_t &Word = Mask[Which.id() / 32];
  Word = IsKept ? Word | Bit : Word & ~Bit;
}

void narrowClobbers(MachineInstr &Call, const CoreRegisters &Core) {
  MachineFunction &MF = *Call.getMF();
  MachineOperand &Usual =
      *find_if(Call.operands(), std::mem_fn(&MachineOperand::isRegMask));
  uint32_t *Mask = MF.allocateRegMask();
  const unsigned Count = MF.getSubtarget().getRegisterInfo()->getNumRegs();
  std::copy_n(Usual.getRegMask(), MachineOperand::getRegMaskSize(Count), Mask);
  for (unsigned Number = 0; Number < KeptRegisters; ++Number)
    setKept(Mask, Core[Number], !Call.definesRegister(Core[Number], nullptr));
  Usual.setRegMask(Mask);
}

/// The registers that LLVM counts as changed, apart from those that are
/// operands.
static BitVector &clobbersOf(MachineFunction &MF) {
  return const_cast<BitVector &>(MF.getRegInfo().getUsedPhysRegsMask());
}

/// That takes less code than a gap to align the stack. LLVM sees to it for r4
/// and up, as long as one of r4 to r7 is left.
static void saveEvenNumber(MachineFunction &MF, std::optional<unsigned> Result,
                           const CoreRegisters &Core) {
  bool IsOdd = false;
  std::optional<unsigned> Spare;
  for (unsigned Number = 0; Number < ArgumentRegisters; ++Number)
    if (Number != Result && MF.getRegInfo().isPhysRegModified(Core[Number]))
      IsOdd = !IsOdd;
    else if (Number != Result)
      Spare = Number;
  for (unsigned Number = 0; IsOdd && Number < LowRegisters; ++Number)
    if (!Spare || Number == Spare)
      clobbersOf(MF).set(Core[Number].id());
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

  // LLVM noted what the calls clobber before they were narrowed.
  BitVector &Clobbers = clobbersOf(MF).reset();
  for (const MachineBasicBlock &Block : MF)
    for (const MachineInstr &Each : Block)
      for (const MachineOperand &Mask : Each.operands())
        if (Mask.isRegMask())
          Registers.addPhysRegsUsedFromRegMask(Mask.getRegMask());
  auto IsSaved = [&](MCPhysReg Each) {
    return Registers.isPhysRegModified(Each);
  };
  auto Save = [&](unsigned Number) { Clobbers.set(Core[Number].id()); };

  const MachineFrameInfo &Frame = MF.getFrameInfo();
  // LLVM gives stack back by popping it into the registers below those saved.
  if (Frame.hasCalls() || Frame.hasStackObjects())
    Save(Result == 0 ? 1 : 0);
  // The function then returns with its pop.
  if (any_of(Kept, IsSaved))
    Save(LinkRegister);
  if (Frame.hasCalls() && !Frame.estimateStackSize(MF))
    saveEvenNumber(MF, Result, Core);
}

void checkKeptRegisters(const MachineFunction &MF) {
  if (!hasOwnConvention(&MF.getFunction()) || MF.getFunction().doesNotReturn())
    return;
  const MachineRegisterInfo &Registers = MF.getRegInfo();
  for (const MCPhysReg *Each = Registers.getCalleeSavedRegs(); *Each; ++Each)
    if (Registers.isPhysRegModified(*Each) &&
        none_of(MF.getFrameInfo().getCalleeSavedInfo(),
                [&](const CalleeSavedInfo &Saved) {
                  return Saved.getReg().id() == *Each;
                }))
      report_fatal_error(MF.getName() + " does not keep " +
                         Registers.getTargetRegisterInfo()->getName(*Each));
}

} // namespace deadbyte
