#include "plugin/frontend/Resolver.h"
#include "common/Spelling.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/Mangle.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace clang;

namespace deadbyte {

/// The step that no load has ended yet.
static Step &openStep(BoundTerm &Term) {
  if (Term.Steps.empty() || Term.Steps.back().Field.Bytes)
    Term.Steps.emplace_back();
  return Term.Steps.back();
}

static bool isAddress(QualType Type) {
  return Type->isAnyPointerType() || Type->isReferenceType() ||
         Type->isNullPtrType();
}

static void moveTo(const Member &Target, Cursor &At) {
  ASTContext &Context = Target.Field->getASTContext();
  uint64_t Start = Target.OffsetBits;
  At.Type = Target.Field->getType();
  if (const Expr *Width = Target.Field->getBitWidth()) {
    uint64_t Unit = Context.getTypeSize(At.Type);
    At.BitWidth = Width->EvaluateKnownConstInt(Context).getZExtValue();
    // Only in a packed struct does it cross a unit of its own type.
    At.BitOffset =
        Start % Unit + At.BitWidth <= Unit ? Start % Unit : Start % 8;
    Start -= At.BitOffset;
  }
  if (Start)
    openStep(At.Term).Field.Offset += Start / 8;
}

Resolver::Resolver(const Decl &Scope, const FunctionDecl *Named,
                   Preprocessor &Macros)
    : Context(Scope.getASTContext()), Scope(Scope),
      Function(dyn_cast<FunctionDecl>(&Scope)), Named(Named), Macros(Macros) {}

bool Resolver::fail(const Twine &Cause, bool MayFitElsewhere) {
  Problem = {Cause.str(), MayFitElsewhere};
  return false;
}

std::string Resolver::quoted(QualType Type) const {
  return "'" + Type.getAsString(Context.getPrintingPolicy()) + "'";
}

void Resolver::load(Cursor &At) const {
  if (!At.InMemory)
    return;
  At.Type = At.Type.getAtomicUnqualifiedType();
  Step &Last = openStep(At.Term);
  Last.IsPointer = isAddress(At.Type);
  Last.Field.Bytes =
      Context.getTypeSize(Last.IsPointer ? Context.VoidPtrTy : At.Type) / 8;
  Last.Field.IsSigned = At.Type->isSignedIntegerOrEnumerationType();
  Last.Field.BitOffset = std::exchange(At.BitOffset, 0);
  Last.Field.BitWidth = std::exchange(At.BitWidth, 0);
  At.InMemory = false;
}

bool Resolver::dereference(Cursor &At) {
  At.Type = At.Type.getAtomicUnqualifiedType();
  if (At.InMemory && At.Type->isArrayType()) {
    At.Type = Context.getAsArrayType(At.Type)->getElementType();
    return true;
  }
  if (At.Type->getPointeeType().isNull() || !isAddress(At.Type))
    return fail(quoted(At.Type) + " is not a pointer");
  load(At);
  At.Type = At.Type->getPointeeType();
  At.InMemory = true;
  return true;
}

bool Resolver::field(StringRef Name, Cursor &At) {
  if (At.Type.getAtomicUnqualifiedType()->isPointerType() && !dereference(At))
    return false;
  const RecordDecl *Record = definitionOf(At.Type);
  if (!Record)
    return fail(
        quoted(At.Type) +
            (At.Type->isRecordType() ? " is not defined here, so it" : "") +
            " has no field '" + Name + "'",
        At.Type->isRecordType());
  std::optional<Member> Found = findMember(*Record, Name);
  if (!Found) {
    SmallVector<StringRef> Names;
    for (const Member &Each : membersOf(*Record))
      Names.push_back(Each.Field->getName());
    return fail(quoted(At.Type.getUnqualifiedType()) + " has no field '" +
                Name + "'" + didYouMean(Name, Names));
  }
  moveTo(*Found, At);
  return !At.Type->isReferenceType() || dereference(At);
}

/// Goes through wrappers of one value, such as std::atomic.
bool Resolver::unwrap(Cursor &At) {
  QualType Outer = At.Type;
  while (const RecordDecl *Record = definitionOf(At.Type)) {
    SmallVector<Member> Inside = membersOf(*Record);
    if (Inside.size() != 1)
      break;
    moveTo(Inside[0], At);
  }
  At.Type = At.Type.getAtomicUnqualifiedType();
  return isAddress(At.Type) ||
         (At.Type->isIntegralOrEnumerationType() &&
          Context.getTypeSize(At.Type) <= 64) ||
         fail(quoted(Outer) + " is neither an integer nor a pointer" +
                  (Outer->isRecordType() ? "; name one of its fields" : ""),
              Outer->isRecordType() && Outer->isIncompleteType());
}

// Operands.

static void setRoot(BoundTerm::RootKind Root, int64_t Number, QualType Type,
                    Cursor &At) {
  At.Term.Root = Root;
  At.Term.Number = Number;
  At.Type = Type.getNonReferenceType();
  At.InMemory = Type->isReferenceType() || Type->isRecordType() ||
                Root == BoundTerm::Global;
}

bool Resolver::position(int64_t Index, Cursor &At) {
  if (static_cast<uint64_t>(Index) >= Function->getNumParams())
    return fail("'" + unqualifiedName(*Function) +
                "' has no parameter at position " + Twine(Index) +
                "; the first is $0");
  setRoot(BoundTerm::Parameter, Index + hasThis(*Function),
          Function->getParamDecl(Index)->getType(), At);
  return true;
}

/// Each declaration of a function may name its parameters differently.
static SmallVector<std::pair<StringRef, unsigned>>
parameterNames(const FunctionDecl &Function, const FunctionDecl &Named) {
  SmallVector<std::pair<StringRef, unsigned>> All;
  for (const FunctionDecl *Source : {&Named, &Function})
    for (const FunctionDecl *Each : Source->redecls())
      for (auto [Index, Parameter] : llvm::enumerate(Each->parameters()))
        if (Parameter->getIdentifier() && Index < Function.getNumParams())
          All.emplace_back(Parameter->getName(), Index);
  return All;
}

bool Resolver::constantOrGlobal(StringRef Name, Cursor &At) {
  const ValueDecl *Found = findValue(Scope, Name);
  const auto *Variable = dyn_cast_or_null<VarDecl>(Found);
  const VarDecl *Initialized = nullptr;
  const TemplateArgument *Argument = templateArgument(Scope, Name);
  std::optional<int64_t> Value;
  if (Argument && Argument->getKind() == TemplateArgument::Integral)
    Value = Argument->getAsIntegral().tryExtValue();
  else if (Found && !Variable)
    Value = cast<EnumConstantDecl>(Found)->getInitVal().tryExtValue();
  else if (!Variable)
    Value = macroValue(Macros, Name);
  else if (Variable->getType().isConstQualified() &&
           Variable->getAnyInitializer(Initialized) &&
           !Initialized->getInit()->isValueDependent())
    if (const APValue *Known = Initialized->evaluateValue();
        Known && Known->isInt())
      Value = Known->getInt().tryExtValue();

  if (Value) {
    setRoot(BoundTerm::Integer, *Value, Context.LongLongTy, At);
  } else if (Variable) {
    setRoot(BoundTerm::Global, 0, Variable->getMostRecentDecl()->getType(), At);
    At.Term.Symbol = ASTNameGenerator(Context).getName(Variable);
    At.Term.IsThreadLocal = Variable->getTLSKind() != VarDecl::TLS_None;
    At.Term.IsExternal =
        Variable->isExternallyVisible() && !Variable->isInline();
  }
  return Value || Variable;
}

bool Resolver::unknownName(const Term &Written, Cursor &At) {
  StringRef Name = Written.Identifier;
  SmallVector<StringRef> Names;
  llvm::SmallBitVector HasName(Function->getNumParams());
  for (auto [Known, Index] : parameterNames(*Function, *Named)) {
    Names.push_back(Known);
    HasName.set(Index);
  }
  bool LooksGlobal = Written.SizeOf || Name.upper() == Name;
  if (!LooksGlobal && HasName.size() == 1 && HasName.none())
    return position(0, At);
  std::string Advice = didYouMean(Name, Names);
  if (!HasName.all())
    Advice = "; give an unnamed parameter's position, as in $0";
  else if (!Function->isDefined() && !Names.empty())
    Advice += " (a position, such as $0, fits every declaration)";
  return fail("'" + unqualifiedName(*Function) + "' has no parameter '" + Name +
                  "'" + Advice,
              LooksGlobal || !HasName.all() || HasName.empty() ||
                  !Function->hasPrototype());
}

bool Resolver::name(const Term &Written, Cursor &At) {
  StringRef Name = Written.Identifier;
  if (!Written.IsType) {
    for (auto [Known, Index] : parameterNames(*Function, *Named))
      if (Known == Name)
        return position(Index, At);
    if (hasThis(*Function) &&
        findMember(*cast<CXXMethodDecl>(Function)->getParent(), Name)) {
      Term This;
      This.Root = Term::This;
      return root(This, At) && field(Name, At);
    }
    if (constantOrGlobal(Name, At))
      return !At.Term.Symbol.empty() && At.Type->isReferenceType()
                 ? dereference(At)
                 : true;
  }
  if (QualType Type = findType(Scope, Name); Written.SizeOf && !Type.isNull()) {
    setRoot(BoundTerm::Integer, 0, Type, At);
    return true;
  }
  if (Written.IsType)
    return fail("no type is named '" + Name + "'", true);
  return unknownName(Written, At);
}

bool Resolver::root(const Term &Written, Cursor &At) {
  switch (Written.Root) {
  case Term::Name:
    return name(Written, At);
  case Term::Position:
    return position(Written.Number, At);
  case Term::This:
    if (!hasThis(*Function))
      return fail("'" + unqualifiedName(*Function) + "' has no 'this'");
    setRoot(BoundTerm::Parameter, 0,
            cast<CXXMethodDecl>(Function)->getThisType(), At);
    return true;
  case Term::Result:
    if (Function->getReturnType()->isVoidType())
      return fail("'" + unqualifiedName(*Function) + "' returns no result");
    setRoot(BoundTerm::Result, 0, Function->getReturnType(), At);
    return true;
  case Term::Integer:
    setRoot(BoundTerm::Integer, Written.Number, Context.LongLongTy, At);
    return true;
  }
  return false;
}

bool Resolver::term(const Term &Written, Cursor &At) {
  if (!root(Written, At) || !llvm::all_of(Written.Fields, [&](StringRef Name) {
        return field(Name, At);
      }))
    return false;
  if (Written.AddressOf) {
    if (!At.InMemory || At.BitWidth)
      return fail("'&' needs a field or a global after it");
    At.Type = Context.getPointerType(At.Type);
    At.InMemory = false;
  }
  for (unsigned Left = Written.Dereferences; Left; --Left)
    if (!dereference(At))
      return false;
  if (!Written.SizeOf)
    return true;
  if (At.Type->isIncompleteType() || !At.Type->isConstantSizeType())
    return fail("the size of " + quoted(At.Type) + " is not known", true);
  int64_t Size = Context.getTypeSizeInChars(At.Type).getQuantity();
  setRoot(BoundTerm::Integer, Size, Context.getSizeType(), At = {});
  return true;
}

/// Ends with a value of the kind that the key takes.
bool Resolver::settle(std::optional<Key> For, Cursor &At) {
  bool WantsAddress = For && !isQuantity(*For);
  // A struct that was passed by value has no address worth knowing.
  bool IsCopy =
      llvm::none_of(At.Term.Steps,
                    [](const Step &Each) { return Each.Field.Bytes; }) &&
      (At.Term.Root == BoundTerm::Result
           ? Function->getReturnType()->isRecordType()
           : At.Term.Root == BoundTerm::Parameter &&
                 At.Term.Number >= hasThis(*Function) &&
                 Function->getParamDecl(At.Term.Number - hasThis(*Function))
                     ->getType()
                     ->isRecordType());
  if (WantsAddress && At.InMemory && !IsCopy &&
      (At.Type->isRecordType() || At.Type->isArrayType())) {
    At.Type = Context.getPointerType(At.Type);
    At.InMemory = false;
  }
  if (For == Key::Result && At.Term.Root == BoundTerm::Parameter &&
      !At.InMemory && At.Type->isPointerType() &&
      At.Type->getPointeeType()->isPointerType())
    dereference(At);
  if (!unwrap(At))
    return false;
  load(At);
  At.Term.IsSigned = At.Type->isSignedIntegerOrEnumerationType();
  if (For && isQuantity(*For) && isAddress(At.Type))
    return fail("'" + nameOf(*For) + "' needs a number, but this is " +
                quoted(At.Type));
  // An integer as wide as a pointer may hold one, and any may name a pool.
  if (WantsAddress && !isAddress(At.Type) && For != Key::Pool &&
      For != Key::Parent && For != Key::To &&
      Context.getTypeSize(At.Type) < Context.getTypeSize(Context.VoidPtrTy))
    return fail("'" + nameOf(*For) + "' needs a pointer, but this is " +
                quoted(At.Type));
  return true;
}

std::optional<BoundOperand> Resolver::operand(const Operand &Terms,
                                              std::optional<Key> For,
                                              QualType *Pointee) {
  if (Terms.size() > 1 && For && !isQuantity(*For)) {
    fail("'" + nameOf(*For) + "' cannot be a product");
    return std::nullopt;
  }
  BoundOperand Bound;
  for (Term Written : Terms) {
    // A number on its own is a position wherever it can be one.
    if (Written.Root == Term::Integer && Terms.size() == 1 && For &&
        (!isQuantity(*For) ||
         static_cast<uint64_t>(Written.Number) < Function->getNumParams()))
      Written.Root = Term::Position;
    Cursor At;
    if (!term(Written, At) || !settle(For, At))
      return std::nullopt;
    if (Pointee)
      *Pointee = At.Type->isPointerType() ? At.Type->getPointeeType()
                                          : QualType(Context.VoidTy);
    Bound.push_back(std::move(At.Term));
  }
  return Bound;
}

// Paths from an object.

/// The first name is a field of the object or, failing that, a struct: one of
/// the object's bases, or what an untyped pointer points at.
bool Resolver::start(ArrayRef<std::string> Path, QualType &Object, Cursor &At) {
  At.Type = Object;
  At.InMemory = true;
  const RecordDecl *Record = definitionOf(Object);
  if (Path.size() > 1 && !(Record && findMember(*Record, Path[0]))) {
    StringRef Struct = StringRef(Path[0]).rsplit("::").second;
    bool IsObject =
        Record && llvm::any_of(membersOf(*Record), [&](Member In) {
          return llvm::is_contained(
              {unqualifiedName(*Record), unqualifiedName(*In.DeclaredIn)},
              Struct.empty() ? Path[0] : Struct.str());
        });
    QualType Type = IsObject ? Object : findType(Scope, Path[0]);
    if (Type.isNull() && !Record)
      return fail("no struct is named '" + Path[0] + "'", true);
    if (!Type.isNull()) {
      At.Type = Type;
      Path = Path.drop_front();
      if (!Record)
        Object = Type;
    }
  } else if (Object->isVoidType() || Object->isCharType()) {
    return fail("the object's type is not known, so name the struct too, as "
                "in obj." +
                Path[0]);
  }
  return llvm::all_of(Path, [&](StringRef Name) { return field(Name, At); });
}

bool Resolver::isKindOf(QualType Object, const FieldPath &Count) {
  const RecordDecl *Record = definitionOf(Object);
  if (!Record || Count.size() < 2 || findMember(*Record, Count[0]))
    return Record != nullptr;
  QualType Wanted = findType(Scope, Count[0]);
  while (Record && !Wanted.isNull() && Record != definitionOf(Wanted)) {
    SmallVector<Member> Inside = membersOf(*Record);
    if (llvm::is_contained(
            llvm::map_range(Inside, std::mem_fn(&Member::DeclaredIn)),
            definitionOf(Wanted)))
      return true;
    Record =
        Inside.empty() ? nullptr : definitionOf(Inside[0].Field->getType());
  }
  return Record != nullptr;
}

std::optional<CountField> Resolver::count(const CountRule &Rule,
                                          QualType &Object) {
  if (Rule.Path.empty()) {
    CountField Count = Rule.Explicit;
    if (!Count.Bytes)
      Count.Bytes = Context.getTypeSize(Context.VoidPtrTy) / 8;
    return Count;
  }
  Cursor At;
  if (!start(Rule.Path, Object, At) || !unwrap(At))
    return std::nullopt;
  load(At);
  if (isAddress(At.Type))
    fail("a count must be an integer, but this is " + quoted(At.Type));
  else if (At.Term.Steps.size() > 1)
    fail("the count lies behind a pointer; make 'object' that pointer");
  else
    return At.Term.Steps[0].Field;
  return std::nullopt;
}

std::optional<int64_t> Resolver::offsetOf(ArrayRef<std::string> Path,
                                          QualType Object) {
  Cursor At;
  if (!start(Path, Object, At))
    return std::nullopt;
  int64_t Offset = openStep(At.Term).Field.Offset;
  if (At.Term.Steps.size() == 1)
    return Offset;
  fail("this field lies behind a pointer; name the struct that holds it");
  return std::nullopt;
}

std::optional<std::vector<Step>> Resolver::typeName(const FieldPath &Path,
                                                    QualType Object) {
  Cursor At;
  if (!start(Path, Object, At))
    return std::nullopt;
  if (At.Type->isArrayType())
    openStep(At.Term);
  else if (unwrap(At))
    load(At);
  else
    return std::nullopt;
  if (At.Type->isIntegralOrEnumerationType() ||
      At.Type->getPointeeOrArrayElementType()->isCharType())
    return At.Term.Steps;
  fail("'type_name' needs a C string or an integer, but this is " +
       quoted(At.Type));
  return std::nullopt;
}

} // namespace deadbyte
