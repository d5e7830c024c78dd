#include "plugin/hooks/RefHolders.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace deadbyte {

// These keep the work for each retain or release small in generated code.
constexpr unsigned MostValues = 64;
constexpr unsigned MostBlocks = 128;

bool isLocal(Holder Kept) {
  return isa_and_present<AllocaInst>(dyn_cast<const Value *>(Kept.first));
}

std::optional<Holder> holderAt(const Value &Address, const DataLayout &Layout) {
  if (const auto *Local = dyn_cast<AllocaInst>(&Address))
    return Holder{Local, 0};
  if (isa<Constant>(Address)) {
    APInt Offset(Layout.getIndexTypeSizeInBits(Address.getType()), 0);
    const auto *Global = dyn_cast<GlobalVariable>(
        Address.stripAndAccumulateConstantOffsets(Layout, Offset, true));
    if (Global && !Global->isConstant())
      return Holder{Global, Offset.getZExtValue()};
  }
  const auto *Field = dyn_cast<GetElementPtrInst>(&Address);
  auto *Type =
      Field ? dyn_cast<StructType>(Field->getSourceElementType()) : nullptr;
  if (!Type || !Type->hasName() || Field->getNumIndices() != 2 ||
      !Field->hasAllConstantIndices())
    return std::nullopt;
  uint64_t Index = cast<ConstantInt>(Field->getOperand(2))->getZExtValue();
  return Holder{Type, Layout.getStructLayout(Type)->getElementOffset(Index)};
}

Assignments assignedTo(const Value &Read) {
  Assignments Found;
  const auto *Load = dyn_cast<LoadInst>(&Read);
  if (!Load || !isa<AllocaInst>(Load->getPointerOperand()))
    return Found;
  Found.AreAll = true;
  SmallSetVector<const Instruction *, 8> Ends;
  Ends.insert(Load);
  for (size_t I = 0; I < std::min<size_t>(Ends.size(), MostBlocks); ++I) {
    const Instruction *At = Ends[I];
    while (At && !(isa<StoreInst>(At) &&
                   At->getOperand(1) == Load->getPointerOperand()))
      At = At->getPrevNode();
    if (At) {
      Found.Values.insert(At->getOperand(0));
      continue;
    }
    Found.AreAll &= !pred_empty(Ends[I]->getParent());
    for (const BasicBlock *Before : predecessors(Ends[I]->getParent()))
      Ends.insert(Before->getTerminator());
  }
  Found.AreAll &= Ends.size() <= MostBlocks;
  return Found;
}

void PointerSources::addContainer(const Value &Given) {
  if (!Given.getType()->isPointerTy())
    return;
  const auto *Load = dyn_cast<LoadInst>(&Given);
  const Value &Address = Load ? *Load->getPointerOperand() : Given;
  if (auto Found = holderAt(Address, Layout); Found && !isLocal(*Found)) {
    Holders.insert(*Found);
    Containers.insert(*Found);
  }
}

/// The values that were stored in a local object, or in its first member.
static SmallVector<const Value *> storedIn(const AllocaInst &Local) {
  SmallVector<const Value *> Values;
  SmallVector<const Value *> Addresses = {&Local};
  while (!Addresses.empty()) {
    const Value *Address = Addresses.pop_back_val();
    for (const User *By : Address->users())
      if (isa<StoreInst>(By) && By->getOperand(1) == Address)
        Values.push_back(By->getOperand(0));
      else if (const auto *Member = dyn_cast<GetElementPtrInst>(By);
               Member && Member->hasAllZeroIndices())
        Addresses.push_back(Member);
  }
  return Values;
}

/// Given is a container, or leads back to one as an iterator or a reference to
/// an element does.
void PointerSources::addReceiver(const Value &Given) {
  if (SeenReceivers.size() > MostValues || !SeenReceivers.insert(&Given).second)
    return;
  addContainer(Given);
  if (const auto *Call = dyn_cast<CallBase>(&Given); Call && !Call->arg_empty())
    addReceiver(*Call->getArgOperand(0));
  else if (const auto *Local = dyn_cast<AllocaInst>(&Given))
    for (const Value *Stored : storedIn(*Local))
      addReceiver(*Stored);
  // AArch64 returns an iterator as an integer.
  else if (const auto *Cast = dyn_cast<IntToPtrInst>(&Given))
    addReceiver(*Cast->getOperand(0));
  for (const Value *Assigned : assignedTo(Given).Values)
    addReceiver(*Assigned);
}

/// Base leads to a struct or an array, which may itself be a field. A pointer
/// to a struct is another object's, and so its holders are none of ours.
void PointerSources::addEnclosing(const Value &Base, bool IsIndexed) {
  if (SeenBases.size() > MostValues || !SeenBases.insert(&Base).second)
    return;
  if (isa<GEPOperator, GlobalVariable, CallBase>(Base) ||
      (!IsIndexed && isa<AllocaInst>(Base)))
    addTarget(Base);
  else if (IsIndexed)
    addContainer(Base);
  for (const Value *Assigned : assignedTo(Base).Values)
    addEnclosing(*Assigned, IsIndexed);
}

void PointerSources::addTarget(const Value &Address) {
  std::optional<Holder> Found = holderAt(Address, Layout);
  if (Found)
    Holders.insert(*Found);
  if (const auto *Part = dyn_cast<GetElementPtrInst>(&Address))
    addEnclosing(*Part->getPointerOperand(), /*IsIndexed=*/!Found);
  else if (isa<CallBase>(Address))
    addReceiver(Address);
  else if (!Found)
    for (const Value *Assigned : assignedTo(Address).Values)
      addEnclosing(*Assigned, /*IsIndexed=*/false);
}

void PointerSources::addValue(const Value &Pointer) {
  if (SeenValues.size() > MostValues || !SeenValues.insert(&Pointer).second)
    return;
  if (const auto *Parameter = dyn_cast<Argument>(&Pointer)) {
    Parameters.insert(Parameter->getArgNo());
  } else if (const auto *Load = dyn_cast<LoadInst>(&Pointer)) {
    addTarget(*Load->getPointerOperand());
    for (const Value *Assigned : assignedTo(Pointer).Values)
      addValue(*Assigned);
  } else if (const auto *Call = dyn_cast<CallBase>(&Pointer)) {
    if (const Function *Callee = Call->getCalledFunction())
      Callees.insert(Callee);
    // C++ and GObject check their casts in a function.
    if (Call->getCalledOperand()->getName().ends_with("_cast") &&
        !Call->arg_empty())
      addValue(*Call->getArgOperand(0));
    else
      for (const Value *Given : Call->args())
        addContainer(*Given);
  } else if (isa<PHINode, SelectInst>(Pointer)) {
    for (const Value *Choice : cast<User>(Pointer).operands())
      addValue(*Choice);
  } else if (isa<CastInst, GetElementPtrInst, BinaryOperator>(Pointer)) {
    // The way to a header or a base class, or a tag that is taken off.
    addValue(*cast<User>(Pointer).getOperand(0));
  }
}

} // namespace deadbyte
