#include "plugin/hooks/RefRuntime.h"
#include "plugin/access/Accesses.h"
#include "plugin/support/Runtime.h"
#include "plugin/support/Target.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/ModRef.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace deadbyte {

static void describeCount(RefRule &Rule, const CountField &Count,
                          const SchemeSettings &Scheme) {
  Rule.CountOffset = static_cast<int32_t>(Count.Offset);
  Rule.CountBytes = Count.Bytes;
  Rule.BitOffset = Count.BitOffset;
  Rule.BitWidth = Count.BitWidth;
  unsigned Bits = Count.BitWidth ? Count.BitWidth : Count.Bytes * 8U;
  Rule.IsSigned = Count.IsSigned || Bits >= 32;
  // Below the fill patterns and the huge counts that mark static objects.
  int64_t Plain = Count.Bytes >= 4 && !Count.BitWidth ? 1 << 28 : 0;
  auto AddImmortal = [&](int64_t Low, int64_t High) {
    if (High >= -Scheme.Bias)
      Plain = std::clamp<int64_t>(
          std::clamp<int64_t>(Low, INT32_MIN, INT32_MAX) + Scheme.Bias - 1, 0,
          Plain);
    Rule.Immortal[Rule.ImmortalCount][0] = Low;
    Rule.Immortal[Rule.ImmortalCount++][1] = High;
  };
  auto AsRead = [&](int64_t Bound) -> int64_t {
    return Rule.IsSigned ? SignExtend64(Bound, Bits) : Bound & maxUIntN(Bits);
  };
  int64_t Least = Rule.IsSigned ? minIntN(Bits) : 0;
  int64_t Most = Rule.IsSigned ? maxIntN(Bits) : maxUIntN(Bits);
  for (const CountRange &Range : Scheme.Immortal) {
    int64_t Widest = Bits == 64 ? INT64_MAX : maxUIntN(Bits);
    if (Range.Low > Widest || Range.High < minIntN(Bits))
      continue;
    int64_t Low = AsRead(std::max(Range.Low, minIntN(Bits)));
    int64_t High = AsRead(std::min(Range.High, Widest));
    // The range wraps round where the field's top bit changes its meaning.
    if (Low > High) {
      AddImmortal(Low, Most);
      Low = Least;
    }
    AddImmortal(Low, High);
  }
  Rule.PlainCounts = static_cast<uint32_t>(Plain);
}

static void describeType(RefRule &Rule, const ObjectLayout &Object,
                         unsigned PointerBytes) {
  auto AddStep = [&](int64_t Offset, unsigned Bytes) {
    Rule.TypeSteps[Rule.TypeStepCount++] = {static_cast<int32_t>(Offset),
                                            Bytes};
  };
  if (!Object.TypeName.empty()) {
    const Step &Last = Object.TypeName.back();
    Rule.Type = Last.IsPointer || !Last.Field.Bytes ? RefRule::TypeText
                                                    : RefRule::TypeNumber;
    for (const Step &Next : Object.TypeName)
      AddStep(Next.Field.Offset, Next.Field.Bytes);
  } else if (Object.IsDynamic) {
    // The vtable, the type_info before it, and that one's name.
    Rule.Type = RefRule::TypeMangled;
    AddStep(0, PointerBytes);
    AddStep(-int64_t{PointerBytes}, PointerBytes);
    AddStep(PointerBytes, PointerBytes);
  }
}

static GlobalVariable *addConstant(Module &M, Constant *Data, Align Alignment) {
  auto *Global = new GlobalVariable(M, Data->getType(), /*isConstant=*/true,
                                    GlobalValue::PrivateLinkage, Data,
                                    "deadbyte.ref_rule");
  Global->setAlignment(Alignment);
  Global->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  return Global;
}

static Constant *bytesAt(Module &M, const void *Begin, const void *End) {
  return ConstantDataArray::get(M.getContext(),
                                ArrayRef(static_cast<const uint8_t *>(Begin),
                                         static_cast<const uint8_t *>(End)));
}

