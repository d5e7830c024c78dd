#include "plugin/access/Magnitudes.h"
#include "plugin/access/Accesses.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace deadbyte {
namespace {

/// A later one overrules an earlier one.
enum class Evidence : uint8_t { None, Small, Random };

/// What is being asked about.
struct Subject {
  unsigned Bits;
  bool IsField;

  /// An array of narrow numbers may well hold samples or compressed data.
  bool mayBeData() const { return Bits <= 16 && !IsField; }
};

} // namespace

static constexpr StringLiteral SmallValue = "deadbyte.small";

static Evidence smallIf(bool Holds) {
  return Holds ? Evidence::Small : Evidence::None;
}

/// Any value gets compared with 0 and -1, and data with the ends of its range.
static bool isTelling(const APInt &Constant, Subject Of) {
  if (Of.mayBeData())
    return Constant.uge('\t') && Constant.ule('~');
  return Constant.isStrictlyPositive() && Constant.isIntN(20);
}

static Evidence evidenceOfUses(const Value &Used, Subject Of, unsigned Depth);

static Evidence evidenceOfUse(const Use &By, Subject Of, unsigned Depth) {
  const auto &User = *cast<Instruction>(By.getUser());
  const APInt *Constant = nullptr;
  if (isa<BinaryOperator, ICmpInst>(User))
    match(User.getOperand(1), m_APInt(Constant));
  auto Onward = [&] { return evidenceOfUses(User, Of, Depth + 1); };
  switch (User.getOpcode()) {
  case Instruction::SExt:
  case Instruction::ZExt:
  case Instruction::Freeze:
  case Instruction::PHI:
  case Instruction::Select:
    return Onward();
  case Instruction::Trunc:
    return smallIf(User.getType()->isIntegerTy(1) && Of.Bits == 8);
  case Instruction::Switch:
    return Evidence::Small;
  case Instruction::ICmp:
    return smallIf(Constant && isTelling(*Constant, Of));
  case Instruction::GetElementPtr:
    return smallIf(!Of.mayBeData());
  case Instruction::Add:
  case Instruction::Sub:
    return std::max(Onward(), smallIf(Constant && Constant->isSignedIntN(8) &&
                                      !Of.mayBeData()));
  case Instruction::And:
    // A low mask is how a hash becomes an index.
    return smallIf(Constant && !Of.mayBeData() && Constant->popcount() <= 2 &&
                   !Constant->isNegative());
  case Instruction::Shl:
    return By.getOperandNo() ? smallIf(!Of.mayBeData()) : Onward();
  case Instruction::Mul:
    return Constant && !Constant->isSignedIntN(16) ? Evidence::Random
                                                   : Onward();
  case Instruction::Xor:
    return Constant ? Evidence::None : Evidence::Random;
  case Instruction::URem:
    return By.getOperandNo() ? Evidence::Small : Evidence::Random;
  default:
    if (match(&User, m_CombineOr(m_Intrinsic<Intrinsic::fshl>(),
                                 m_Intrinsic<Intrinsic::bswap>())))
      return Evidence::Random;
    return smallIf(isa<MemIntrinsic>(User) && By.getOperandNo() == 2);
  }
}

static Evidence evidenceOfUses(const Value &Used, Subject Of, unsigned Depth) {
  constexpr unsigned MaxDepth = 3;
  constexpr unsigned MaxUses = 8;
  Evidence Found = Evidence::None;
  for (auto [Index, By] : enumerate(Used.uses())) {
    if (Depth > MaxDepth || Index == MaxUses)
      break;
    Found = std::max(Found, evidenceOfUse(By, Of, Depth));
  }
  return Found;
}

static Evidence evidenceOf(const Instruction &Access) {
  const Subject Of{Access.getAccessType()->getIntegerBitWidth(),
                   fieldOf(Access) != nullptr};
  if (const auto *Store = dyn_cast<StoreInst>(&Access)) {
    const auto *Constant = dyn_cast<ConstantInt>(Store->getValueOperand());
    if (Constant)
      return smallIf((Of.IsField || Of.Bits == 8) &&
                     isTelling(Constant->getValue(), Of));
    // A copy is likely to land on a value like itself.
    const auto *Source = dyn_cast<LoadInst>(Store->getValueOperand());
    return Source ? evidenceOf(*Source) : Evidence::None;
  }
  return std::max(smallIf(Access.hasMetadata(LLVMContext::MD_range)),
                  evidenceOfUses(Access, Of, 0));
}

void markSmallValues(ArrayRef<Function *> Checked) {
  SmallVector<std::pair<Instruction *, const void *>> Accesses;
  DenseMap<const void *, Evidence> Gathered;
  for (Function *F : Checked)
    for (Instruction &I : instructions(F)) {
      if (!isa<LoadInst, StoreInst>(I) || F->hasOptNone() ||
          !I.getAccessType()->isIntegerTy())
        continue;
      const void *Key = fieldOf(I);
      Accesses.emplace_back(&I, Key ? Key : getLoadStorePointerOperand(&I));
      Evidence &Known = Gathered[Accesses.back().second];
      Known = std::max(Known, evidenceOf(I));
    }
  for (auto [Access, Key] : Accesses)
    if (Gathered[Key] == Evidence::Small)
      Access->setMetadata(SmallValue, MDNode::get(Access->getContext(), {}));
}

bool isSeldomHigh(const Instruction &Access) {
  if (!isa<LoadInst, StoreInst>(Access))
    return false;
  const Type *Moved = Access.getAccessType();
  return Moved->isFPOrFPVectorTy() || Moved->isPtrOrPtrVectorTy() ||
         Access.hasMetadata(SmallValue);
}

} // namespace deadbyte
