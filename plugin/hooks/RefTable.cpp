#include "plugin/hooks/RefTable.h"
#include "abi/RefTable.h"
#include "common/Text.h"
#include "plugin/hooks/RefHolders.h"
#include "plugin/hooks/RefKeepings.h"
#include "plugin/hooks/RefWrappers.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"
#include <set>

using namespace llvm;

namespace deadbyte {
namespace {

/// How many calls a parameter is followed out through.
constexpr unsigned MostCallers = 3;
/// How many of one function's changes are followed into its callers.
constexpr unsigned MostPerFunction = 6;

/// An index into the table's functions, and a line.
using Line = std::pair<unsigned, unsigned>;
using Operation = RefUses::Operation;
/// Innermost first.
using Calls = SmallVector<Line, 2>;

struct HolderRow {
  bool IsContainer = false;
  bool IsGiven = false;
  std::set<Line> Stores;
  /// Those that put a pointer into the container that it leads to.
  std::set<Line> Insertions;
  std::set<Line> Mentions;
};

struct ChangeRow {
  StringRef Scheme;
  std::set<unsigned> Holders;
  /// The functions from which a release borrows its object, or to which an
  /// earlier line gives it.
  StringRef Lender;
  StringRef Stealer;
};

/// A statement that puts a pointer into some holders.
struct Filling : Keeping {
  /// For a copy of a struct, which may have one in it, that struct's address.
  const Value *Pointer;
  SmallSetVector<Holder, 4> Into;
  SmallSetVector<Holder, 2> Containers;
};

class Tabulator {
public:
  Tabulator(const Module &M, const RefUses &Uses)
      : M(M), Layout(M.getDataLayout()), Uses(Uses) {}

  /// Empty if there is nothing to say.
  std::string run();

private:
  Line lineOf(const Instruction &At);
  std::vector<Filling> &keepingsIn(const Function &F);
  const Filling *keepingFor(const Instruction &Retain,
                            const PointerSources &From);
  StringRef stealerBefore(const Instruction &Release,
                          const PointerSources &From) const;
  ChangeRow &addRow(Operation Does, const Calls &Stack, ArrayRef<Holder> Kept,
                    ArrayRef<Holder> Containers = {});
  void addChange(const Instruction &At, const Value &Object, Operation Does,
                 Calls Stack);
  void addWrapper(const Function &F, const Value &Object,
                  const PointerSources &From, Operation Does,
                  const Calls &Stack);
  void addCallback(const CallBase &Given, Operation Does, Calls Stack);
  void addCallers(const Function &F, unsigned Parameter, Operation Does,
                  const Calls &Inner);
  void addGifts(const Function &Stealer, unsigned Parameter);
  void addUses(const Function &F);
  void addOuterSizes();
  void write(json::OStream &Out, Holder Kept, const HolderRow &Row) const;
  void write(json::OStream &Out) const;

