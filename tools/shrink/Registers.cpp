#include "tools/shrink/Registers.h"
#include "tools/shrink/WebFinder.h"
#include "llvm/CodeGen/LivePhysRegs.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace deadbyte {

static cl::opt<unsigned> Rounds("recolouring-rounds", cl::init(400),
                                cl::desc("How long to search for registers"));

/// Puts a copy between each register that is passed and the code around it, so
/// that the two can differ. Most of these go again.
static void isolatePassing(MachineFunction &MF, const CoreRegisters &Core) {
  const TargetInstrInfo &Info = *MF.getSubtarget().getInstrInfo();
  auto Copy = [&](MachineBasicBlock &Block, MachineBasicBlock::iterator At,
                  Register Name) {
    if (Core.numberOf(Name).value_or(LinkRegister) < ArgumentRegisters)
      BuildMI(Block, At, DebugLoc(), Info.get(TargetOpcode::COPY), Name)
          .addReg(Name);
  };
  for (const auto &Each : MF.front().liveins())
    Copy(MF.front(), MF.front().begin(), Each.PhysReg);
  for (MachineBasicBlock &Block : MF)
    for (MachineInstr &Each : make_early_inc_range(Block)) {
      if (!Each.isCall() && !Each.isReturn())
        continue;
      // A result that nobody reads takes a register too.
      if (const Function *Own = ownCalleeOf(Each);
          Own && !Own->getReturnType()->isVoidTy() &&
          !Each.definesRegister(Core[0], nullptr))
        MachineInstrBuilder(MF, Each).addReg(Core[0], RegState::ImplicitDefine |
                                                          RegState::Dead);
      for (const MachineOperand &Passed : Each.implicit_operands())
        if (Passed.isReg() && Passed.readsReg())
          Copy(Block, Each, Passed.getReg());
        else if (Passed.isReg() && Passed.isDef() && !Passed.isDead())
          Copy(Block, std::next(Each.getIterator()), Passed.getReg());
    }
}

static void tidy(MachineFunction &MF, const CoreRegisters &Core) {
  for (MachineBasicBlock &Block : MF) {
    Block.clearLiveIns();
    for (MachineInstr &Each : make_early_inc_range(Block))
      if (Each.isIdentityCopy())
        Each.eraseFromParent();
      else if (ownCalleeOf(Each))
        narrowClobbers(Each, Core);
  }
  fullyRecomputeLiveIns(to_vector(make_pointer_range(MF)));
  for (MachineBasicBlock &Block : MF)
    recomputeLivenessFlags(Block);
  // The prologue has to know which of the registers that it saves are in use.
  for (const auto &Each : MF.front().liveins())
    MF.getRegInfo().addLiveIn(Each.PhysReg);
}

void reallocateRegisters(ArrayRef<MachineFunction *> Functions) {
  const CoreRegisters Core(
      *Functions.front()->getSubtarget().getRegisterInfo());
  WebFinder Finder(Core);
  for (MachineFunction *Each : Functions) {
    checkCallsAreDirect(*Each);
    isolatePassing(*Each, Core);
    Finder.add(*Each);
  }
  std::vector<Web> Webs = Finder.finish();
  recolour(Webs, Rounds);
  Finder.apply(Webs);
  for (MachineFunction *Each : Functions) {
    tidy(*Each, Core);
    if (const Function &F = Each->getFunction(); hasOwnConvention(&F))
      keepRegisters(*Each, Finder.resultOf(F, Webs), Core);
    // This catches a register that is read where nothing has set it.
    Each->verify();
  }
}

} // namespace deadbyte
