#include "plugin/hooks/RefReturns.h"
#include "plugin/support/Calls.h"
#include "plugin/support/Target.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/GlobalAlias.h"

using namespace llvm;

namespace deadbyte {
namespace {

/// Computes, beside a pointer, whether it surely is a borrowed reference: a
/// global's address, a parameter or a lender's result, also by way of local
/// variables. A pointer from anywhere else may carry a reference of its own.
class Provenance {
public:
  explicit Provenance(const SmallPtrSetImpl<const Function *> &Lenders)
      : Lenders(Lenders) {}

  Value *isBorrowed(Value *Pointer) {
    if (Value *Known = Flags.lookup(Pointer))
      return Known;
    Value *Flag = compute(Pointer);
    return Flags[Pointer] = Flag;
  }

private:
  /// Whether a call can put only a borrowed reference in a variable. In
  /// CPython's formats, an ampersand runs a converter, which may make a new
  /// one.
  bool onlyLends(const CallBase &Call) const {
    return Lenders.contains(Call.getCalledFunction()) &&
           none_of(Call.args(), [](const Value *Given) {
             StringRef Format;
             return getConstantStringInfo(Given, Format) &&
                    Format.contains('&');
           });
  }

  bool isFollowed(AllocaInst &Local) const {
    return all_of(Local.uses(), [&](const Use &Each) {
      auto *By = cast<Instruction>(Each.getUser());
      auto *Call = dyn_cast<CallBase>(By);
      return isa<LoadInst>(By) || By->isLifetimeStartOrEnd() ||
             (isa<StoreInst>(By) && Each.getOperandNo() == 1 &&
              By->getOperand(0)->getType()->isPointerTy()) ||
             (Call && onlyLends(*Call));
    });
  }

  Value *compute(Value *Pointer) {
    if (auto *Load = dyn_cast<LoadInst>(Pointer)) {
      auto *Local = dyn_cast<AllocaInst>(Load->getPointerOperand());
      if (Local && isFollowed(*Local)) {
        IRBuilder<> Builder(Load);
        return Builder.CreateLoad(Builder.getInt1Ty(), flagOf(*Local));
      }
    }
    if (auto *Select = dyn_cast<SelectInst>(Pointer))
      return IRBuilder<>(Select).CreateSelect(
          Select->getCondition(), isBorrowed(Select->getTrueValue()),
          isBorrowed(Select->getFalseValue()));
    if (auto *Phi = dyn_cast<PHINode>(Pointer)) {
      IRBuilder<> Builder(Phi);
      PHINode *Flag = Builder.CreatePHI(Builder.getInt1Ty(), 0);
      Flags[Phi] = Flag;
      for (auto [From, Incoming] : zip(Phi->blocks(), Phi->incoming_values()))
        Flag->addIncoming(isBorrowed(Incoming), From);
      return Flag;
    }
    auto *Call = dyn_cast<CallBase>(Pointer);
    return ConstantInt::getBool(
        Pointer->getContext(),
        isa<GlobalVariable, Argument, ConstantPointerNull>(Pointer) ||
            (Call && Lenders.contains(Call->getCalledFunction())));
  }

  Value *flagOf(AllocaInst &Local) {
    if (Value *Known = Flags.lookup(&Local))
      return Known;
    IRBuilder<> Builder(&Local);
    Value *Flag = Flags[&Local] = Builder.CreateAlloca(Builder.getInt1Ty());
    Builder.CreateStore(Builder.getTrue(), Flag);
    for (User *Use : Local.users())
      if (auto *Store = dyn_cast<StoreInst>(Use))
        IRBuilder<>(Store).CreateStore(isBorrowed(Store->getValueOperand()),
                                       Flag);
    return Flag;
  }

  const SmallPtrSetImpl<const Function *> &Lenders;
  DenseMap<Value *, Value *> Flags;
};

} // namespace

/// The uses that stand for the source's return statements. With several, Clang
/// has each store to one variable and jump to a `ret` on the closing brace.
static SmallVector<Use *> returnStatements(ReturnInst &Return) {
  SmallVector<Use *> Whole = {&Return.getOperandUse(0)};
  auto *Load = dyn_cast<LoadInst>(Return.getReturnValue());
  auto *Slot = Load ? dyn_cast<AllocaInst>(Load->getPointerOperand()) : nullptr;
  // That variable is the first, ahead of the copies of the parameters.
  Function &F = *Return.getFunction();
  if (!Slot || Slot != &F.front().front() || F.arg_empty())
    return Whole;
  SmallVector<Use *> Stored;
  for (User *Other : Slot->users()) {
    if (Other == Load)
      continue;
    auto *Store = dyn_cast<StoreInst>(Other);
    if (!Store || Store->getPointerOperand() != Slot ||
        isa<Argument>(Store->getValueOperand()))
      return Whole;
    Stored.push_back(&Store->getOperandUse(0));
  }
  return Stored;
}

void hookReturns(RefRuntime &Runtime, const HookSite &Site, Constant *HandOver,
                 const SmallPtrSetImpl<const Function *> &Lenders) {
  Function &F = Site.function();
  IRBuilder<> Builder(F.getContext());
  if (!F.getReturnType()->isPointerTy() || !Site.atExit(Builder))
    return;
  SmallVector<Use *> Statements = returnStatements(
      *cast<ReturnInst>(Builder.GetInsertBlock()->getTerminator()));
  const bool IsHosted = isHosted(*F.getParent());
  // The hook looks at the return address, to see where the reference goes.
  bool MayLeaveSight = IsHosted &&
                       (F.hasAddressTaken() || !F.isDiscardableIfUnused()) &&
                       !F.hasFnAttribute(Attribute::AlwaysInline);
  if (MayLeaveSight)
    F.addFnAttr(Attribute::NoInline);
  Site.atEntry(Builder);
  Value *Entered = nullptr;
  if (IsHosted)
    Entered = Runtime.call(Builder, "clock", {}, Builder.getInt32Ty());

  Provenance Origins(Lenders);
  for (Use *Statement : Statements) {
    Value *Object = Statement->get();
    if (isa<ConstantPointerNull>(Object))
      continue;
    Value *IsBorrowed = Origins.isBorrowed(Object);
    Builder.SetInsertPoint(cast<Instruction>(Statement->getUser()));
    if (Entered && IsBorrowed != Builder.getFalse())
      Runtime.call(
          Builder, "return_borrowed",
          {HandOver,
           Builder.CreateSelect(IsBorrowed, Object,
                                Constant::getNullValue(Object->getType())),
           Entered});
    if (MayLeaveSight)
      Runtime.call(Builder, "return", {HandOver, Object});
  }
}

void hookStaticGifts(RefRuntime &Runtime, const HookSite &Site,
                     Constant *Rule) {
  Argument *Object =
      Site.argumentOf(Site.rule().Operands.at(Key::Object).front());
  for (CallBase *Call : exactCallsTo(Site.function()))
    if (Object &&
        isa<GlobalVariable>(Call->getArgOperand(Object->getArgNo()))) {
      IRBuilder<> Builder(Call);
      Runtime.call(Builder, "give_static",
                   {Rule, Call->getArgOperand(Object->getArgNo())});
    }
}

} // namespace deadbyte
