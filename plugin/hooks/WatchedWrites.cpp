#include "plugin/hooks/WatchedWrites.h"
#include "plugin/access/Accesses.h"
#include "plugin/support/Calls.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace deadbyte {
namespace {

/// Enough for the layers of std::atomic, at -O0, in either C++ library.
constexpr unsigned MaxRounds = 16;
constexpr unsigned LargestInlined = 500;

/// Where the address of a marked field goes.
struct Flow {
  SmallSetVector<Instruction *, 4> Writes;
  /// These hide it until they are inlined or promoted.
  SmallSetVector<CallBase *, 4> Calls;
  SmallSetVector<AllocaInst *, 4> Locals;
};

} // namespace

static bool isFieldMark(const Value &Candidate) {
  const auto *Call = dyn_cast<IntrinsicInst>(&Candidate);
  return Call && Call->getIntrinsicID() == Intrinsic::ptr_annotation;
}

/// Distance is how far the count lies past Address.
static void trace(Value &Address, int64_t Distance, Flow &Found) {
  for (Use &Next : Address.uses()) {
    auto *To = cast<Instruction>(Next.getUser());
    unsigned Position = Next.getOperandNo();
    APInt Offset(To->getDataLayout().getIndexSizeInBits(0), 0);
    if (auto *Inner = dyn_cast<GetElementPtrInst>(To)) {
      if (Inner->accumulateConstantOffset(To->getDataLayout(), Offset))
        trace(*Inner, Distance - Offset.getSExtValue(), Found);
    } else if (isFieldMark(*To)) {
      trace(*To, Distance, Found);
    } else if (auto *Call = dyn_cast<CallBase>(To)) {
      Found.Calls.insert(Call);
    } else if (isa<StoreInst>(To) && Position == 0) {
      if (auto *Local = dyn_cast<AllocaInst>(To->getOperand(1));
          Local && isAllocaPromotable(Local))
        Found.Locals.insert(Local);
    } else if (Distance == 0 &&
               (isa<StoreInst>(To) ||
                (isa<AtomicRMWInst, AtomicCmpXchgInst>(To) && Position == 0))) {
      Found.Writes.insert(To);
    }
  }
}

using Marked = SmallVector<std::pair<Instruction *, const BoundWatch *>>;

/// Brings the writes that helpers make to the marked fields into F itself.
static void expose(Function &F, const Marked &Fields,
                   const SmallPtrSetImpl<Function *> &HaveRules) {
  for (unsigned Round = 0; Round < MaxRounds; ++Round) {
    Flow Found;
    for (auto [Field, Watch] : Fields)
      trace(*Field, Watch->CountOffset, Found);
    bool Changed = !Found.Locals.empty();
    if (Changed) {
      DominatorTree Dominators(F);
      PromoteMemToReg(Found.Locals.getArrayRef(), Dominators);
    }
    for (CallBase *Call : Found.Calls) {
      Function *Callee = Call->getCalledFunction();
      InlineFunctionInfo Inlined;
      Changed |= Callee && Callee != &F && !HaveRules.contains(Callee) &&
                 canInline(*Callee, LargestInlined) &&
                 InlineFunction(*Call, Inlined).isSuccess();
    }
    if (!Changed)
      return;
  }
}

static MapVector<Function *, Marked> watchedFields(Module &M,
                                                   const Bindings &Bound) {
  StringMap<const BoundWatch *> Watches;
  for (const BoundWatch &Watch : Bound.Watches)
    Watches[Watch.Mark] = &Watch;
  MapVector<Function *, Marked> Fields;
  for (auto [Mark, Text] : fieldMarksIn(M))
    if (const BoundWatch *Watch = Watches.lookup(Text))
      Fields[Mark->getFunction()].emplace_back(Mark, Watch);
  return Fields;
}

/// A variable whose count is set once, and whose address goes nowhere, is only
/// a value to be copied, such as a compound literal.
static void dropTemporaries(std::vector<WatchedWrite> &Writes) {
  auto VariableOf = [](const WatchedWrite &Each) {
    Value *Field = fieldWrittenBy(*Each.Write);
    return dyn_cast<AllocaInst>(getUnderlyingObject(Field));
  };
  DenseMap<const AllocaInst *, unsigned> Times;
  for (const WatchedWrite &Each : Writes)
    ++Times[VariableOf(Each)];
  erase_if(Writes, [&](const WatchedWrite &Each) {
    const AllocaInst *Variable = VariableOf(Each);
    return Variable && Times[Variable] == 1 && !isHandedOn(Variable) &&
           isa<Constant>(Each.Write->getOperand(0));
  });
}

std::vector<WatchedWrite> takeWatchedWrites(Module &M, const Bindings &Bound,
                                            const FunctionMarks &Marks) {
  SmallPtrSet<Function *, 16> HaveRules;
  DenseSet<std::pair<Function *, unsigned>> Silent;
  for (const BoundFunction &Each : Bound.Functions)
    for (Function *F : functionsOf(Each, M, Marks))
      for (const BoundRule &Rule : Each.Rules) {
        HaveRules.insert(F);
        if (is_contained({Role::Retain, Role::Release, Role::Ignore},
                         Rule.Plays))
          Silent.insert({F, Rule.Owner});
      }

  for (auto &[F, Fields] : watchedFields(M, Bound))
    expose(*F, Fields, HaveRules);
  // Inlining has copied some marks, and a write may lie behind two.
  std::vector<WatchedWrite> Writes;
  DenseSet<std::pair<Instruction *, unsigned>> Seen;
  for (auto &[F, Fields] : watchedFields(M, Bound))
    for (auto [Field, Watch] : Fields) {
      Flow Found;
      if (!Silent.contains({F, Watch->Owner}))
        trace(*Field, Watch->CountOffset, Found);
      for (Instruction *Write : Found.Writes)
        if (Seen.insert({Write, Watch->Owner}).second)
          Writes.push_back({Write, Watch});
    }

  for (auto [Mark, Text] : fieldMarksIn(M)) {
    Mark->replaceAllUsesWith(Mark->getArgOperand(0));
    Mark->eraseFromParent();
  }
  dropTemporaries(Writes);
  return Writes;
}

Value *fieldWrittenBy(Instruction &Write) {
  return Write.getOperand(isa<StoreInst>(Write) ? 1 : 0);
}

Addition additionBy(Instruction &Write) {
  using namespace PatternMatch;
  if (auto *Atomic = dyn_cast<AtomicRMWInst>(&Write)) {
    bool IsNegated = Atomic->getOperation() == AtomicRMWInst::Sub;
    if (IsNegated || Atomic->getOperation() == AtomicRMWInst::Add)
      return {Atomic->getValOperand(), IsNegated};
    return {};
  }
  auto Old = m_Load(m_Specific(Write.getOperand(1)));
  Value *Amount = nullptr;
  if (match(Write.getOperand(0), m_Add(Old, m_Value(Amount))))
    return {Amount, false};
  if (match(Write.getOperand(0), m_Sub(Old, m_Value(Amount))))
    return {Amount, true};
  return {};
}

int directionOf(Instruction &Write) {
  auto [Amount, IsNegated] = additionBy(Write);
  const auto *Fixed = dyn_cast_if_present<ConstantInt>(Amount);
  if (!Fixed)
    return 0;
  return Fixed->isNegative() == IsNegated ? 1 : -1;
}

} // namespace deadbyte
