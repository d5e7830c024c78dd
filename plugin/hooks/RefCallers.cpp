#include "plugin/hooks/RefCallers.h"
#include "common/Text.h"
#include "plugin/hooks/RefHolders.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace deadbyte {

void qualifyMembers(Module &M) {
  constexpr unsigned NameOperand = 2;
  for (Function &F : M) {
    DISubprogram *Source = F.getSubprogram();
    StringRef Symbol = F.getName();
    if (!Source || !Source->getLinkageName().empty() ||
        !Symbol.consume_front("_ZN") || Symbol.ltrim('K').starts_with("St"))
      continue;
    if (std::string Name = qualifiedNameOf(F.getName()); !Name.empty())
      Source->replaceOperandWith(NameOperand,
                                 MDString::get(M.getContext(), Name));
  }
}

/// The index in its class's table of the virtual function that Callee is read
/// from, if it looks like one.
static std::optional<uint64_t> virtualIndexOf(const LoadInst &Callee) {
  const auto *Slot = dyn_cast<GetElementPtrInst>(Callee.getPointerOperand());
  if (!Slot || !Slot->getSourceElementType()->isPointerTy() ||
      !Slot->hasAllConstantIndices() || Slot->getNumIndices() != 1 ||
      !isa<LoadInst>(Slot->getPointerOperand()))
    return std::nullopt;
  return cast<ConstantInt>(Slot->getOperand(1))->getZExtValue();
}

void keepIndirectCallers(const Function &Hooked, Module &M) {
  // A vtable begins with the offset to the whole object, and its type.
  constexpr unsigned VtableHeader = 2;
  const DataLayout &Layout = M.getDataLayout();
  SmallVector<Holder> Fields;
  SmallVector<uint64_t> Indices;
  for (const Use &Each : Hooked.uses()) {
    unsigned Index = Each.getOperandNo();
    if (const auto *Table = dyn_cast<ConstantStruct>(Each.getUser()))
      Fields.push_back(
          {Table->getType(),
           Layout.getStructLayout(Table->getType())->getElementOffset(Index)});
    else if (isa<ConstantArray>(Each.getUser()) && Index >= VtableHeader)
      Indices.push_back(Index - VtableHeader);
    else if (const auto *Store = dyn_cast<StoreInst>(Each.getUser()))
      if (auto Field = holderAt(*Store->getPointerOperand(), Layout))
        Fields.push_back(*Field);
  }
  if (Fields.empty() && Indices.empty())
    return;
  for (Function &F : M)
    for (Instruction &Next : instructions(F)) {
      auto *Call = dyn_cast<CallInst>(&Next);
      auto *Callee =
          Call ? dyn_cast<LoadInst>(Call->getCalledOperand()) : nullptr;
      if (Callee && !Call->isMustTailCall() &&
          Call->getFunctionType() == Hooked.getFunctionType() &&
          (is_contained(Fields,
                        holderAt(*Callee->getPointerOperand(), Layout)) ||
           is_contained(Indices, virtualIndexOf(*Callee))))
        Call->setTailCallKind(CallInst::TCK_NoTail);
    }
}

} // namespace deadbyte
