#include "plugin/hooks/RefHooks.h"
#include "plugin/hooks/RefCallers.h"
#include "plugin/hooks/RefFrames.h"
#include "plugin/hooks/RefReturns.h"
#include "plugin/hooks/RefTable.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace deadbyte {

static Value *asPointer(IRBuilderBase &Builder, Value *Operand) {
  return Builder.CreateBitOrPointerCast(
      Operand->getType()->isPointerTy()
          ? Operand
          : Builder.CreateZExtOrTrunc(
                Operand,
                Builder.getIntPtrTy(Builder.GetInsertBlock()->getDataLayout())),
      Builder.getPtrTy());
}

/// The runtime ignores a null object, so a condition needs no branch.
static Value *nullUnless(IRBuilderBase &Builder, Value *Holds, Value *Object) {
  if (Holds == Builder.getTrue())
    return Object;
  return Builder.CreateSelect(Holds, Object,
                              Constant::getNullValue(Object->getType()));
}

/// Whether a stolen reference leaves our sight. An instrumented library's later
/// release of it will be seen, but CPython's inline setters store into prebuilt
/// containers.
static bool isHandOver(const HookSite &Site, const BoundScheme &Scheme) {
  return Site.isThunk() || Scheme.Settings.Runtime == "cpython";
}

static Value *fieldWrittenBy(Instruction &Write) {
  return Write.getOperand(isa<StoreInst>(Write) ? 1 : 0);
}

static Value *valueStoredBy(Instruction &Write) {
  auto *Atomic = dyn_cast<AtomicRMWInst>(&Write);
  if (Atomic && Atomic->getOperation() != AtomicRMWInst::Xchg)
    return nullptr;
  Value *Stored = Atomic ? Atomic->getValOperand() : Write.getOperand(0);
  return Stored->getType()->isIntegerTy() ? Stored : nullptr;
}

namespace {
struct Addition {
  Value *Amount = nullptr;
  bool IsNegated = false;
};
} // namespace

