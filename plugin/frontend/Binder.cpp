#include "plugin/frontend/Binder.h"
#include "plugin/frontend/CallingConvention.h"
#include "plugin/frontend/Diagnostics.h"
#include "plugin/frontend/Resolver.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/Mangle.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace deadbyte {
namespace {

/// What became of one rule in this source file.
struct Outcome {
  bool Matched = false;
  bool Fits = false;
  /// The first reason why it did not, which counts if it never did.
  std::string Cause;
  Origin Where;
  SourceLocation At;
};

class Binder {
public:
  Binder(const Rules &Written, const Matches &Found, CompilerInstance &Compiler,
         Bindings &Into)
      : Written(Written), Found(Found), Compiler(Compiler), Into(Into),
        Context(Compiler.getASTContext()),
        FunctionOutcomes(Written.Functions.size()),
        UseOutcomes(Found.Uses.size()) {}

  void run() {
    copySettings();
    for (const auto &[Function, Match] : Found.Functions)
      bindFunction(*Function->getMostRecentDecl(), Match);
    for (const FieldMatch &Match : Found.Fields)
      bindField(Match);
    for (auto [Rule, Result] : llvm::zip(Written.Functions, FunctionOutcomes))
      if (Rule.StoredIn.empty() && Rule.Slot.empty())
        conclude(Result, Rule.Where, Rule.Function);
    for (auto [Use, Result] : llvm::zip(Found.Uses, UseOutcomes)) {
      if (Use.namesFunctions() && Result.Fits)
        Result = FunctionOutcomes[Use.Index];
      conclude(Result, Use.Path.Where, llvm::join(Use.Path.Value, "."));
    }
  }

private:
  void copySettings() {
    for (const Scheme &Each : Written.Schemes)
      Into.Schemes.push_back({Each.Settings, {}});
    for (const Heap &Each : Written.Heaps)
      Into.Heaps.push_back(Each.Settings);
    for (const FunctionRule &Rule : Written.Functions) {
      if (Rule.Plays == Role::DestroyObject)
        Into.Schemes[Rule.Owner].Settings.HasDestroy = true;
      else if (Rule.Plays == Role::Teardown)
        Into.Schemes[Rule.Owner].Settings.HasTeardown = true;
      else if (Rule.Plays == Role::Collect)
        Into.Schemes[Rule.Owner].Settings.HasCollect = true;
      else if (Rule.Plays == Role::Sweep)
        Into.Schemes[Rule.Owner].Settings.HasSweep = true;
      else if (Rule.Plays == Role::Free || Rule.Plays == Role::Realloc)
        Into.Heaps[Rule.Owner].Traits.NeedsFrees |=
            Rule.Plays == Role::Free || !Rule.Flags.ZeroKeeps;
      else if (Rule.Plays == Role::CreatePool)
        Into.Heaps[Rule.Owner].Traits.HasCreate = true;
      if (Rule.Plays == Role::Free)
        Into.Heaps[Rule.Owner].Traits.HasFree = true;
    }
    for (auto [Given, Bound] : llvm::zip(Written.Heaps, Into.Heaps))
      Bound.Traits.NeedsFrees =
          Given.NeedsFrees.value_or(Bound.Traits.NeedsFrees);
  }

  void report(const Origin &Where, SourceLocation At, const Twine &Cause) {
    if (Where.Source == Origin::Annotation)
      At = SourceLocation::getFromRawEncoding(Where.Location);
    // Each instance of a template would say it again.
    if (Where.Source == Origin::Preset || !Reported.insert(At).second)
      return;
    reportError(Compiler.getDiagnostics(), At,
                Where.Source == Origin::File ? Where.Place + ": " + Cause.str()
                                             : Cause.str());
  }

  void conclude(const Outcome &Result, const Origin &Where, StringRef Name) {
    if (!Result.Cause.empty() &&
        (!Result.Fits || Where.Source == Origin::Annotation) &&
        Where.Source != Origin::Preset)
      report(Result.Where, Result.At, Result.Cause);
    if (Where.Source == Origin::File)
      Into.UserRules.push_back(
          {Where.Place, Name.str(), Result.Matched, isMacro(Name)});
  }

  bool isMacro(StringRef Name) const {
    return Compiler.getPreprocessor().isMacroDefined(Name);
  }

  /// Notes why Names failed. Returns whether a rule can do without that part:
  /// a preset always can, and the user's if another file may know better.
  bool excuse(Resolver &Names, const Origin &Where, const Decl &Subject,
              bool IsEssential = false) {
    Misfit Problem = Names.takeMisfit();
    // No file that we compile will define a system library's function.
    if (IsEssential &&
        Context.getSourceManager().isInSystemHeader(Subject.getLocation()))
      Problem.MayFitElsewhere = false;
    Misses.push_back(Where.Place.empty() ? Problem.Cause
                                         : Where.Place + ": " + Problem.Cause);
    const auto *Function = dyn_cast<FunctionDecl>(&Subject);
    if (Where.Source == Origin::Preset ||
        (Problem.MayFitElsewhere && !(Function && Function->isDefined())))
      return true;
    if (Current->Cause.empty()) {
      Current->Cause = Problem.Cause;
      Current->Where = Where;
      Current->At = Subject.getLocation();
    }
    return false;
  }

