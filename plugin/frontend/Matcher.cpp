#include "plugin/frontend/Matcher.h"
#include "plugin/frontend/Diagnostics.h"
#include "plugin/frontend/Lookup.h"
#include "plugin/rules/Bindings.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/TypeLoc.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace deadbyte {

/// What follows AnnotationPrefix in the marks that we add ourselves.
constexpr llvm::StringLiteral OwnMark = "mark:";

static void annotate(const Decl &Target, StringRef Text) {
  for (Decl *Each : Target.redecls())
    if (llvm::none_of(Each->specific_attrs<AnnotateAttr>(),
                      [&](const AnnotateAttr *Known) {
                        return Known->getAnnotation() == Text;
                      }))
      Each->addAttr(AnnotateAttr::CreateImplicit(Target.getASTContext(), Text,
                                                 nullptr, 0));
}

void Matcher::PatternIndex::add(StringRef Pattern, unsigned Value) {
  NamePattern Parsed = cantFail(NamePattern::parse(Pattern));
  (Parsed.lastName().empty() ? Wildcards : ByName[Parsed.lastName()])
      .emplace_back(Parsed, Value);
}

SmallVector<unsigned>
Matcher::PatternIndex::find(const NamedDecl &Named) const {
  SmallVector<unsigned> Values;
  if (ByName.empty() && Wildcards.empty())
    return Values;
  std::string Storage;
  StringRef Name = Named.getIdentifier()
                       ? Named.getName()
                       : StringRef(Storage = unqualifiedName(Named));
  auto Try = [&](const Row &Candidate) {
    const auto &[Pattern, Value] = Candidate;
    // A plain `release` or `reset` does not mean std::unique_ptr's.
    if (!Pattern.isQualified() && isa<CXXMethodDecl>(Named) &&
        Named.getASTContext().getSourceManager().isInSystemHeader(
            Named.getLocation()))
      return;
    if (Pattern.matches(qualifiedName(Named)))
      Values.push_back(Value);
  };
  if (auto Rows = ByName.find(Name); Rows != ByName.end())
    llvm::for_each(Rows->second, Try);
  for (const Row &Candidate : Wildcards)
    if (Candidate.first.matchesLast(Name))
      Try(Candidate);
  return Values;
}

Matcher::Matcher(Rules &Written, std::string MarkPrefix)
    : Written(Written), MarkPrefix(std::move(MarkPrefix)) {
  for (auto [Index, Rule] : llvm::enumerate(Written.Functions)) {
    if (!Rule.Function.empty())
      FunctionNames.add(Rule.Function, Index);
    else if (!Rule.Slot.empty())
      addUse({FieldUse::Slot, unsigned(Index), {Rule.Slot, Rule.Where}});
    else
      addUse({FieldUse::Table, unsigned(Index), {Rule.StoredIn, Rule.Where}});
  }
  for (auto [Index, Each] : llvm::enumerate(Written.Schemes)) {
    for (const auto &Path : Each.Watch)
      addUse({FieldUse::Watch, unsigned(Index), Path});
    for (const auto &Path : Each.WeakLinks)
      addUse({FieldUse::WeakLink, unsigned(Index), Path});
  }
}

void Matcher::addUse(FieldUse Use) {
  TypeNames.add(Use.Path.Value.front(), Found.Uses.size());
  Found.Uses.push_back(std::move(Use));
}

std::string Matcher::newMark() {
  return (AnnotationPrefix + OwnMark + MarkPrefix + Twine(++MarkCount)).str();
}

SmallVector<Annotated> Matcher::annotationsOn(const Decl &Seen) {
  SmallVector<Annotated> All;
  DiagnosticsEngine &Diagnostics = Seen.getASTContext().getDiagnostics();
  for (const auto *Attribute : Seen.specific_attrs<AnnotateAttr>()) {
    StringRef Text = Attribute->getAnnotation();
    if (Text == NoChecksMark || !Text.consume_front(AnnotationPrefix) ||
        Text.starts_with(OwnMark))
      continue;
    SourceLocation Where = Attribute->getLocation();
    auto [Entry, IsNew] =
        Annotations.try_emplace({Text.str(), Where.getRawEncoding()});
    if (IsNew) {
      llvm::Expected<Annotated> Read =
          readAnnotation(Text, Where.getRawEncoding(), Written);
      if (!Read)
        reportError(Diagnostics, Where, toString(Read.takeError()));
      else if (Read->Target == Annotated::Function && !isa<FunctionDecl>(Seen))
        reportError(Diagnostics, Where, "this annotation goes on a function");
      else if (Read->Target != Annotated::Function && !isa<FieldDecl>(Seen))
        reportError(Diagnostics, Where, "this annotation goes on a field");
      else
        Entry->second = *Read;
    }
    if (Entry->second)
      All.push_back(*Entry->second);
  }
  return All;
}