/// What an increment, a decrement or a compound assignment adds, if it is one.
static Addition additionBy(Instruction &Write) {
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

namespace {

class Lowering {
public:
  Lowering(Module &M, const Bindings &Bound)
      : Bound(Bound), Runtime(M), Builder(M.getContext()) {}

  void hookFunctions(ArrayRef<HookSite> Sites,
                     const SmallPtrSetImpl<const Function *> &Lenders) {
    SetVector<Function *> Counting;
    for (const HookSite &Site : Sites) {
      Function &F = Site.function();
      switch (Site.rule().Plays) {
      case Role::Retain:
        hookObject(Site, RefAction::Retain);
        Counting.insert(&F);
        break;
      case Role::Release:
        hookObject(Site, RefAction::Release);
        Counting.insert(&F);
        break;
      case Role::CreateObject:
        hookObject(Site, RefAction::Create);
        break;
      case Role::DestroyObject:
        hookObject(Site, RefAction::Destroy);
        break;
      case Role::Returns:
        if (Lenders.contains(&F))
          break;
        // A thunk whose address is taken returns to prebuilt code.
        if (Site.isThunk() && !F.hasAddressTaken())
          hookObject(Site, RefAction::Receive);
        else if (!Site.isThunk())
          hookReturns(Runtime, Site,
                      Runtime.describe({Bound.Schemes[Site.rule().Owner],
                                        Site.rule().Object, "return"},
                                       RefAction::HandOver),
                      Lenders);
        break;
      case Role::Steals:
        if (isHandOver(Site, Bound.Schemes[Site.rule().Owner]))
          hookObject(Site, RefAction::HandOver);
        break;
      case Role::Teardown:
        hookPhase(Site, "enter", "leave");
        break;
      case Role::Collect:
        if (Runtime.isHosted())
          hookPhase(Site, "", "collected");
        break;
      case Role::Audit:
        if (Runtime.isHosted())
          hookPhase(Site, "audit", "");
        break;
      default:
        break;
      }
    }
    for (Function *F : Counting)
      passHolders(*F);
  }

  void hookWrite(const WatchedWrite &Watched) {
    const BoundWatch &Watch = *Watched.Watch;
    const BoundScheme &Scheme = Bound.Schemes[Watch.Owner];
    RefSubject Subject{Scheme, Watch.Object, ""};
    Instruction &Write = *Watched.Write;
    Builder.SetInsertPoint(&Write);
    auto *Store = dyn_cast<StoreInst>(&Write);
    Value *Field = fieldWrittenBy(Write);
    auto Object = [&] {
      return Builder.CreatePtrAdd(
          Field, Builder.getInt64(-Watch.Object.Count->Offset));
    };
    // The runtime tells a retain from a release by the sign of the change.
    Constant *Rule = Runtime.describe(Subject, RefAction::Retain);

    if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&Write)) {
      Builder.SetInsertPoint(Write.getNextNode());
      Builder.SetCurrentDebugLocation(Write.getDebugLoc());
      Runtime.change(
          Builder, Runtime.describe(Subject, RefAction::Retain, true),
          nullUnless(Builder, Builder.CreateExtractValue(Exchange, 1),
                     Object()),
          Builder.CreateSub(Exchange->getNewValOperand(),
                            Exchange->getCompareOperand()));
    } else if (auto [Amount, IsNegated] = additionBy(Write); Amount) {
      Value *Change = IsNegated ? Builder.CreateNeg(Amount) : Amount;
      // Ahead of the load, a freed object is found by the hook and not by the
      // access check, which knows less.
      if (auto *Sum = dyn_cast<BinaryOperator>(Write.getOperand(0));
          Store && isa<Constant>(Change)) {
        Builder.SetInsertPoint(cast<Instruction>(Sum->getOperand(0)));
        Builder.SetCurrentDebugLocation(Write.getDebugLoc());
      }
      Runtime.change(Builder, Rule, Object(), Change);
    } else if (Value *Stored = valueStoredBy(Write)) {
      Runtime.call(Builder, "store",
                   {Rule, Object(),
                    Builder.CreateZExtOrTrunc(Stored, Builder.getInt64Ty())});
    }
  }

private:
  Constant *describe(const HookSite &Site, RefAction Action,
                     bool IsLate = false) {
    return Runtime.describe({Bound.Schemes[Site.rule().Owner],
                             Site.rule().Object, Site.sourceName(),
                             Site.isThunk()},
                            Action, IsLate);
  }

  /// A release is noted before it runs, since it may free the object. Only what
  /// depends on the result, a birth and a death wait for the exit.
  void hookObject(const HookSite &Site, RefAction Action) {
    bool ObjectIsResult = Site.needsResult(Key::Object);
    bool IsLate = ObjectIsResult || Site.conditionNeedsResult() ||
                  Action == RefAction::Create || Action == RefAction::Receive ||
                  Action == RefAction::Destroy;
    Site.atEntry(Builder);
    // An out-parameter has its value only at the exit, too.
    bool ReadsAtExit = ObjectIsResult || Action == RefAction::Create ||
                       Action == RefAction::Receive;
    Value *Object = ReadsAtExit ? nullptr : Site.evaluate(Builder, Key::Object);
    Value *Holds =
        Site.conditionNeedsResult() ? nullptr : Site.condition(Builder);
    if (IsLate && !Site.atExit(Builder))
      return;
    Object = nullUnless(
        Builder, Holds ? Holds : Site.condition(Builder),
        asPointer(Builder,
                  Object ? Object : Site.evaluate(Builder, Key::Object)));

    Constant *Rule = describe(Site, Action, IsLate);
    if (Action == RefAction::Create || Action == RefAction::Destroy) {
      Runtime.call(Builder, "mark", {Rule, Object});
      return;
    }
    bool Takes = Action == RefAction::Retain || Action == RefAction::Receive;
    if (!Takes && Runtime.isHosted() &&
        Bound.Schemes[Site.rule().Owner].Settings.Runtime == "cpython")
      hookStaticGifts(Runtime, Site, Rule);
    Runtime.change(Builder, Rule, Object,
                   ConstantInt::getSigned(Builder.getInt32Ty(), Takes ? 1 : -1),
                   Site.has(Key::Holder)
                       ? asPointer(Builder, Site.evaluate(Builder, Key::Holder))
                       : nullptr);
  }

  void hookPhase(const HookSite &Site, StringRef AtEntry, StringRef AtExit) {
    Constant *Rule = describe(Site, RefAction::None);
    Site.atEntry(Builder);
    if (!AtEntry.empty())
      Runtime.call(Builder, AtEntry, {Rule});
    if (!AtExit.empty() && Site.atExit(Builder))
      Runtime.call(Builder, AtExit, {Rule});
  }

  const Bindings &Bound;
  RefRuntime Runtime;
  IRBuilder<> Builder;
};

} // namespace

