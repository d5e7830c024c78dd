#include "plugin/hooks/RefPlaces.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace deadbyte {

/// The plain local variable that a value is read from, or null.
static AllocaInst *variableOf(Value *Read) {
  auto *Load = dyn_cast<LoadInst>(Read);
  auto *Local =
      Load ? dyn_cast<AllocaInst>(Load->getPointerOperand()) : nullptr;
  return Local && isAllocaPromotable(Local) ? Local : nullptr;
}

/// The one store that a read of Local can see, if it is near.
static StoreInst *storeSeenBy(Instruction &Read, AllocaInst &Local) {
  constexpr size_t MostBlocks = 64;
  StoreInst *Found = nullptr;
  SmallPtrSet<BasicBlock *, 16> Seen;
  SmallVector<Instruction *> Ends = {&Read};
  while (!Ends.empty()) {
    BasicBlock *Block = Ends.back()->getParent();
    StoreInst *Store = nullptr;
    for (Instruction *I = Ends.pop_back_val(); I && !Store;
         I = I->getPrevNode())
      if (isa<StoreInst>(I) && I->getOperand(1) == &Local)
        Store = cast<StoreInst>(I);
    if (Store ? Found && Found != Store
              : pred_empty(Block) || Seen.size() > MostBlocks)
      return nullptr;
    if (Store)
      Found = Store;
    else
      for (BasicBlock *Before : predecessors(Block))
        if (Seen.insert(Before).second)
          Ends.push_back(Before->getTerminator());
  }
  return Found;
}

namespace {
/// An address, seen through the local variables that it has passed through.
struct Address {
  Address() = default;
  Address(Value *Pointer, const DataLayout &Layout) : Base(Pointer) {
    constexpr unsigned MostVariables = 8;
    for (unsigned I = 0; I < MostVariables; ++I) {
      APInt Step(Layout.getIndexTypeSizeInBits(Base->getType()), 0);
      Base = Base->stripAndAccumulateConstantOffsets(Layout, Step, true);
      Offset += Step.getSExtValue();
      AllocaInst *Local = variableOf(Base);
      StoreInst *Store =
          Local ? storeSeenBy(*cast<Instruction>(Base), *Local) : nullptr;
      if (!Store)
        break;
      Base = Store->getValueOperand();
    }
  }

  /// Two reads of one variable are taken to be alike.
  const Value *name() const {
    const Value *Local = variableOf(Base);
    return Local ? Local : Base;
  }
  bool isWithin(const Address &Start, uint64_t Size) const {
    return Base && name() == Start.name() &&
           static_cast<uint64_t>(Offset - Start.Offset) < Size;
  }
  /// The same part of a copy.
  Address moved(const Address &From, Address To) const {
    To.Offset += Offset - From.Offset;
    return To;
  }

  Value *Base = nullptr;
  int64_t Offset = 0;
};
} // namespace

static uint64_t sizeOf(const MemTransferInst &Copy) {
  const auto *Size = dyn_cast<ConstantInt>(Copy.getLength());
  return Size ? Size->getZExtValue() : 0;
}

/// Where a pointer was read.
static Address readOf(const Address &Object, const DataLayout &Layout) {
  auto *Load = dyn_cast<LoadInst>(Object.Base);
  return Load && !variableOf(Load) ? Address(Load->getPointerOperand(), Layout)
                                   : Address();
}

/// The same, or the original if that was in a local copy.
static Address sourceOf(const Address &Object, const DataLayout &Layout) {
  Address Read = readOf(Object, Layout);
  if (!isa_and_present<AllocaInst>(Read.Base))
    return Read;
  for (User *By : Read.Base->users())
    if (auto *Copy = dyn_cast<MemTransferInst>(By);
        Copy && Copy->getRawDest() == Read.Base)
      return Read.moved({Read.Base, Layout}, {Copy->getRawSource(), Layout});
  return {};
}

