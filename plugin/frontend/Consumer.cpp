#include "plugin/frontend/Consumer.h"
#include "plugin/frontend/Binder.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTMutationListener.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/xxhash.h"

using namespace clang;

namespace deadbyte {

static bool generatesCode(const CompilerInstance &Compiler) {
  using namespace frontend;
  return llvm::is_contained(
      {EmitAssembly, EmitBC, EmitLLVM, EmitLLVMOnly, EmitCodeGenOnly, EmitObj},
      Compiler.getFrontendOpts().ProgramAction);
}

static std::string markPrefix(const CompilerInstance &Compiler) {
  if (!generatesCode(Compiler))
    return "";
  const FrontendInputFile &Input = Compiler.getFrontendOpts().Inputs.front();
  return std::to_string(llvm::xxh3_64bits(Input.getFile())) + ':';
}

static VarDecl *makeCarrier(ASTContext &Context, StringRef Text) {
  QualType Type =
      Context.getStringLiteralArrayType(Context.CharTy, Text.size());
  auto *Carrier = VarDecl::Create(Context, Context.getTranslationUnitDecl(), {},
                                  {}, &Context.Idents.get(BindingsSymbol), Type,
                                  nullptr, SC_Extern);
  Carrier->setImplicit();
  Carrier->addAttr(NoDebugAttr::CreateImplicit(Context));
  Carrier->setInit(clang::StringLiteral::Create(Context, Text,
                                                StringLiteralKind::Ordinary,
                                                false, Type, SourceLocation()));
  return Carrier;
}

namespace {

class Consumer : public ASTConsumer, public ASTMutationListener {
public:
  Consumer(CompilerInstance &Compiler, Request Given)
      : Compiler(Compiler), Asked(std::move(Given)),
        Finder(Asked.Written, markPrefix(Compiler)) {}

  void Initialize(ASTContext &) override { walkImports(); }

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    walkImports();
    for (Decl *Each : Group)
      walk(*Each, /*WithInstances=*/false);
    return true;
  }

  void HandleInterestingDecl(DeclGroupRef) override {}
  void HandleInlineFunctionDefinition(FunctionDecl *Inline) override {
    see(*Inline);
  }
  void HandleTagDeclDefinition(TagDecl *Tag) override { see(*Tag); }

  /// Nothing else shows local declarations, or instances that are only called.
  ASTMutationListener *GetASTMutationListener() override { return this; }
  void DeclarationMarkedUsed(const Decl *Used) override {
    // One from a file may be only half read.
    if (Used->isFromASTFile())
      UsedImports.push_back(const_cast<Decl *>(Used));
    else
      see(const_cast<Decl &>(*Used));
  }

  void HandleTranslationUnit(ASTContext &Context) override {
    addDependencies();
    if (Compiler.getDiagnostics().hasUncompilableErrorOccurred())
      return;
    walkImports();
    bindRules(Asked.Written, Finder.matches(), Compiler, Asked.Bound);
    if (generatesCode(Compiler))
      Compiler.getASTConsumer().HandleTopLevelDecl(
          DeclGroupRef(makeCarrier(Context, encode(Asked.Bound))));
    else if (Compiler.getFrontendOpts().ProgramAction == frontend::GeneratePCH)
      writeIndex(Context);
  }

private:
  void see(Decl &Seen) {
    if (Finder.see(Seen))
      Notable.insert(cast<NamedDecl>(&Seen));
  }

  void walk(Decl &Seen, bool WithInstances) {
    see(Seen);
    auto WalkInstances = [&](auto *Template) {
      if (Template && WithInstances && Template->isCanonicalDecl())
        for (auto *Instance : to_vector(Template->specializations()))
          walk(*Instance->getMostRecentDecl(), WithInstances);
    };
    if (auto *Template = dyn_cast<RedeclarableTemplateDecl>(&Seen)) {
      walk(*Template->getTemplatedDecl(), WithInstances);
      WalkInstances(dyn_cast<ClassTemplateDecl>(Template));
      WalkInstances(dyn_cast<FunctionTemplateDecl>(Template));
    } else if (auto *Friend = dyn_cast<FriendDecl>(&Seen)) {
      if (NamedDecl *Named = Friend->getFriendDecl();
          Named && Named->getAsFunction())
        walk(*Named, WithInstances);
    } else if (isa<NamespaceDecl, LinkageSpecDecl, ExportDecl, RecordDecl>(
                   Seen)) {
      for (Decl *Inner : cast<DeclContext>(Seen).decls())
        walk(*Inner, WithInstances);
    }
  }

  /// Reading all of a precompiled header would take away much of its use, so it
  /// gets a list of the declarations that matter under these rules. C has no
  /// way to find that list without reading the rest.
  void writeIndex(ASTContext &Context) {
    if (!Context.getLangOpts().CPlusPlus)
      return;
    TranslationUnitDecl *Top = Context.getTranslationUnitDecl();
    auto *Index = UsingPackDecl::Create(
        Context, Top, LabelDecl::Create(Context, Top, {}, indexName()),
        Notable.getArrayRef());
    Index->setImplicit();
    Top->addDecl(Index);
  }

  bool readIndex(ASTContext &Context) {
    if (!Context.getLangOpts().CPlusPlus)
      return false;
    auto Indexes =
        llvm::to_vector(Context.getTranslationUnitDecl()->lookup(indexName()));
    for (NamedDecl *Index : Indexes)
      for (NamedDecl *Listed : cast<UsingPackDecl>(Index)->expansions())
        see(*Listed);
    return !Indexes.empty();
  }

  IdentifierInfo *indexName() const {
    return &Compiler.getASTContext().Idents.get("__deadbyte_index_" +
                                                std::to_string(Asked.Digest));
  }

  /// What comes from a precompiled header or a module never goes by.
  void walkImports() {
    ASTContext &Context = Compiler.getASTContext();
    while (!UsedImports.empty())
      see(*UsedImports.pop_back_val());
    ExternalASTSource *Imports = Context.getExternalSource();
    if (!Imports || Imports->getGeneration() == WalkedGeneration)
      return;
    bool IsFirst = !std::exchange(WalkedGeneration, Imports->getGeneration());
    if (IsFirst && readIndex(Context))
      return;
    for (Decl *Each : Context.getTranslationUnitDecl()->decls())
      if (Each->isFromASTFile())
        walk(*Each, /*WithInstances=*/true);
  }

  /// -MD lists whatever the preprocessor was asked about.
  void addDependencies() {
    PPCallbacks *Listeners = Compiler.getPreprocessor().getPPCallbacks();
    for (const std::string &Path : Asked.Inputs)
      if (auto File = Compiler.getFileManager().getOptionalFileRef(Path);
          Listeners && File && !File->isNamedPipe())
        Listeners->HasInclude({}, Path, false, File, SrcMgr::C_User);
  }

  CompilerInstance &Compiler;
  Request Asked;
  Matcher Finder;
  llvm::SetVector<NamedDecl *> Notable;
  SmallVector<Decl *> UsedImports;
  uint32_t WalkedGeneration = 0;
};

} // namespace

std::unique_ptr<ASTConsumer> createConsumer(CompilerInstance &Compiler,
                                            Request Asked) {
  return std::make_unique<Consumer>(Compiler, std::move(Asked));
}

} // namespace deadbyte