/// The layout that RefRule has where there is no operating system.
static GlobalVariable *describeForFirmware(Module &M, RefRule Rule,
                                           std::string Text) {
  SmallVector<std::array<int32_t, 2>> Immortal;
  for (auto [Low, High] : ArrayRef(Rule.Immortal, Rule.ImmortalCount))
    if (Low <= INT32_MAX && High >= INT32_MIN)
      Immortal.push_back(
          {static_cast<int32_t>(std::max<int64_t>(Low, INT32_MIN)),
           static_cast<int32_t>(std::min<int64_t>(High, INT32_MAX))});
  Rule.ImmortalCount = Immortal.size();
  PointerType *Pointer = PointerType::getUnqual(M.getContext());
  Constant *Null = ConstantPointerNull::get(Pointer);
  auto ListOf = [&](const auto *First, size_t Count) -> Constant * {
    return Count ? addConstant(M, bytesAt(M, First, First + Count),
                               Align(alignof(decltype(*First))))
                 : Null;
  };
  Constant *TypeOf = Null;
  if (Rule.TypeStepCount)
    TypeOf = cast<Constant>(
        declareEntry(M, "ref_type",
                     FunctionType::get(Type::getInt32Ty(M.getContext()),
                                       {Pointer, Pointer}, false))
            .getCallee());
  const bool IsPlain =
      !Rule.ImmortalCount &&
      (!Rule.CountBytes || (Rule.CountBytes == 4 && !Rule.BitOffset &&
                            !Rule.BitWidth && !Rule.Bias));
  Constant *Counts = IsPlain ? Null : runtimeVariable(M, "ref_counts", Pointer);
  std::ranges::replace(Text, '\n', '\0');
  return addConstant(
      M,
      ConstantStruct::getAnon(
          {bytesAt(M, &Rule, &Rule.Immortal),
           bytesAt(M, &Rule.ImmortalCount, &Rule.TextBytes),
           ListOf(Immortal.data(), Immortal.size()),
           ListOf(Rule.TypeSteps, Rule.TypeStepCount), TypeOf, Counts,
           ConstantDataArray::getString(M.getContext(), Text)}),
      M.getDataLayout().getPointerABIAlignment(0));
}

/// Lets the linker keep one copy for all the files that hook the same function.
static Constant *shareByContents(GlobalVariable *Rule, StringRef Bytes) {
  Module &M = *Rule->getParent();
  Rule->setName("__deadbyte_ref_rule." + utohexstr(xxh3_64bits(Bytes)));
  Rule->setLinkage(GlobalValue::LinkOnceODRLinkage);
  Rule->setVisibility(GlobalValue::HiddenVisibility);
  Rule->setComdat(M.getOrInsertComdat(Rule->getName()));
  return Rule;
}

