#include "tools/shrink/WebFinder.h"
#include "llvm/CodeGen/LivePhysRegs.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace deadbyte {

unsigned WebFinder::addPiece(unsigned Number) {
  Pieces.emplace_back().Register = Number;
  Joined.grow(Pieces.size());
  return Pieces.size() - 1;
}

void WebFinder::share(unsigned Piece, const Function &Own, bool IsResult) {
  const unsigned Place = IsResult ? ArgumentRegisters : Pieces[Piece].Register;
  Joined.join(Piece, Shared.try_emplace({&Own, Place}, Piece).first->second);
  Pieces[Piece].Allowed &= (1U << LowRegisters) - 1;
}

std::optional<unsigned>
WebFinder::numberOf(const MachineOperand &Operand) const {
  const MachineRegisterInfo &Info = Operand.getParent()->getMF()->getRegInfo();
  const Register Name = Operand.getReg();
  if (!Name || Info.isReserved(Name))
    return std::nullopt;
  for (MCPhysReg Part : Info.getTargetRegisterInfo()->subregs(Name))
    if (Core.numberOf(Part))
      report_fatal_error("a pair of core registers cannot be reallocated");
  return Core.numberOf(Name);
}

void WebFinder::addOperand(MachineOperand &Operand, unsigned Piece) {
  PieceOf[&Operand] = Piece;
  const MachineInstr &Each = *Operand.getParent();
  const MachineFunction &MF = *Each.getMF();
  const unsigned Number = Pieces[Piece].Register;
  const Function *Own = Each.isReturn() ? &MF.getFunction() : ownCalleeOf(Each);
  const bool IsPassed = hasOwnConvention(Own) && Number < ArgumentRegisters;
  if (IsPassed)
    share(Piece, *Own, Each.isReturn() || Operand.isDef());

  const TargetRegisterClass *Class = Each.getRegClassConstraint(
      Operand.getOperandNo(), MF.getSubtarget().getInstrInfo(),
      MF.getSubtarget().getRegisterInfo());
  const bool IsFree = IsPassed || Each.isCopy() || Operand.isTied();
  // A high register would be saved in the middle of a frame record.
  const unsigned Limit =
      MF.getFrameInfo().isFrameAddressTaken() ? LowRegisters : LinkRegister;
  unsigned Allowed = 1U << Number;
  for (unsigned Other = 0; Other < Limit; ++Other)
    if (!MF.getRegInfo().isReserved(Core[Other]) &&
        (Class ? Class->contains(Core[Other]) : IsFree))
      Allowed |= 1U << Other;
  Pieces[Piece].Allowed &= Allowed;
  Pieces[Piece].Instructions += !Each.isCopy() && !Operand.isImplicit();
}

/// Whether it has a short form only if its result replaces its first operand.
static bool prefersTwoAddresses(const MachineInstr &Each) {
  const StringRef Name =
      Each.getMF()->getSubtarget().getInstrInfo()->getName(Each.getOpcode());
  if (Name == "t2ADDri" || Name == "t2SUBri")
    return isUInt<8>(Each.getOperand(2).getImm()) &&
           !isUInt<3>(Each.getOperand(2).getImm());
  return is_contained({"t2ANDrr", "t2ORRrr", "t2EORrr", "t2BICrr", "t2MUL",
                       "t2LSLrr", "t2LSRrr", "t2ASRrr"},
                      Name);
}

void WebFinder::addPartners(MachineInstr &Each) {
  if (!Each.isCopy() && !prefersTwoAddresses(Each))
    return;
  const auto To = PieceOf.find(&Each.getOperand(0));
  const auto From = PieceOf.find(&Each.getOperand(1));
  if (To != PieceOf.end() && From != PieceOf.end())
    Pieces[To->second].Partners.push_back(From->second);
}

void WebFinder::addRivals(const MachineInstr &Each, const ByRegister &Before,
                          unsigned LiveAfter) {
  for (const MachineOperand &Def : Each.all_defs()) {
    const auto Number = numberOf(Def);
    if (!Number)
      continue;
    std::vector<unsigned> &Rivals = Pieces[Current[*Number]].Rivals;
    for (unsigned Other = 0; Other < AllRegisters; ++Other) {
      const bool IsWritten = Current[Other] != Before[Other];
      if ((IsWritten || LiveAfter >> Other & 1) &&
          Originals[Other] != Originals[*Number])
        Rivals.push_back(Current[Other]);
      if (Def.isEarlyClobber() && Each.readsRegister(Core[Other], nullptr))
        Rivals.push_back(Before[Other]);
    }
  }
}

