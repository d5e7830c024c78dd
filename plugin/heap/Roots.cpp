#include "plugin/heap/Roots.h"
#include "plugin/support/Target.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace deadbyte {

static bool holdsPointer(const Type *Held) {
  return Held->isPointerTy() || any_of(Held->subtypes(), holdsPointer);
}

static bool storesAddress(const User *By) {
  const auto *Store = dyn_cast<StoreInst>(By);
  return Store && (Store->getValueOperand()->getType()->isPointerTy() ||
                   isa<PtrToIntInst>(Store->getValueOperand()));
}

static void keepGlobals(Module &M) {
  SmallVector<GlobalValue *> Roots;
  for (GlobalVariable &Each : M.globals())
    if (!Each.isDeclarationForLinker() && !Each.isConstant() &&
        !Each.use_empty() && !Each.getName().starts_with("llvm.") &&
        (holdsPointer(Each.getValueType()) ||
         any_of(Each.users(), storesAddress)))
      Roots.push_back(&Each);
  if (!Roots.empty())
    appendToCompilerUsed(M, Roots);
}

/// The calls of exit and its kind, and of the functions that only lead to one.
static SmallVector<CallBase *> findExits(Module &M) {
  SmallSetVector<Function *, 8> Exiting;
  for (StringRef Name : {"exit", "_exit", "_Exit", "quick_exit", "err", "errx"})
    if (Function *Declared = M.getFunction(Name))
      Exiting.insert(Declared);
  SmallVector<CallBase *> Calls;
  for (size_t Next = 0; Next < Exiting.size(); ++Next)
    for (User *By : Exiting[Next]->users())
      if (auto *Call = dyn_cast<CallBase>(By)) {
        Calls.push_back(Call);
        if (none_of(*Call->getFunction(), [](const BasicBlock &Block) {
              return isa<ReturnInst>(Block.getTerminator());
            }))
          Exiting.insert(Call->getFunction());
      }
  return Calls;
}

/// Adds the offsets of the pointers in a type. Arrays mostly stay in memory.
static void findPointers(Type *Held, uint64_t Offset, const DataLayout &Layout,
                         SmallVectorImpl<uint64_t> &Found) {
  if (Held->isPointerTy())
    Found.push_back(Offset);
  else if (auto *Struct = dyn_cast<StructType>(Held);
           Struct && holdsPointer(Struct))
    for (auto [Index, Member] : enumerate(Struct->elements()))
      findPointers(Member,
                   Offset +
                       Layout.getStructLayout(Struct)->getElementOffset(Index),
                   Layout, Found);
}

/// Copies the caller's pointers to its frame, where the check will see them.
static void keepLocalsAt(CallBase &Exit) {
  constexpr size_t MostPointers = 64;
  BasicBlock &Entry = Exit.getFunction()->getEntryBlock();
  IRBuilder<> Builder(&Exit);
  SmallVector<Value *> Pointers;
  for (Instruction &I : Entry) {
    auto *Local = dyn_cast<AllocaInst>(&I);
    if (!Local || !Local->isStaticAlloca() || Pointers.size() >= MostPointers ||
        (Exit.getParent() == &Entry && Exit.comesBefore(Local)))
      continue;
    SmallVector<uint64_t> Offsets;
    findPointers(Local->getAllocatedType(), 0,
                 Exit.getModule()->getDataLayout(), Offsets);
    for (uint64_t Offset : Offsets)
      Pointers.push_back(Builder.CreateAlignedLoad(
          Builder.getPtrTy(),
          Builder.CreateConstGEP1_64(Builder.getInt8Ty(), Local, Offset),
          Align()));
  }
  if (Pointers.empty())
    return;
  Value *Kept =
      IRBuilder<>(&Entry, Entry.begin())
          .CreateAlloca(ArrayType::get(Builder.getPtrTy(), Pointers.size()));
  for (auto [Index, Pointer] : enumerate(Pointers))
    Builder.CreateStore(
        Pointer, Builder.CreateConstGEP1_64(Builder.getPtrTy(), Kept, Index),
        /*isVolatile=*/true);
}

void keepRoots(Module &M) {
  if (!isHosted(M))
    return;
  keepGlobals(M);
  for (CallBase *Exit : findExits(M))
    if (!Exit->getFunction()->hasOptNone())
      keepLocalsAt(*Exit);
}

} // namespace deadbyte