Constant *RefRuntime::describe(const RefSubject &Subject, RefAction Action,
                               bool IsLate) {
  const SchemeSettings &Scheme = Subject.Scheme.Settings;
  // An unsigned range may take two places.
  if (Scheme.Immortal.size() * 2 > RefRule::MaxImmortal ||
      Subject.Scheme.WeakLinks.size() > RefRule::MaxWeakLinks ||
      Subject.Object.TypeName.size() > RefRule::MaxTypeSteps) {
    M.getContext().emitError(
        "deadbyte: refs '" + Scheme.Name + "' may have at most " +
        Twine(RefRule::MaxImmortal / 2) + " immortal ranges, " +
        Twine(RefRule::MaxWeakLinks) + " weak_links and " +
        Twine(RefRule::MaxTypeSteps) + " pointers in type_name");
    return ConstantPointerNull::get(PointerType::getUnqual(M.getContext()));
  }

  std::string Text =
      join_items('\n', Scheme.Name, Subject.Name, Subject.Object.StaticType,
                 join(Scheme.Wrappers, ","));
  RefRule Rule{};
  Rule.Action = Action;
  Rule.Bias = static_cast<int32_t>(Scheme.Bias);
  Rule.Initial = static_cast<int32_t>(Scheme.Initial);
  Rule.Traits = (IsLate ? RefRule::IsLate : 0) |
                (Subject.IsPrebuilt ? RefRule::IsPrebuilt : 0) |
                (Subject.EndsAtZero ? RefRule::EndsAtZero : 0) |
                (Subject.MayEndFresh ? RefRule::MayEndFresh : 0) |
                (Subject.Scheme.isAudited() ? RefRule::IsAudited : 0) |
                (Scheme.HasCollect ? RefRule::HasCollector : 0) |
                (Scheme.HasSweep ? RefRule::HasSweep : 0) |
                (Subject.Scheme.FirstLinkIsList ? RefRule::HasList : 0);
  Rule.Library = StringSwitch<RefLibrary>(Scheme.Runtime)
                     .Case("shared_ptr", RefLibrary::SharedPtr)
                     .Case("cpython", RefLibrary::CPython)
                     .Case("glib", RefLibrary::GLib)
                     .Case("tcl", RefLibrary::Tcl)
                     .Case("duktape", RefLibrary::Duktape)
                     .Default(RefLibrary::None);
  Rule.TextBytes = Text.size();
  if (Subject.Object.Count)
    describeCount(Rule, *Subject.Object.Count, Scheme);
  // A watched change that is late may be a release.
  if (Action > RefAction::Release ||
      (IsLate && (Action == RefAction::Release || Subject.Name.empty())))
    Rule.PlainCounts = 0;
  describeType(Rule, Subject.Object, M.getDataLayout().getPointerSize());
  for (int64_t Offset : Subject.Scheme.WeakLinks)
    Rule.WeakLinks[Rule.WeakLinkCount++] = static_cast<int32_t>(Offset);

  std::string Bytes =
      std::string(reinterpret_cast<const char *>(&Rule), sizeof(Rule)) + Text;
  Constant *&Known = Descriptors[Bytes];
  if (!Known)
    Known =
        isHosted(M)
            ? addConstant(
                  M, ConstantDataArray::getString(M.getContext(), Bytes, false),
                  Align::Of<RefRule>())
            : shareByContents(describeForFirmware(M, Rule, Text), Bytes);
  return Known;
}

CallInst *RefRuntime::call(IRBuilderBase &Builder, StringRef Suffix,
                           ArrayRef<Value *> Arguments, Type *Result) {
  CallInst *Call = callEntry(Builder, "ref_" + Suffix,
                             Result ? Result : Builder.getVoidTy(), Arguments);
  auto &Declared = *cast<Function>(Call->getCalledOperand());
  Declared.setDoesNotThrow();
  Declared.setDoesNotFreeMemory();
  Call->setCannotMerge();
  // What is inlined without hooks is inlined with them.
  Call->addFnAttr(Attribute::get(M.getContext(), "call-inline-cost", "0"));
  return Call;
}

/// The program's own loads and stores can then be optimised across the call.
static void limitEffects(Function &Hook, unsigned HolderIndex) {
  Hook.setMemoryEffects(MemoryEffects::inaccessibleOrArgMemOnly());
  Hook.addFnAttr(ReadsCount);
  Hook.addParamAttr(0, Attribute::ReadOnly);
  Hook.addParamAttr(1, Attribute::ReadOnly);
  Hook.addParamAttr(HolderIndex, Attribute::ReadNone);
}

void RefRuntime::change(IRBuilderBase &Builder, Constant *Rule, Value *Object,
                        Value *Change, Value *Holder) {
  Value *Null = ConstantPointerNull::get(Builder.getPtrTy());
  Change = Builder.CreateSExtOrTrunc(Change, wordOf(M));
  SmallVector<Value *> Arguments{Rule, Object, Change, Holder ? Holder : Null};
  if (isHosted(M))
    Arguments.push_back(Null);
  CallInst *Call = call(Builder, "change", Arguments);
  limitEffects(*Call->getCalledFunction(), HolderArgument);
}

void RefRuntime::specialize(CallInst &Change) {
  constexpr unsigned AmountArgument = 2;
  auto *Amount = dyn_cast<ConstantInt>(Change.getArgOperand(AmountArgument));
  if (!Amount || !(Amount->isOne() || Amount->isMinusOne()))
    return;
  SmallVector<Value *> Arguments(Change.args());
  Arguments.erase(Arguments.begin() + AmountArgument);
  IRBuilder<> Builder(&Change);
  CallInst *Call =
      call(Builder, Amount->isOne() ? "retain" : "release", Arguments);
  limitEffects(*Call->getCalledFunction(), HolderArgument - 1);
  Change.eraseFromParent();
}

} // namespace deadbyte