  /// A base such as RefCounted<Node> stands for the class that it is given.
  static const RecordDecl *countedClass(const RecordDecl *Record) {
    const auto *Base = dyn_cast<ClassTemplateSpecializationDecl>(Record);
    if (!Base || Base->getTemplateArgs().size() == 0 ||
        Base->getTemplateArgs()[0].getKind() != TemplateArgument::Type)
      return Record;
    const CXXRecordDecl *Given =
        Base->getTemplateArgs()[0].getAsType()->getAsCXXRecordDecl();
    return Given && Given->hasDefinition() && Given->isDerivedFrom(Base)
               ? Given
               : Record;
  }

  bool describeObject(Resolver &Names, QualType Object, const Scheme &Owner,
                      const Decl &Subject, ObjectLayout &Layout) {
    if (const RecordDecl *Record = Object->getAsRecordDecl()) {
      Layout.StaticType =
          llvm::join(qualifiedName(*countedClass(Record)), "::");
      const auto *Class = dyn_cast<CXXRecordDecl>(Record);
      Layout.IsDynamic =
          Class && Class->hasDefinition() && Class->isDynamicClass();
    }
    if (!Owner.TypeName)
      return true;
    auto Steps = Names.typeName(Owner.TypeName->Value, Object);
    if (Steps)
      Layout.TypeName = std::move(*Steps);
    return Steps || excuse(Names, Owner.TypeName->Where, Subject);
  }

  bool bindObject(Resolver &Names, const FunctionRule &Rule, QualType Object,
                  const FunctionDecl &Function, bool IsOverrider,
                  ObjectLayout &Layout) {
    const Scheme &Owner = Written.Schemes[Rule.Owner];
    if (const auto &Count = Rule.Count ? Rule.Count : Owner.Count) {
      // A wildcard also catches functions that deal in other things.
      const bool IsWild = StringRef(Rule.Function).contains('*');
      if (IsWild && !Count->Value.Path.empty() &&
          !Names.isKindOf(Object, Count->Value.Path))
        return false;
      Layout.Count = Names.count(Count->Value, Object);
      // Each class behind an interface may keep its count in its own way.
      if (!Layout.Count && !IsOverrider &&
          (!excuse(Names, Count->Where, Function) || IsWild))
        return false;
    } else {
      for (const FieldUse &Use : Found.Uses)
        if (!Layout.Count && Use.Purpose == FieldUse::Watch &&
            Use.Index == Rule.Owner)
          Layout.Count = Names.count({Use.Path.Value, {}}, Object);
    }
    return describeObject(Names, Object, Owner, Function, Layout);
  }

  std::optional<BoundRule> bindRule(const FunctionRule &Rule,
                                    const FunctionDecl &Function,
                                    const FunctionDecl &Named) {
    Resolver Names(Function, &Named, Compiler.getPreprocessor());
    BoundRule Bound;
    Bound.Plays = Rule.Plays;
    Bound.Owner = Rule.Owner;
    Bound.Flags = Rule.Flags;
    QualType Object;
    for (const auto &[Which, Given] : Rule.Operands) {
      auto Value = Names.operand(Given.Value, Which,
                                 Which == Key::Object ? &Object : nullptr);
      if (!Value) {
        excuse(Names, Given.Where, Function, /*IsEssential=*/true);
        return std::nullopt;
      }
      Bound.Operands[Which] = std::move(*Value);
    }
    if (Rule.If) {
      const Condition &Test = Rule.If->Value;
      auto Left = Names.operand(Test.Left, std::nullopt);
      if (!Left) {
        excuse(Names, Rule.If->Where, Function, /*IsEssential=*/true);
        return std::nullopt;
      }
      Bound.If = {std::move(*Left), Test.Compare, Test.Right};
    }
    bool IsOverrider = Function.isPureVirtual() ||
                       Named.getCanonicalDecl() != Function.getCanonicalDecl();
    if (!Object.isNull() &&
        !bindObject(Names, Rule, Object, Function, IsOverrider, Bound.Object))
      return std::nullopt;
    return Bound;
  }