  const Module &M;
  const DataLayout &Layout;
  const RefUses &Uses;
  MapVector<std::pair<const DISubprogram *, const DIFile *>, bool> Functions;
  MapVector<Holder, HolderRow> Holders;
  std::map<std::pair<bool, Calls>, ChangeRow> Changes;
  /// The members that release, of classes as small as one pointer.
  std::set<StringRef> PointerMembers;
  /// Indices into Functions.
  std::set<unsigned> Wrappers;
  std::map<const Function *, std::vector<Filling>> Keepings;
  DenseMap<const Function *, unsigned> Followed;
  /// For each struct, the sizes of those that begin with it.
  DenseMap<const Type *, std::set<uint64_t>> OuterSizes;
};

} // namespace

Line Tabulator::lineOf(const Instruction &At) {
  const DILocation &Place = *At.getDebugLoc();
  auto *Known =
      Functions
          .insert({{Place.getScope()->getSubprogram(), Place.getFile()}, true})
          .first;
  return {Known - Functions.begin(), Place.getLine()};
}

std::vector<Filling> &Tabulator::keepingsIn(const Function &F) {
  auto [Known, IsNew] = Keepings.try_emplace(&F);
  if (!IsNew)
    return Known->second;
  for (const Instruction &Next : instructions(F)) {
    PointerSources Target(Layout);
    SmallVector<const Value *> Pointers;
    if (const auto *Store = dyn_cast<StoreInst>(&Next)) {
      Target.addTarget(*Store->getPointerOperand());
      Pointers = {Store->getValueOperand()};
    } else if (const auto *Copy = dyn_cast<MemCpyInst>(&Next);
               Copy && isa<Constant>(Copy->getLength())) {
      Target.addTarget(*Copy->getRawDest());
      Pointers = {Copy->getRawSource()};
    } else if (const auto *Call = dyn_cast<CallBase>(&Next);
               Call && !Call->arg_empty()) {
      // As in append(&list, item).
      Target.addContainer(*Call->getArgOperand(0));
      Pointers.append(Call->arg_begin() + 1, Call->arg_end());
    }
    for (const Value *Pointer : Pointers)
      if (Next.getDebugLoc() && !Target.Holders.empty() &&
          Pointer->getType()->isPointerTy() && !isa<Constant>(Pointer))
        Known->second.push_back(
            {{&Next}, Pointer, Target.Holders, Target.Containers});
  }
  return Known->second;
}

/// The nearest statement that keeps the retained pointer, or that filled the
/// field from which the retain reads it.
const Filling *Tabulator::keepingFor(const Instruction &Retain,
                                     const PointerSources &From) {
  auto IsOurs = [&](Holder Kept) { return From.Holders.contains(Kept); };
  auto FitOf = [&](const Filling &Next) {
    bool IsLocal = isLocal(Next.Into.front());
    PointerSources Stored(Layout);
    // A call may take the pointer by reference.
    if (isa<MemCpyInst>(Next.At) || isa<AllocaInst>(Next.Pointer))
      Stored.addTarget(*Next.Pointer);
    else
      Stored.addValue(*Next.Pointer);
    bool Matches =
        IsOurs(Next.Into.front())
            ? !IsLocal && isa<StoreInst, MemCpyInst>(Next.At)
            : Next.Pointer == &Retain || any_of(Stored.Holders, IsOurs);
    if (!Matches)
      return Fit::None;
    return IsLocal ? Fit::Poor : Fit::Good;
  };
  return claimKeeping(keepingsIn(*Retain.getFunction()), Retain, FitOf);
}

StringRef Tabulator::stealerBefore(const Instruction &Release,
                                   const PointerSources &From) const {
  if (Uses.Stealers.empty())
    return "";
  for (const Instruction &Next : instructions(Release.getFunction())) {
    const auto *Call = dyn_cast<CallBase>(&Next);
    if (&Next == &Release)
      break;
    auto Stealer =
        Uses.Stealers.find(Call ? Call->getCalledFunction() : nullptr);
    if (Stealer == Uses.Stealers.end())
      continue;
    PointerSources Given(Layout);
    Given.addValue(*Call->getArgOperand(Stealer->second));
    if (!Given.Holders.empty() && From.Holders.contains(Given.Holders.front()))
      return Stealer->first->getName();
  }
  return "";
}

ChangeRow &Tabulator::addRow(Operation Does, const Calls &Stack,
                             ArrayRef<Holder> Kept,
                             ArrayRef<Holder> Containers) {
  ChangeRow &Change = Changes[{Does.Takes, Stack}];
  Change.Scheme = Does.Scheme;
  for (Holder Each : Kept) {
    auto *Row = Holders.insert({Each, {}}).first;
    Row->second.IsContainer |= is_contained(Containers, Each);
    Change.Holders.insert(Row - Holders.begin());
  }
  return Change;
}

void Tabulator::addChange(const Instruction &At, const Value &Object,
                          Operation Does, Calls Stack) {
  if (!At.getDebugLoc())
    return;
  const Function &F = *At.getFunction();
  Stack.push_back(lineOf(At));
  PointerSources From(Layout);
  if (std::exchange(Does.IsByAddress, false))
    From.addTarget(Object);
  else
    From.addValue(Object);
  if (isWrapped(At, Does.Takes))
    addWrapper(F, Object, From, Does, Stack);
  if (!Does.Takes) {
    ChangeRow &Row = addRow(Does, Stack, From.Holders.getArrayRef(),
                            From.Containers.getArrayRef());
    if (From.Callees.size() == 1 && Uses.Lenders.contains(From.Callees[0]))
      Row.Lender = From.Callees[0]->getName();
    Row.Stealer = stealerBefore(At, From);
    if (F.getParamDereferenceableBytes(0) == Layout.getPointerSize())
      PointerMembers.insert(F.getName());
  } else if (const Filling *Kept = keepingFor(At, From)) {
    addRow(Does, Stack, Kept->Into.getArrayRef());
    return;
  }
  for (unsigned Parameter : From.Parameters)
    if (Stack.size() <= MostCallers && ++Followed[&F] <= MostPerFunction)
      addCallers(F, Parameter, Does, Stack);
}

/// A wrapper may be given a tagged value, or the address of one, in place of
/// the object.
void Tabulator::addWrapper(const Function &F, const Value &Object,
                           const PointerSources &From, Operation Does,
                           const Calls &Stack) {
  if (!Wrappers.insert(Stack.back().first).second || !From.Parameters.empty())
    return;
  const auto *Read = dyn_cast<LoadInst>(getUnderlyingObject(&Object));
  Does.IsByAddress =
      Read && !isa<AllocaInst>(getUnderlyingObject(Read->getPointerOperand()));
  if (!Does.IsByAddress || F.args().end()[-1].getType()->isPointerTy())
    addCallers(F, F.arg_size() - 1, Does, Stack);
}

/// A call is given a function that releases its parameter. That will run on
/// what this call keeps, or on what is put into the container that it returns.
void Tabulator::addCallback(const CallBase &Given, Operation Does,
                            Calls Stack) {
  if (Stack.empty())
    Stack.push_back(lineOf(Given));
  const Holder Itself{&Given, 0};
  SmallVector<Holder> Kept = {Itself};
  for (const Filling &Next : keepingsIn(*Given.getFunction()))
    if (Next.Pointer == &Given)
      append_range(Kept, Next.Into);
  addRow(Does, Stack, Kept, Kept);
  Holders[Itself].Stores = Holders[Itself].Mentions = {lineOf(Given)};
}

void Tabulator::addCallers(const Function &F, unsigned Parameter,
                           Operation Does, const Calls &Inner) {
  for (const Use &Each : F.uses()) {
    const auto *Call = dyn_cast<CallBase>(Each.getUser());
    if (!Call || !Call->getDebugLoc())
      continue;
    if (Call->isCallee(&Each) && Parameter < Call->arg_size())
      addChange(*Call, *Call->getArgOperand(Parameter), Does, Inner);
    else if (!Does.Takes)
      addCallback(*Call, Does, Inner);
  }
}

/// Marks the holders in which a stolen reference is kept.
void Tabulator::addGifts(const Function &Stealer, unsigned Parameter) {
  for (const Filling &Next : keepingsIn(Stealer)) {
    PointerSources From(Layout);
    From.addValue(*Next.Pointer);
    for (Holder Kept : Next.Into)
      if (From.Parameters.contains(Parameter) && !isLocal(Kept))
        Holders[Kept].IsGiven = true;
  }
}

void Tabulator::addUses(const Function &F) {
  bool HasAny = false;
  for (const Instruction &Next : instructions(F))
    for (const Value *Operand : Next.operands()) {
      if (!Operand->getType()->isPointerTy() || !Next.getDebugLoc() ||
          Next.isLifetimeStartOrEnd())
        continue;
      std::optional<Holder> Kept = holderAt(*Operand, Layout);
      if (auto *Row = Kept ? Holders.find(*Kept) : Holders.end();
          Row != Holders.end()) {
        Row->second.Mentions.insert(lineOf(Next));
        HasAny = true;
      }
    }
  if (!HasAny)
    return;
  for (const Filling &Next : keepingsIn(F))
    for (Holder Kept : Next.Into)
      if (auto *Row = Holders.find(Kept); Row != Holders.end())
        (Next.Containers.contains(Kept) ? Row->second.Insertions
                                        : Row->second.Stores)
            .insert(lineOf(*Next.At));
}

void Tabulator::addOuterSizes() {
  for (StructType *Outer : M.getIdentifiedStructTypes())
    for (StructType *Inner = Outer->isSized() ? Outer : nullptr;
         Inner && Inner->getNumElements() != 0 &&
         (Inner = dyn_cast<StructType>(Inner->getElementType(0)));)
      OuterSizes[Inner].insert(Layout.getTypeAllocSize(Outer).getFixedValue());
}

template <typename Range> static json::Array linesOf(const Range &Lines) {
  json::Array Pairs;
  for (Line At : Lines)
    Pairs.push_back({At.first, At.second});
  return Pairs;
}

void Tabulator::write(json::OStream &Out, Holder Kept,
                      const HolderRow &Row) const {
  if (auto *Type = dyn_cast<StructType *>(Kept.first)) {
    // Clang names it like struct.job.12.
    Out.attribute(
        "name", validUtf8(Type->getName().split('.').second.split('.').first));
    Out.attribute("size", Layout.getTypeAllocSize(Type).getFixedValue());
    if (auto Outer = OuterSizes.find(Type); Outer != OuterSizes.end())
      Out.attribute("outer_sizes", json::Array(Outer->second));
    unsigned Index =
        Layout.getStructLayout(Type)->getElementContainingOffset(Kept.second);
    Out.attribute(
        "bytes",
        Layout.getTypeAllocSize(Type->getElementType(Index)).getFixedValue());
  } else if (const auto *Global =
                 dyn_cast<GlobalValue>(cast<const Value *>(Kept.first))) {
    Out.attribute("name", validUtf8(Global->getName()));
  }
  if (Kept.second != 0)
    Out.attribute("offset", Kept.second);
  if (Row.IsContainer) {
    Out.attribute("container", true);
    Out.attribute("installs", linesOf(Row.Stores));
  }
  if (Row.IsGiven)
    Out.attribute("given", true);
  Out.attribute("stores", linesOf(Row.IsContainer && !Row.Insertions.empty()
                                      ? Row.Insertions
                                      : Row.Stores));
  Out.attribute("mentions", linesOf(Row.Mentions));
}

void Tabulator::write(json::OStream &Out) const {
  Out.attributeArray("functions", [&] {
    for (auto [Source, File] : make_first_range(Functions)) {
      SmallString<256> Path;
      if (sys::path::is_relative(File->getFilename()))
        Path = File->getDirectory();
      sys::path::append(Path, File->getFilename());
      StringRef Symbol = Source->getLinkageName();
      Out.value({validUtf8(Symbol.empty() ? Source->getName() : Symbol),
                 validUtf8(Path)});
    }
  });
  Out.attributeArray("holders", [&] {
    for (const auto &[Kept, Row] : Holders)
      Out.object([&] { write(Out, Kept, Row); });
  });
  Out.attributeArray("changes", [&] {
    for (const auto &[Change, Row] : Changes)
      Out.object([&] {
        Out.attribute("scheme", validUtf8(Row.Scheme));
        Out.attribute("takes", Change.first);
        Out.attribute("stack", linesOf(Change.second));
        Out.attribute("holders", json::Array(Row.Holders));
        if (!Row.Lender.empty())
          Out.attribute("lender", validUtf8(Row.Lender));
        if (!Row.Stealer.empty())
          Out.attribute("stealer", validUtf8(Row.Stealer));
      });
  });
  Out.attribute("wrappers", json::Array(Wrappers));
  Out.attribute("pointer_members",
                json::Array(map_range(PointerMembers, validUtf8)));
}

std::string Tabulator::run() {
  for (auto [Object, Does] : Uses.Parameters)
    addCallers(*Object->getParent(), Object->getArgNo(), Does, {});
  for (const RefUses::Write &Each : Uses.Writes)
    addChange(*Each.At, *Each.Object, Each.Does, {});
  for (const Function &F : M)
    if (auto Stealer = Uses.Stealers.find(&F); Stealer != Uses.Stealers.end())
      addGifts(F, Stealer->second);
  std::string Text;
  if (Holders.empty() && Wrappers.empty())
    return Text;
  for (const Function &F : M)
    addUses(F);
  addOuterSizes();
  raw_string_ostream Stream(Text);
  json::OStream Out(Stream);
  Out.object([&] { write(Out); });
  return Text;
}

void writeRefTable(Module &M, const RefUses &Uses) {
  std::string Text = Tabulator(M, Uses).run();
  if (Text.empty())
    return;
  // A global variable would always be given a section that is loaded.
  std::string Assembly;
  raw_string_ostream Out(Assembly);
  Out << ".pushsection " << RefTableSection << ",\"\",%progbits\n.ascii \"";
  Out.write_escaped(Text) << "\\n\"\n.popsection";
  M.appendModuleInlineAsm(Assembly);
}

} // namespace deadbyte