/// LiveAfter has a bit for each register.
void WebFinder::addInstruction(MachineInstr &Each, unsigned LiveAfter) {
  const ByRegister Before = Current;
  for (MachineOperand &Use : Each.all_uses())
    if (auto Number = numberOf(Use))
      addOperand(Use, Use.isUndef() ? addPiece(*Number) : Current[*Number]);
  for (MachineOperand &Def : Each.all_defs())
    if (auto Number = numberOf(Def)) {
      const unsigned Piece = Current[*Number] = addPiece(*Number);
      addOperand(Def, Piece);
      if (unsigned Tied = 0;
          Each.isRegTiedToUseOperand(Def.getOperandNo(), &Tied))
        Joined.join(Piece, PieceOf[&Each.getOperand(Tied)]);
      const auto Source =
          Each.isCopy() ? numberOf(Each.getOperand(1)) : std::nullopt;
      Originals[*Number] = Source ? Originals[*Source] : Piece;
    }
  addPartners(Each);
  addRivals(Each, Before, LiveAfter);
  if (!Each.isCall())
    return;
  const unsigned FirstKept = ownCalleeOf(Each) ? 0 : ArgumentRegisters;
  for (unsigned Number = 0; Number < AllRegisters; ++Number)
    if (LiveAfter >> Number & 1 && Current[Number] == Before[Number])
      Pieces[Current[Number]].Allowed &=
          (1U << KeptRegisters) - (1U << FirstKept);
}

void WebFinder::addBlock(MachineBasicBlock &Block) {
  const MachineRegisterInfo &Info = Block.getParent()->getRegInfo();
  LivePhysRegs Live(*Info.getTargetRegisterInfo());
  Live.addLiveOutsNoPristines(Block);
  SmallVector<unsigned> LiveAfter;
  for (const MachineInstr &Each : reverse(Block)) {
    unsigned &Bits = LiveAfter.emplace_back();
    for (unsigned Number = 0; Number < AllRegisters; ++Number)
      if (Live.contains(Core[Number]) && !Info.isReserved(Core[Number]))
        Bits |= 1U << Number;
    Live.stepBackward(Each);
  }
  Originals = Current = AtStart[&Block];
  for (MachineInstr &Each : Block)
    addInstruction(Each, LiveAfter.pop_back_val());
  for (const MachineBasicBlock *Next : Block.successors())
    for (const auto &Each : Next->liveins())
      if (auto Number = Core.numberOf(Each.PhysReg))
        Joined.join(Current[*Number], AtStart[Next][*Number]);
}

void WebFinder::add(MachineFunction &MF) {
  for (const MachineBasicBlock &Block : MF)
    for (unsigned Number = 0; Number < AllRegisters; ++Number)
      AtStart[&Block][Number] = addPiece(Number);
  const ByRegister Given = AtStart[&MF.front()];
  for (const auto &Each : MF.front().liveins()) {
    const auto Number = Core.numberOf(Each.PhysReg);
    if (!Number)
      continue;
    if (hasOwnConvention(&MF.getFunction()) && *Number < ArgumentRegisters)
      share(Given[*Number], MF.getFunction(), /*IsResult=*/false);
    else
      Pieces[Given[*Number]].Allowed = 1U << *Number;
    for (const auto &Rival : MF.front().liveins())
      if (auto Other = Core.numberOf(Rival.PhysReg))
        Pieces[Given[*Number]].Rivals.push_back(Given[*Other]);
  }
  for (MachineBasicBlock &Block : MF)
    addBlock(Block);
}

std::vector<Web> WebFinder::finish() {
  Joined.compress();
  std::vector<Web> Webs(Joined.getNumClasses());
  for (auto [Index, Piece] : enumerate(Pieces)) {
    const unsigned Whole = Joined[Index];
    auto Link = [&](std::vector<unsigned> Web::*List) {
      for (unsigned Other : Piece.*List)
        if (Joined[Other] != Whole) {
          (Webs[Whole].*List).push_back(Joined[Other]);
          (Webs[Joined[Other]].*List).push_back(Whole);
        }
    };
    Link(&Web::Rivals);
    Link(&Web::Partners);
    Webs[Whole].Register = Piece.Register;
    Webs[Whole].Allowed &= Piece.Allowed;
    Webs[Whole].Instructions += Piece.Instructions;
  }
  for (Web &Each : Webs) {
    sort(Each.Rivals);
    Each.Rivals.erase(llvm::unique(Each.Rivals), Each.Rivals.end());
  }
  return Webs;
}

void WebFinder::apply(ArrayRef<Web> Webs) const {
  for (auto [Operand, Piece] : PieceOf)
    Operand->setReg(Core[Webs[Joined[Piece]].Register]);
}

std::optional<unsigned> WebFinder::resultOf(const Function &Own,
                                            ArrayRef<Web> Webs) const {
  const auto Found = Shared.find({&Own, ArgumentRegisters});
  if (Found == Shared.end())
    return std::nullopt;
  return Webs[Joined[Found->second]].Register;
}

} // namespace deadbyte
