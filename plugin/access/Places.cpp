#include "plugin/access/Places.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace deadbyte {

static constexpr unsigned MaxSteps = 8;

/// Moves the constants that Index adds or multiplies by out of it. Once it has
/// been extended, that is right only for arithmetic which cannot wrap.
static const Value *peel(const Value *Index, unsigned &Extension,
                         uint64_t &Scale, uint64_t &Constant) {
  for (unsigned Steps = 0; Steps < MaxSteps; ++Steps) {
    const auto *Step = dyn_cast<Operator>(Index);
    if (!Extension && isa<SExtInst, ZExtInst>(Index)) {
      Extension = Step->getOpcode();
      Index = Step->getOperand(0);
      continue;
    }
    const APInt *By = nullptr;
    bool Adds = match(Index, m_AddLike(m_Value(), m_APInt(By)));
    if (!Adds && !match(Index, m_Shl(m_Value(), m_APInt(By))))
      return Index;
    bool IsUnsigned = Extension == Instruction::ZExt;
    if (const auto *Wraps = dyn_cast<OverflowingBinaryOperator>(Index);
        Wraps && Extension &&
        !(IsUnsigned ? Wraps->hasNoUnsignedWrap() : Wraps->hasNoSignedWrap()))
      return Index;
    if (Adds)
      Constant +=
          Scale * (IsUnsigned ? By->getZExtValue() : By->getSExtValue());
    else
      Scale <<= By->getLimitedValue(63);
    Index = Step->getOperand(0);
  }
  return Index;
}

PlaceFinder::Sum PlaceFinder::sumOf(const Value *Address) const {
  Sum Result{Address, 0, {}};
  for (unsigned Steps = 0; Steps < MaxSteps; ++Steps) {
    const auto *Step = dyn_cast<GEPOperator>(Result.Root);
    if (!Step || Step->getSourceElementType()->isScalableTy() ||
        any_of(Step->indices(), [&](const Value *Index) {
          return !isa<ConstantInt>(Index) &&
                 !Index->getType()->isIntegerTy(Layout.getIndexSizeInBits(0));
        }))
      break;
    for (auto At = gep_type_begin(Step); At != gep_type_end(Step); ++At) {
      const auto *Fixed = dyn_cast<ConstantInt>(At.getOperand());
      if (StructType *Struct = At.getStructTypeOrNull()) {
        Result.Constant += Layout.getStructLayout(Struct)->getElementOffset(
            Fixed->getZExtValue());
        continue;
      }
      uint64_t Scale = At.getSequentialElementStride(Layout);
      if (Fixed) {
        Result.Constant +=
            Scale * Fixed->getValue().sextOrTrunc(64).getZExtValue();
        continue;
      }
      unsigned Extension = 0;
      const Value *Index =
          peel(At.getOperand(), Extension, Scale, Result.Constant);
      Result.Terms.emplace_back(Index, Extension, Scale);
    }
    Result.Root = Step->getPointerOperand();
  }
  return Result;
}

Place PlaceFinder::placeOf(const Value *Address) {
  Sum Parts = sumOf(Address);
  auto Offset = static_cast<int64_t>(Parts.Constant);
  if (!isInt<32>(Offset))
    return {Address, 0};
  if (Parts.Terms.empty())
    return {Parts.Root, Offset};
  Parts.Terms.emplace_back(Parts.Root, 0, 1);
  sort(Parts.Terms);
  return {&*Bases.insert(std::move(Parts.Terms)).first, Offset};
}

bool PlaceFinder::mayBeMisaligned(const Value *Address, Align Claimed,
                                  unsigned Depth) const {
  Sum Parts = sumOf(Address);
  auto IsOdd = [&](const Term &Each) {
    auto [Index, Extension, Scale] = Each;
    unsigned Zeros = countr_zero(Scale);
    return Zeros < Log2(Claimed) &&
           Zeros + computeKnownBits(Index, Layout).countMinTrailingZeros() <
               Log2(Claimed);
  };
  if (!isAligned(Claimed, Parts.Constant) || any_of(Parts.Terms, IsOdd))
    return true;
  const auto *Merge = dyn_cast<PHINode>(Parts.Root);
  return Merge && Depth < 2 && Merge->getNumIncomingValues() <= 4 &&
         any_of(
             Merge->incoming_values(),
             [&](const Value *From) {
               return mayBeMisaligned(From, Claimed, Depth + 1);
             });
}

} // namespace deadbyte
