#include "plugin/hooks/RefPlaces.h"
#include "plugin/hooks/RefHolders.h"
#include "plugin/hooks/RefKeepings.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace deadbyte {

constexpr unsigned FarLines = 100;

/// The plain local variable that a value is read from, or null.
static AllocaInst *variableOf(Value *Read) {
  auto *Load = dyn_cast<LoadInst>(Read);
  auto *Local =
      Load ? dyn_cast<AllocaInst>(Load->getPointerOperand()) : nullptr;
  return Local && isAllocaPromotable(Local) ? Local : nullptr;
}

/// Whether two expressions are written alike, as a[i] is in two statements.
static bool areAlike(const Value *A, const Value *B, unsigned Depth = 6) {
  if (A == B)
    return true;
  const auto *First = dyn_cast<Instruction>(A);
  const auto *Second = dyn_cast<Instruction>(B);
  return Depth != 0 && First && Second &&
         isa<LoadInst, GetElementPtrInst, CastInst, BinaryOperator>(First) &&
         First->isSameOperationAs(Second) &&
         all_of(zip(First->operands(), Second->operands()), [&](auto Pair) {
           return areAlike(std::get<0>(Pair), std::get<1>(Pair), Depth - 1);
         });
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
      if (!variableOf(Base))
        break;
      const Assignments Stored = assignedTo(*Base);
      if (!Stored.AreAll || Stored.Values.size() != 1)
        break;
      Base = Stored.Values.front();
    }
  }

  /// Two reads of one variable are taken to be alike.
  const Value *name() const {
    const Value *Local = variableOf(Base);
    return Local ? Local : Base;
  }
  bool isWithin(const Address &Start, uint64_t Size) const {
    return Base && areAlike(Base, Start.Base) &&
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
static Address targetOf(const Instruction &Statement, const Address &Object,
                        const Address &Source) {
  const DataLayout &Layout = Statement.getDataLayout();
  if (const auto *Store = dyn_cast<StoreInst>(&Statement)) {
    Address To(Store->getOperand(1), Layout);
    Address Stored(Store->getOperand(0), Layout);
    bool Keeps = areAlike(Stored.Base, Object.Base) || Source.isWithin(To, 1);
    return Keeps ? To : Address();
  }
  const auto &Copy = cast<MemTransferInst>(Statement);
  Address From(Copy.getRawSource(), Layout);
  Address To(Copy.getRawDest(), Layout);
  if (Source.isWithin(From, sizeOf(Copy)))
    return Source.moved(From, To);
  return Source.isWithin(To, sizeOf(Copy)) ? Source : Address();
}

static std::vector<Keeping> keepingsIn(const Function &F) {
  std::vector<Keeping> All;
  for (const Instruction &I : instructions(F)) {
    const auto *Store = dyn_cast<StoreInst>(&I);
    if (I.getDebugLoc() &&
        (Store ? Store->getValueOperand()->getType()->isPointerTy()
               : isa<MemTransferInst>(I)))
      All.push_back({&I});
  }
  return All;
}

/// Where the statement that a retain is for puts the pointer, if not in a
/// local.
static Address claimPlace(std::vector<Keeping> &Statements,
                          const Instruction &Retain, const Address &Object,
                          unsigned Reach) {
  const Address Source = sourceOf(Object, Retain.getDataLayout());
  const Address Read = readOf(Object, Retain.getDataLayout());
  auto PlaceOf = [&](const Keeping &Next) {
    Address To = targetOf(*Next.At, Object, Source);
    return To.Base ? To : targetOf(*Next.At, Object, Read);
  };
  auto FitOf = [&](const Keeping &Next) {
    const Value *Base = PlaceOf(Next).Base;
    return Base && !isa<AllocaInst>(Base) ? Fit::Good : Fit::None;
  };
  const Keeping *Best = claimKeeping(Statements, Retain, FitOf, Reach);
  return Best ? PlaceOf(*Best) : Address();
}

/// Whether the function may return the retained pointer, or give it to a call
/// on another line.
static bool mayPassOn(const Instruction &Retain, const Address &Object,
                      const Address &Source) {
  const Function &F = *Retain.getFunction();
  const Type *Result = F.getReturnType();
  if (F.hasStructRetAttr() ||
      !(Result->isVoidTy() ||
        (Result->isIntegerTy() && Result->getIntegerBitWidth() <= 32)))
    return true;
  auto IsOurs = [&](Value *Given) {
    if (!Given->getType()->isPointerTy())
      return false;
    const Address At(Given, F.getDataLayout());
    return areAlike(At.Base, Object.Base) ||
           Source.isWithin(At, 2 * sizeof(uint64_t));
  };
  const unsigned Line = Retain.getDebugLoc().getLine();
  return any_of(instructions(F), [&](const Instruction &Next) {
    const auto *Call = dyn_cast<CallBase>(&Next);
    return Call && Call->getDebugLoc() &&
           Call->getDebugLoc().getLine() - Line - 1 < NearLines &&
           any_of(Call->args(), IsOurs);
  });
}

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
  std::vector<Keeping> Statements = keepingsIn(F);
  // Releasing one of these does not empty the place that it was read from.
  DenseSet<const Value *> Borrowed;
  SmallVector<Instruction *> Unplaced;
  // Two stores and then two retains come in the same order.
  for (Instruction *Write : reverse(Writes)) {
    if (directionOf(*Write) <= 0)
      continue;
    const Address Object(fieldWrittenBy(*Write), Layout);
    const Address Place = claimPlace(Statements, *Write, Object, NearLines);
    if (!Place.Base) {
      Borrowed.insert(Object.name());
      Unplaced.push_back(Write);
    }
    Add(Write, Place);
  }
  SmallVector<Address> Released;
  for (Instruction *Write : Writes) {
    if (directionOf(*Write) >= 0)
      continue;
    const Address &Object =
        Released.emplace_back(fieldWrittenBy(*Write), Layout);
    if (!Borrowed.contains(Object.name()))
      Add(Write, sourceOf(Object, Layout));
  }
  // A reference that outlives the function is for a statement further off, or
  // for a pointer that was copied in bulk to where the retain reads it.
  for (Instruction *Write : Unplaced) {
    const Address Object(fieldWrittenBy(*Write), Layout);
    if (any_of(Released, [&](const Address &Other) {
          return areAlike(Other.Base, Object.Base);
        }))
      continue;
    const Address Source = sourceOf(Object, Layout);
    const Address Far = claimPlace(Statements, *Write, Object, FarLines);
    if (Far.Base || !mayPassOn(*Write, Object, Source))
      Add(Write, Far.Base ? Far : Source);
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