  void bindFunction(const FunctionDecl &Function, const FunctionMatch &Match) {
    BoundFunction Bound;
    Misses.clear();
    bool IsNeeded = Function.isUsed() || Function.isDefined();
    for (auto [Index, Named] : Match.Rules) {
      const FunctionRule &Rule = Written.Functions[Index];
      Current = &FunctionOutcomes[Index];
      if (Function.isTemplated() || Function.isDeleted()) {
        Current->Matched = true;
        continue;
      }
      if (!IsNeeded && Rule.Where.Source == Origin::Preset)
        continue;
      std::optional<BoundRule> One = bindRule(Rule, Function, *Named);
      if (!One)
        continue;
      Current->Fits = true;
      // A macro of the same name keeps the calls away from it.
      Current->Matched |= Function.isUsed() || !isMacro(Rule.Function);
      // A preset, a file and an annotation may all say the same.
      llvm::erase_if(Bound.Rules, [&](const BoundRule &Earlier) {
        return Earlier.Plays == One->Plays && Earlier.Owner == One->Owner &&
               !Earlier.If && !One->If && sameSubject(Earlier, *One);
      });
      Bound.Rules.push_back(std::move(*One));
    }
    if (!IsNeeded || (Bound.Rules.empty() && Misses.empty()))
      return;
    if (!Convention)
      Convention.emplace(Compiler);
    if (!Convention->describe(Function, Bound))
      return;
    Bound.Mark = Match.Mark.empty()
                     ? ASTNameGenerator(Context).getName(&Function)
                     : Match.Mark;
    Bound.SourceName = llvm::join(qualifiedName(Function), "::");
    PresumedLoc Place =
        Context.getSourceManager().getPresumedLoc(Function.getLocation());
    if (Place.isValid()) {
      Bound.File = Place.getFilename();
      Bound.Line = Place.getLine();
    }
    Bound.HasVirtualBases =
        isa<CXXConstructorDecl, CXXDestructorDecl>(Function) &&
        cast<CXXMethodDecl>(Function).getParent()->getNumVBases();
    Bound.Misses = Misses;
    Into.Functions.push_back(std::move(Bound));
  }

  /// One function may well release two objects, or free two blocks. But its
  /// result is one block, whatever the pool.
  static bool sameSubject(const BoundRule &A, const BoundRule &B) {
    auto Subject = [](const BoundRule &Rule) {
      for (Key Which : {Key::Object, Key::Ptr, Key::Result, Key::Pool})
        if (Rule.Operands.contains(Which) &&
            (Which != Key::Pool || Rule.Plays != Role::Alloc))
          return Rule.Operands.at(Which);
      return BoundOperand();
    };
    return Subject(A) == Subject(B);
  }

  static void addWeakLink(BoundScheme &Owner, StringRef Name, int64_t Offset) {
    if (llvm::is_contained(Owner.WeakLinks, Offset))
      return;
    bool IsList = Name.contains_insensitive("next") && !Owner.FirstLinkIsList;
    Owner.WeakLinks.insert(
        IsList ? Owner.WeakLinks.begin() : Owner.WeakLinks.end(), Offset);
    Owner.FirstLinkIsList |= IsList;
  }

  void bindField(const FieldMatch &Match) {
    const FieldUse &Use = Found.Uses[Match.Use];
    Current = &UseOutcomes[Match.Use];
    Resolver Names(*Match.Record, nullptr, Compiler.getPreprocessor());
    QualType Object = Context.getTypeDeclType(cast<TypeDecl>(Match.Record));
    ArrayRef<std::string> Fields = ArrayRef(Use.Path.Value).drop_front();
    std::optional<int64_t> Marked = Names.offsetOf(Fields.front(), Object);
    std::optional<int64_t> Offset =
        Marked ? Names.offsetOf(Fields, Object) : std::nullopt;
    BoundWatch Watch = {Match.Mark, Use.Index, {}};
    if (Offset && Use.Purpose == FieldUse::Watch)
      Watch.Object.Count = Names.count({Fields, {}}, Object);
    if (!Offset || (Use.Purpose == FieldUse::Watch && !Watch.Object.Count)) {
      excuse(Names, Use.Path.Where, *Match.Record);
      return;
    }
    if (Use.namesFunctions() &&
        (Fields.size() > 1 || !findMember(*Match.Record, Fields[0])
                                   ->Field->getType()
                                   ->isPointerType()))
      return report(Use.Path.Where, Match.Record->getLocation(),
                    "this must be a struct and its pointer to a function");
    Current->Matched = Current->Fits = true;
    if (Use.Purpose == FieldUse::WeakLink)
      addWeakLink(Into.Schemes[Use.Index], Fields.back(), *Offset);
    if (Match.Mark.empty())
      return;
    if (Watch.Object.Count->BitWidth)
      return report(Use.Path.Where, Match.Record->getLocation(),
                    "a bit-field cannot be watched; give rules for the "
                    "functions that change it, and name it as their 'count'");
    Watch.CountOffset = Watch.Object.Count->Offset - *Marked;
    Current->Fits = describeObject(Names, Object, Written.Schemes[Use.Index],
                                   *Match.Record, Watch.Object);
    Into.Watches.push_back(std::move(Watch));
  }

  const Rules &Written;
  const Matches &Found;
  CompilerInstance &Compiler;
  Bindings &Into;
  ASTContext &Context;
  std::optional<CallingConvention> Convention;
  std::vector<Outcome> FunctionOutcomes;
  std::vector<Outcome> UseOutcomes;
  /// The outcome of the rule being bound, and the misses of its function.
  Outcome *Current = nullptr;
  std::vector<std::string> Misses;
  llvm::DenseSet<SourceLocation> Reported;
};

} // namespace

void bindRules(const Rules &Written, const Matches &Found,
               CompilerInstance &Compiler, Bindings &Into) {
  Binder(Written, Found, Compiler, Into).run();
}

} // namespace deadbyte