/// Where a store or a copy puts the pointer, if it does.
static Address targetOf(Instruction &Keeping, const Address &Object,
                        const Address &Source) {
  const DataLayout &Layout = Keeping.getDataLayout();
  if (auto *Store = dyn_cast<StoreInst>(&Keeping)) {
    Address To(Store->getPointerOperand(), Layout);
    Address Stored(Store->getValueOperand(), Layout);
    bool Keeps = Stored.name() == Object.name() || Source.isWithin(To, 1);
    return Keeps ? To : Address();
  }
  auto &Copy = cast<MemTransferInst>(Keeping);
  Address From(Copy.getRawSource(), Layout);
  Address To(Copy.getRawDest(), Layout);
  if (Source.isWithin(From, sizeOf(Copy)))
    return Source.moved(From, To);
  return Source.isWithin(To, sizeOf(Copy)) ? Source : Address();
}

namespace {
/// Pairs the retains of one function with the statements that keep pointers.
class Keepings {
public:
  explicit Keepings(Function &F) {
    for (Instruction &I : instructions(F)) {
      auto *Store = dyn_cast<StoreInst>(&I);
      if (I.getDebugLoc() &&
          (Store ? Store->getValueOperand()->getType()->isPointerTy()
                 : isa<MemTransferInst>(I)))
        All.emplace_back(&I, 0);
    }
  }

  /// The target of the nearest one that serves no other line's retain.
  Address claim(const Instruction &Retain, const Address &Object) {
    constexpr unsigned NearLines = 5;
    const unsigned Line = Retain.getDebugLoc().getLine();
    const Address Source = sourceOf(Object, Retain.getDataLayout());
    const Address Read = readOf(Object, Retain.getDataLayout());
    Address Best;
    unsigned *BestServes = nullptr;
    unsigned Nearest = NearLines + 1;
    for (auto &[Keeping, Serves] : All) {
      unsigned Distance =
          AbsoluteDifference(Keeping->getDebugLoc().getLine(), Line);
      if (Distance >= Nearest || (Serves && Serves != Line))
        continue;
      Address To = targetOf(*Keeping, Object, Source);
      if (!To.Base)
        To = targetOf(*Keeping, Object, Read);
      if (To.Base && !isa<AllocaInst>(To.Base)) {
        Best = To;
        BestServes = &Serves;
        Nearest = Distance;
      }
    }
    if (BestServes)
      *BestServes = Line;
    return Best;
  }

private:
  /// Each with the line of the retain that it serves.
  std::vector<std::pair<Instruction *, unsigned>> All;
};
} // namespace

static void addPlaces(Function &F, ArrayRef<Instruction *> Writes,
                      DenseMap<const Instruction *, RefPlace> &Places) {
  const DataLayout &Layout = F.getDataLayout();
  const DominatorTree Dominators(F);
  auto Add = [&](Instruction *Write, const Address &Place) {
    auto *Field = dyn_cast<Instruction>(fieldWrittenBy(*Write));
    if (Field && Place.Base && !isa<AllocaInst>(Place.Base) &&
        Place.Base->getType() == PointerType::getUnqual(F.getContext()) &&
        Dominators.dominates(Place.Base, Field))
      Places[Write] = {Place.Base, Place.Offset};
  };
  Keepings Statements(F);
  // Releasing one of these does not empty the place that it was read from.
  DenseSet<const Value *> Borrowed;
  // Two stores and then two retains come in the same order.
  for (Instruction *Write : reverse(Writes)) {
    if (directionOf(*Write) <= 0)
      continue;
    const Address Object(fieldWrittenBy(*Write), Layout);
    const Address Place = Statements.claim(*Write, Object);
    if (!Place.Base)
      Borrowed.insert(Object.name());
    Add(Write, Place);
  }
  for (Instruction *Write : Writes) {
    if (directionOf(*Write) >= 0)
      continue;
    const Address Object(fieldWrittenBy(*Write), Layout);
    if (!Borrowed.contains(Object.name()))
      Add(Write, sourceOf(Object, Layout));
  }
}

DenseMap<const Instruction *, RefPlace>
placesOfReferences(ArrayRef<WatchedWrite> Writes) {
  MapVector<Function *, SmallVector<Instruction *>> ByFunction;
  for (const WatchedWrite &Each : Writes)
    if (Each.Write->getDebugLoc())
      ByFunction[Each.Write->getFunction()].push_back(Each.Write);
  DenseMap<const Instruction *, RefPlace> Places;
  for (auto &[F, Own] : ByFunction)
    addPlaces(*F, Own, Places);
  return Places;
}

} // namespace deadbyte
