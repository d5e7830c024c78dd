// Finds the webs of a module's Thumb-2 code. Each definition, and each register
// at the start of a block, begins as a piece of its own, and pieces that meet
// are joined: across calls too, where the callee has its own convention.
#ifndef DEADBYTE_TOOLS_SHRINK_WEBFINDER_H
#define DEADBYTE_TOOLS_SHRINK_WEBFINDER_H

#include "tools/shrink/Conventions.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace deadbyte {

class WebFinder {
public:
  explicit WebFinder(const CoreRegisters &Core) : Core(Core) {}

  void add(llvm::MachineFunction &MF);
  /// Nothing can be added afterwards.
  std::vector<Web> finish();
  /// Gives each operand the register of its web.
  void apply(llvm::ArrayRef<Web> Webs) const;
  /// None if the function returns nothing.
  std::optional<unsigned> resultOf(const llvm::Function &Own,
                                   llvm::ArrayRef<Web> Webs) const;

private:
  /// For each register, a piece.
  using ByRegister = std::array<unsigned, AllRegisters>;

  unsigned addPiece(unsigned Number);
  void share(unsigned Piece, const llvm::Function &Own, bool IsResult);
  std::optional<unsigned> numberOf(const llvm::MachineOperand &Operand) const;
  void addOperand(llvm::MachineOperand &Operand, unsigned Piece);
  void addPartners(llvm::MachineInstr &Each);
  void addRivals(const llvm::MachineInstr &Each, const ByRegister &Before,
                 unsigned LiveAfter);
  void addInstruction(llvm::MachineInstr &Each, unsigned LiveAfter);
  void addBlock(llvm::MachineBasicBlock &Block);

  const CoreRegisters &Core;
  std::vector<Web> Pieces;
  llvm::IntEqClasses Joined;
  llvm::DenseMap<llvm::MachineOperand *, unsigned> PieceOf;
  llvm::DenseMap<const llvm::MachineBasicBlock *, ByRegister> AtStart;
  /// A piece of each argument of a function, by its usual register, and then
  /// of its result.
  llvm::DenseMap<std::pair<const llvm::Function *, unsigned>, unsigned> Shared;
  ByRegister Current{};
  /// The piece that each register is a copy of, as far as the block shows.
  ByRegister Originals{};
};

} // namespace deadbyte

#endif