bool Matcher::see(Decl &Seen) {
  if (Seen.isInvalidDecl())
    return false;
  if (auto *Function = dyn_cast<FunctionDecl>(&Seen))
    return seeFunction(*Function);
  // Any annotation but a field's is misplaced here, which this reports.
  if (Seen.hasAttrs())
    annotationsOn(Seen);
  if (auto *Record = dyn_cast<RecordDecl>(&Seen))
    return seeRecord(*Record);
  if (auto *Alias = dyn_cast<TypedefNameDecl>(&Seen))
    return seeType(*Alias, Alias->getUnderlyingType()->getAsRecordDecl());
  auto *Variable = dyn_cast<VarDecl>(&Seen);
  return Variable && !Tables.empty() && seeInitializer(Variable->getInit());
}

void Matcher::findRules(const FunctionDecl &Named, FunctionMatch &Match) {
  for (unsigned Rule : FunctionNames.find(Named))
    Match.Rules.try_emplace(Rule, &Named);
  if (Named.hasAttrs())
    for (const Annotated &Read : annotationsOn(Named))
      Match.Rules.try_emplace(Read.Index, &Named);
  // A derived class's destructor ends by calling the one that has the rule.
  const auto *Method = dyn_cast<CXXMethodDecl>(&Named);
  if (Method && Method->isVirtual() && !isa<CXXDestructorDecl>(Method))
    for (const CXXMethodDecl *Base : Method->overridden_methods())
      findRules(*Base, Match);
}

bool Matcher::seeFunction(FunctionDecl &Function) {
  bool MayMark = !MarkPrefix.empty() && !Function.isTemplated();
  bool OptsOut = llvm::any_of(
      Function.specific_attrs<NoSanitizeAttr>(), [](const NoSanitizeAttr *Of) {
        return bool(Of->getMask() & SanitizerKind::Address);
      });
  if (OptsOut && MayMark)
    annotate(Function, NoChecksMark);

  FunctionMatch New;
  findRules(Function, New);
  if (New.Rules.empty())
    return OptsOut;
  FunctionMatch &Match = Found.Functions[Function.getCanonicalDecl()];
  Match.Rules.merge(New.Rules);
  if (Match.Mark.empty())
    Match.Mark = newMark();
  if (MayMark)
    annotate(Function, Match.Mark);
  return true;
}

bool Matcher::seeType(const NamedDecl &Named, const RecordDecl *Record) {
  if (!Record || Record->isDependentContext())
    return false;
  SmallVector<unsigned> Uses = TypeNames.find(Named);
  const RecordDecl *Definition = Record->getDefinition();
  for (unsigned Use : Uses) {
    if (Definition && Definition->isCompleteDefinition())
      matchField(Use, *Definition);
    else
      Waiting[Record->getCanonicalDecl()].push_back(Use);
  }
  return !Uses.empty();
}

bool Matcher::seeRecord(const RecordDecl &Record) {
  if (!Record.isCompleteDefinition() || Record.isDependentContext())
    return false;
  bool Matters = seeType(Record, &Record);
  for (unsigned Use : Waiting.lookup(Record.getCanonicalDecl()))
    matchField(Use, Record);

  // The fields of an unnamed member belong to the struct around it.
  if (Record.isAnonymousStructOrUnion())
    return Matters;
  for (const Decl *Member : Record.decls()) {
    const auto *Indirect = dyn_cast<IndirectFieldDecl>(Member);
    const auto *Field =
        Indirect ? Indirect->getAnonField() : dyn_cast<FieldDecl>(Member);
    if (!Field || !Field->hasAttrs())
      continue;
    for (const Annotated &Read : annotationsOn(*Field)) {
      Origin Where = {Origin::Annotation, "",
                      Field->getLocation().getRawEncoding()};
      Found.Uses.push_back(
          {Read.Target == Annotated::WeakLink ? FieldUse::WeakLink
                                              : FieldUse::Watch,
           Read.Index,
           {{Record.getNameAsString(), Field->getNameAsString()}, Where}});
      matchField(Found.Uses.size() - 1, Record);
      Matters = true;
    }
  }
  return Matters;
}

