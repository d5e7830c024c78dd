#include "plugin/hooks/RefHooks.h"
#include "plugin/hooks/RefCallers.h"
#include "plugin/hooks/RefFrames.h"
#include "plugin/hooks/RefPlaces.h"
#include "plugin/hooks/RefReturns.h"
#include "plugin/hooks/RefTable.h"
#include "plugin/support/Target.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace deadbyte {

/// The runtime ignores a null object, so a condition needs no branch.
static Value *nullUnless(IRBuilderBase &Builder, Value *Holds, Value *Object) {
  if (Holds == Builder.getTrue())
    return Object;
  return Builder.CreateSelect(Holds, Object,
                              Constant::getNullValue(Object->getType()));
}

static Value *valueStoredBy(Instruction &Write) {
  auto *Atomic = dyn_cast<AtomicRMWInst>(&Write);
  if (Atomic && Atomic->getOperation() != AtomicRMWInst::Xchg)
    return nullptr;
  Value *Stored = Atomic ? Atomic->getValOperand() : Write.getOperand(0);
  return Stored->getType()->isIntegerTy() ? Stored : nullptr;
}

/// A constant below zero is no count: it marks an object, as freed for example.
static bool isMark(const Value &Stored, const BoundWatch &Watch,
                   const BoundScheme &Scheme) {
  const auto *Number = dyn_cast<ConstantInt>(&Stored);
  const CountField &Field = *Watch.Object.Count;
  return Number && !Field.BitWidth && (Field.IsSigned || Field.Bytes >= 4) &&
         Number->getValue().slt(-Scheme.Settings.Bias);
}

/// The objects of an audited scheme are noted from their first count on, when
/// their type may not be set yet.
static bool isBirthBeforeType(const StoreInst &Store, const BoundWatch &Watch,
                              const BoundScheme &Scheme) {
  const auto *Count = dyn_cast<ConstantInt>(Store.getValueOperand());
  const SchemeSettings &Settings = Scheme.Settings;
  return Count && !Watch.Object.TypeName.empty() && Scheme.isAudited() &&
         Settings.Initial > 0 &&
         Count->getSExtValue() == Settings.Initial - Settings.Bias;
}

/// As in --count == 0, but not in --count <= 0.
static bool isTestedForZero(Instruction &Write) {
  using namespace PatternMatch;
  auto IsTest = [](const User *By) {
    return match(By, m_ICmp(m_Value(), m_Zero())) &&
           cast<ICmpInst>(By)->isEquality();
  };
  return isa<StoreInst>(Write) && directionOf(Write) < 0 &&
         any_of(Write.getOperand(0)->users(), IsTest);
}

/// As in --count <= 0, count-- > 1, or such a test in the next statement.
static bool isTestedForLittle(Instruction &Write) {
  using namespace PatternMatch;
  auto IsTest = [](const Instruction &Next) {
    return match(&Next, m_ICmp(m_Value(), m_CombineOr(m_Zero(), m_One()))) &&
           cast<ICmpInst>(Next).isRelational();
  };
  return directionOf(Write) < 0 &&
         any_of(make_range(Write.getIterator(), Write.getParent()->end()),
                IsTest);
}

namespace {

class Lowering {
public:
  Lowering(Module &M, const Bindings &Bound)
      : Bound(Bound), IsHosted(isHosted(M)), Runtime(M),
        Builder(M.getContext()) {}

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
        if (IsHosted)
          hookPhase(Site, "", "collected");
        break;
      case Role::Traverse:
        if (IsHosted)
          hookPhase(Site, "traverse", "traversed");
        break;
      case Role::Visit:
        if (IsHosted)
          hookVisit(Site);
        break;
      case Role::Sweep:
        if (IsHosted)
          hookPhase(Site, "", "swept");
        break;
      case Role::Audit:
        if (IsHosted)
          hookPhase(Site, "audit", "");
        break;
      default:
        break;
      }
    }
    for (Function *F : Counting)
      passHolders(*F);
  }

  void hookWrite(const WatchedWrite &Watched, RefPlace Kept) {
    const BoundWatch &Watch = *Watched.Watch;
    const BoundScheme &Scheme = Bound.Schemes[Watch.Owner];
    Instruction &Write = *Watched.Write;
    RefSubject Subject{Scheme, Watch.Object, ""};
    Subject.EndsAtZero = Scheme.Settings.Bias == 0 && isTestedForZero(Write);
    Subject.MayEndFresh =
        Scheme.Settings.Initial == 0 && isTestedForLittle(Write);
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
      Value *Holder =
          Kept.first
              ? Builder.CreatePtrAdd(Kept.first, Builder.getInt64(Kept.second))
              : nullptr;
      Runtime.change(Builder, Rule, Object(), Change, Holder);
    } else if (Store && isBirthBeforeType(*Store, Watch, Scheme)) {
      // By then the constructor has filled in the other fields.
      Instruction *End = Store->getNextNode();
      while (!End->isTerminator() &&
             (!isa<CallBase>(End) || isa<IntrinsicInst>(End)))
        End = End->getNextNode();
      Builder.SetInsertPoint(End);
      Builder.SetCurrentDebugLocation(Write.getDebugLoc());
      Runtime.call(Builder, "mark",
                   {Runtime.describe(Subject, RefAction::Create), Object()});
    } else if (Value *Stored = valueStoredBy(Write);
               Stored && !isMark(*Stored, Watch, Scheme)) {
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
    if (!Takes && IsHosted &&
        Bound.Schemes[Site.rule().Owner].Settings.Runtime == "cpython")
      hookStaticGifts(Runtime, Site, Rule);
    Runtime.change(Builder, Rule, Object,
                   ConstantInt::getSigned(Builder.getInt32Ty(), Takes ? 1 : -1),
                   Site.has(Key::Holder)
                       ? asPointer(Builder, Site.evaluate(Builder, Key::Holder))
                       : nullptr);
  }

  void hookVisit(const HookSite &Site) {
    Site.atEntry(Builder);
    bool IsLate = Site.needsResult(Key::Object) || Site.conditionNeedsResult();
    if (IsLate && !Site.atExit(Builder))
      return;
    Value *Object = asPointer(Builder, Site.evaluate(Builder, Key::Object));
    Runtime.call(Builder, "visit",
                 {describe(Site, RefAction::None),
                  nullUnless(Builder, Site.condition(Builder), Object)});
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
  const bool IsHosted;
  RefRuntime Runtime;
  IRBuilder<> Builder;
};

} // namespace

void insertRefHooks(Module &M, const Bindings &Bound, ArrayRef<HookSite> Sites,
                    ArrayRef<WatchedWrite> Writes) {
  const RefUses Uses = usesOf(Bound, Sites, Writes);
  if (any_of(Bound.Schemes, needsEvidence))
    qualifyMembers(M);
  for (const Argument *Object : make_first_range(Uses.Parameters))
    keepIndirectCallers(*Object->getParent(), M);
  if (isHosted(M))
    writeRefTable(M, Uses);
  Lowering Hooks(M, Bound);
  const auto Places = placesOfReferences(Writes);
  for (const WatchedWrite &Write : Writes)
    Hooks.hookWrite(Write, Places.lookup(Write.Write));
  Hooks.hookFunctions(Sites, Uses.Lenders);
}

} // namespace deadbyte
