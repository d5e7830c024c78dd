#include "plugin/frontend/Lookup.h"
#include "plugin/rules/Operand.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace deadbyte {

std::string unqualifiedName(const NamedDecl &Named) {
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(Named))
    return (isa<CXXDestructorDecl>(Named) ? "~" : "") +
           unqualifiedName(*cast<CXXMethodDecl>(Named).getParent());
  if (const auto *Tag = dyn_cast<TagDecl>(&Named))
    if (const TypedefNameDecl *Alias = Tag->getTypedefNameForAnonDecl())
      return Alias->getName().str();
  return Named.getNameAsString();
}

SmallVector<std::string> qualifiedName(const NamedDecl &Named) {
  SmallVector<std::string> Names = {unqualifiedName(Named)};
  for (const DeclContext *In = Named.getDeclContext(); In;
       In = In->getParent()) {
    const auto *Space = dyn_cast<NamespaceDecl>(In);
    if (isa<RecordDecl>(In) ||
        (Space && !Space->isInline() && !Space->isAnonymousNamespace()))
      Names.insert(Names.begin(), unqualifiedName(*cast<NamedDecl>(In)));
  }
  return Names;
}

bool hasThis(const FunctionDecl &Function) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&Function);
  return Method && Method->isImplicitObjectMemberFunction();
}

/// Finds a name, which may be qualified, in one scope.
template <typename... Kinds>
static const NamedDecl *lookUpIn(const DeclContext &In, StringRef Name) {
  auto [First, Rest] = Name.split("::");
  ASTContext &Context = In.getParentASTContext();
  for (const NamedDecl *Found :
       In.getRedeclContext()->lookup(&Context.Idents.get(First))) {
    Found = Found->getUnderlyingDecl();
    if (Rest.empty() && isa<Kinds...>(Found))
      return Found;
    if (!Rest.empty() && isa<NamespaceDecl, TagDecl>(Found))
      return lookUpIn<Kinds...>(*cast<DeclContext>(Found), Rest);
  }
  const NamespaceDecl *Unnamed = nullptr;
  if (const auto *Space = dyn_cast<NamespaceDecl>(&In))
    Unnamed = Space->getAnonymousNamespace();
  else if (const auto *Top = dyn_cast<TranslationUnitDecl>(&In))
    Unnamed = Top->getAnonymousNamespace();
  return Unnamed ? lookUpIn<Kinds...>(*Unnamed, Name) : nullptr;
}

template <typename... Kinds>
static const NamedDecl *lookUp(const Decl &From, StringRef Name) {
  const DeclContext *In = Name.consume_front("::")
                              ? From.getTranslationUnitDecl()
                              : cast<DeclContext>(&From);
  for (; In; In = In->getParent())
    if (!In->isFunctionOrMethod())
      if (const NamedDecl *Found = lookUpIn<Kinds...>(*In, Name))
        return Found;
  return nullptr;
}

const TemplateArgument *templateArgument(const Decl &From, StringRef Name) {
  for (const auto *In = cast<DeclContext>(&From); In; In = In->getParent()) {
    const TemplateDecl *Template = nullptr;
    const TemplateArgumentList *Arguments = nullptr;
    if (const auto *Class = dyn_cast<ClassTemplateSpecializationDecl>(In)) {
      Template = Class->getSpecializedTemplate();
      Arguments = &Class->getTemplateArgs();
    } else if (const auto *Function = dyn_cast<FunctionDecl>(In)) {
      Template = Function->getPrimaryTemplate();
      Arguments = Function->getTemplateSpecializationArgs();
    }
    if (Template && Arguments)
      for (auto [Parameter, Argument] :
           llvm::zip(*Template->getTemplateParameters(), Arguments->asArray()))
        if (Parameter->getName() == Name)
          return &Argument;
  }
  return nullptr;
}

const ValueDecl *findValue(const Decl &From, StringRef Name) {
  return cast_or_null<ValueDecl>(lookUp<VarDecl, EnumConstantDecl>(From, Name));
}

QualType findType(const Decl &From, StringRef Name) {
  const TemplateArgument *Argument = templateArgument(From, Name);
  if (Argument && Argument->getKind() == TemplateArgument::Type)
    return Argument->getAsType();
  const NamedDecl *Found = lookUp<TagDecl, TypedefNameDecl>(From, Name);
  return Found ? From.getASTContext().getTypeDeclType(cast<TypeDecl>(Found))
               : QualType();
}

std::optional<int64_t> macroValue(Preprocessor &Macros, StringRef Name) {
  const MacroInfo *Macro = Macros.getMacroInfo(Macros.getIdentifierInfo(Name));
  if (!Macro)
    return std::nullopt;
  std::string Text;
  for (const Token &Each : Macro->tokens())
    Text += Macros.getSpelling(Each) + ' ';
  return expectedToOptional(parseInteger(StringRef(Text).trim("() ")));
}

const RecordDecl *definitionOf(QualType Type) {
  const RecordDecl *Record = Type->getAsRecordDecl();
  Record = Record ? Record->getDefinition() : nullptr;
  return Record && !Record->isInvalidDecl() ? Record : nullptr;
}

static void listMembers(const RecordDecl &Record, uint64_t OffsetBits,
                        SmallVectorImpl<Member> &All) {
  ASTContext &Context = Record.getASTContext();
  const ASTRecordLayout &Layout = Context.getASTRecordLayout(&Record);
  for (const FieldDecl *Field : Record.fields()) {
    uint64_t At = OffsetBits + Layout.getFieldOffset(Field->getFieldIndex());
    size_t First = All.size();
    if (Field->isAnonymousStructOrUnion())
      listMembers(*definitionOf(Field->getType()), At, All);
    else if (Field->getIdentifier())
      All.push_back({Field, &Record, At});
    for (Member &Added : llvm::drop_begin(All, First))
      Added.DeclaredIn = &Record;
  }
  if (const auto *Class = dyn_cast<CXXRecordDecl>(&Record))
    for (const CXXBaseSpecifier &Base : Class->bases())
      if (const auto *Parent =
              cast_or_null<CXXRecordDecl>(definitionOf(Base.getType()));
          Parent && !Base.isVirtual())
        listMembers(*Parent,
                    OffsetBits +
                        Context.toBits(Layout.getBaseClassOffset(Parent)),
                    All);
}

SmallVector<Member> membersOf(const RecordDecl &Record) {
  SmallVector<Member> All;
  listMembers(Record, 0, All);
  return All;
}

std::optional<Member> findMember(const RecordDecl &Record, StringRef Name) {
  for (const Member &Each : membersOf(Record))
    if (Each.Field->getName() == Name)
      return Each;
  return std::nullopt;
}

} // namespace deadbyte