void Matcher::matchField(unsigned Use, const RecordDecl &Record) {
  if (Record.isInvalidDecl() || !MatchedRecords.insert({&Record, Use}).second)
    return;
  const FieldUse &Wanted = Found.Uses[Use];
  FieldMatch &Match = Found.Fields.emplace_back(FieldMatch{Use, &Record, ""});
  std::optional<Member> Named = findMember(Record, Wanted.Path.Value[1]);
  if (!Named)
    return;
  if (Wanted.Purpose == FieldUse::Table)
    Tables[Named->Field].push_back(Wanted.Index);
  if (Wanted.Purpose == FieldUse::Slot)
    matchSlot(*Named->Field, Wanted.Index);
  if (Wanted.Purpose != FieldUse::Watch)
    return;
  // A mark on a base class's field is also on objects that are only the base.
  Match.Record = Named->DeclaredIn;
  if (!WatchedFields.insert({Named->Field, Wanted.Index}).second)
    return;
  Match.Mark = newMark();
  if (!MarkPrefix.empty())
    annotate(*Named->Field, Match.Mark);
}

/// The parameters as the pointer's type, or a typedef behind it, spells them.
static ArrayRef<ParmVarDecl *> parametersIn(const TypeSourceInfo *Spelled) {
  for (TypeLoc Part = Spelled ? Spelled->getTypeLoc() : TypeLoc(); Part;
       Part = Part.getNextTypeLoc()) {
    if (auto Function = Part.getAs<FunctionTypeLoc>())
      return Function.getParams();
    if (auto Alias = Part.getAs<TypedefTypeLoc>())
      return parametersIn(Alias.getTypePtr()->getDecl()->getTypeSourceInfo());
  }
  return {};
}

void Matcher::matchSlot(const FieldDecl &Field, unsigned Rule) {
  if (!Field.getType()->isFunctionPointerType())
    return;
  const FunctionDecl *&Target = Slots[&Field];
  if (!Target) {
    ASTContext &Context = Field.getASTContext();
    QualType Type = Field.getType()->getPointeeType();
    auto *Made = FunctionDecl::Create(
        Context,
        const_cast<DeclContext *>(
            Field.getDeclContext()->getEnclosingNamespaceContext()),
        Field.getLocation(), Field.getLocation(), Field.getDeclName(), Type,
        nullptr, SC_Extern);
    ArrayRef<ParmVarDecl *> Spelled = parametersIn(Field.getTypeSourceInfo());
    SmallVector<ParmVarDecl *> Parameters;
    if (const auto *Prototype = Type->getAs<FunctionProtoType>())
      for (auto [At, Passed] : llvm::enumerate(Prototype->param_types())) {
        Parameters.push_back(ParmVarDecl::Create(
            Context, Made, {}, {},
            At < Spelled.size() && Spelled[At] ? Spelled[At]->getIdentifier()
                                               : nullptr,
            Passed, nullptr, SC_None, nullptr));
        Parameters.back()->setScopeInfo(0, At);
      }
    Made->setParams(Parameters);
    Made->setIsUsed();
    Target = Made;
    Found.Functions[Made].Mark = newMark();
    if (!MarkPrefix.empty())
      annotate(Field, Found.Functions[Made].Mark);
  }
  Found.Functions[Target].Rules.try_emplace(Rule, Target);
}

static const FunctionDecl *functionIn(const Expr &Value) {
  const Expr *Bare = Value.IgnoreParenCasts();
  if (const auto *Address = dyn_cast<UnaryOperator>(Bare))
    return functionIn(*Address->getSubExpr());
  const auto *Reference = dyn_cast<DeclRefExpr>(Bare);
  return Reference ? dyn_cast<FunctionDecl>(Reference->getDecl()) : nullptr;
}

bool Matcher::seeInitializer(const Stmt *Initializer) {
  if (!Initializer)
    return false;
  bool Matters = false;
  for (const Stmt *Child : Initializer->children())
    Matters |= seeInitializer(Child);
  const auto *List = dyn_cast<InitListExpr>(Initializer);
  const RecordDecl *Record = List && !List->getType().isNull()
                                 ? List->getType()->getAsRecordDecl()
                                 : nullptr;
  if (!Record || Record->isUnion())
    return Matters;
  const auto *Class = dyn_cast<CXXRecordDecl>(Record);
  unsigned Next = Class ? Class->getNumBases() : 0;
  for (const FieldDecl *Field : Record->fields()) {
    if (Field->isUnnamedBitField() || Next >= List->getNumInits())
      continue;
    const Expr *Value = List->getInit(Next++);
    const FunctionDecl *Stored = Value ? functionIn(*Value) : nullptr;
    if (!Stored)
      continue;
    for (unsigned Rule : Tables.lookup(Field)) {
      Found.Functions[Stored->getCanonicalDecl()].Rules.try_emplace(Rule,
                                                                    Stored);
      Matters = true;
    }
  }
  return Matters;
}

} // namespace deadbyte
