#include "plugin/hooks/Marks.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace deadbyte {

static StringRef textOf(Value *Pointer) {
  auto *Global = dyn_cast<GlobalVariable>(Pointer->stripPointerCasts());
  auto *Data = Global && Global->hasInitializer()
                   ? dyn_cast<ConstantDataArray>(Global->getInitializer())
                   : nullptr;
  return Data && Data->isString() ? Data->getAsString().drop_back() : "";
}

static StringRef markIn(Value *Annotation) {
  StringRef Text = textOf(Annotation);
  return Text.starts_with(AnnotationPrefix) ? Text : "";
}

SmallVector<FieldMark> fieldMarksIn(Module &M) {
  SmallVector<FieldMark> Marks;
  for (Function &F : M)
    if (F.getIntrinsicID() == Intrinsic::ptr_annotation)
      for (User *Call : F.users())
        if (StringRef Text = markIn(Call->getOperand(1)); !Text.empty())
          Marks.push_back({cast<CallInst>(Call), Text});
  // The latest use came first.
  std::reverse(Marks.begin(), Marks.end());
  return Marks;
}

SmallVector<Function *, 2> functionsOf(const BoundFunction &Bound, Module &M,
                                       const FunctionMarks &Marks) {
  if (Function *BySymbol = M.getFunction(Bound.Mark))
    return {BySymbol};
  return Marks.lookup(Bound.Mark).takeVector();
}

Bindings takeBindings(Module &M) {
  GlobalVariable *Carrier = M.getNamedGlobal(BindingsSymbol);
  if (!Carrier)
    return {};
  std::optional<Bindings> Bound = decode(textOf(Carrier));
  Carrier->eraseFromParent();
  if (Bound)
    return std::move(*Bound);
  M.getContext().emitError("deadbyte: another version of deadbyte made " +
                           M.getName() + "; compile its source again");
  return {};
}

FunctionMarks takeFunctionMarks(Module &M) {
  FunctionMarks Marks;
  GlobalVariable *Table = M.getNamedGlobal("llvm.global.annotations");
  if (!Table)
    return Marks;
  SmallVector<Constant *> Kept;
  for (Value *Row : Table->getInitializer()->operand_values()) {
    auto *Entry = cast<Constant>(Row);
    StringRef Mark = markIn(Entry->getOperand(1));
    if (Mark.empty())
      Kept.push_back(Entry);
    else if (auto *F = dyn_cast<Function>(
                 Entry->getOperand(0)->stripPointerCastsAndAliases()))
      Marks[Mark].insert(F);
  }

  if (!Kept.empty()) {
    auto *Type = ArrayType::get(Kept.front()->getType(), Kept.size());
    auto *Rest = new GlobalVariable(M, Type, false, Table->getLinkage(),
                                    ConstantArray::get(Type, Kept));
    Rest->copyAttributesFrom(Table);
    Rest->takeName(Table);
  }
  Table->eraseFromParent();
  for (const auto &Marked : Marks)
    for (Function *F : Marked.second)
      F->removeDeadConstantUsers();
  return Marks;
}

} // namespace deadbyte