/// A shared_ptr names its holder as it runs, lacks no retain, and lies in the
/// system's headers.
static bool needsEvidence(const BoundScheme &Scheme) {
  return Scheme.Settings.Runtime != "shared_ptr";
}

static void addUse(RefUses &Uses, const HookSite &Site,
                   const BoundScheme &Scheme) {
  const BoundRule &Rule = Site.rule();
  if (Rule.Plays == Role::Returns && Rule.Flags.Borrowed)
    Uses.Lenders.insert(&Site.function());
  if (!Site.has(Key::Object) || !needsEvidence(Scheme))
    return;
  BoundTerm Term = Rule.Operands.at(Key::Object).front();
  bool IsByAddress = Term.Steps.size() == 1 && Term.Steps[0].IsPointer &&
                     Term.Steps[0].Field.Offset == 0;
  if (IsByAddress)
    Term.Steps.clear();
  const Argument *Object = Site.argumentOf(Term);
  if (Object && (Rule.Plays == Role::Retain || Rule.Plays == Role::Release))
    Uses.Parameters.push_back(
        {Object,
         {Scheme.Settings.Name, Rule.Plays == Role::Retain, IsByAddress}});
  else if (Object && Rule.Plays == Role::Steals && !isHandOver(Site, Scheme))
    Uses.Stealers[&Site.function()] = Object->getArgNo();
}

static RefUses usesOf(const Bindings &Bound, ArrayRef<HookSite> Sites,
                      ArrayRef<WatchedWrite> Writes) {
  RefUses Uses;
  for (const HookSite &Site : Sites)
    if (sectionOf(Site.rule().Plays) == Section::Refs)
      addUse(Uses, Site, Bound.Schemes[Site.rule().Owner]);
  for (const WatchedWrite &Watched : Writes)
    if (Addition Made = additionBy(*Watched.Write);
        auto *Amount = dyn_cast_if_present<ConstantInt>(Made.Amount))
      Uses.Writes.push_back({Watched.Write,
                             fieldWrittenBy(*Watched.Write),
                             {Bound.Schemes[Watched.Watch->Owner].Settings.Name,
                              Amount->isNegative() == Made.IsNegated}});
  return Uses;
}

void insertRefHooks(Module &M, const Bindings &Bound, ArrayRef<HookSite> Sites,
                    ArrayRef<WatchedWrite> Writes) {
  const RefUses Uses = usesOf(Bound, Sites, Writes);
  if (any_of(Bound.Schemes, needsEvidence))
    qualifyMembers(M);
  for (const Argument *Object : make_first_range(Uses.Parameters))
    keepIndirectCallers(*Object->getParent(), M);
  if (RefRuntime(M).isHosted())
    writeRefTable(M, Uses);
  Lowering Hooks(M, Bound);
  for (const WatchedWrite &Write : Writes)
    Hooks.hookWrite(Write);
  Hooks.hookFunctions(Sites, Uses.Lenders);
}

} // namespace deadbyte
