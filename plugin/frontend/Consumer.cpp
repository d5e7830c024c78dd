#include "plugin/frontend/Consumer.h"
#include "plugin/frontend/Binder.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTMutationListener.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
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
    Finder.see(*Inline);
  }
  void HandleTagDeclDefinition(TagDecl *Tag) override { Finder.see(*Tag); }

  /// Nothing else shows local declarations, or instances that are only called.
  ASTMutationListener *GetASTMutationListener() override { return this; }
  void DeclarationMarkedUsed(const Decl *Used) override {
    if (!Used->isFromASTFile())
      Finder.see(const_cast<Decl &>(*Used));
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
  }

private:
  void walk(Decl &Seen, bool WithInstances) {
    Finder.see(Seen);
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

  /// What comes from a precompiled header or a module never goes by.
  void walkImports() {
    ASTContext &Context = Compiler.getASTContext();
    ExternalASTSource *Imports = Context.getExternalSource();
    if (!Imports || Imports->getGeneration() == WalkedGeneration)
      return;
    WalkedGeneration = Imports->getGeneration();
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
  uint32_t WalkedGeneration = 0;
};

} // namespace

std::unique_ptr<ASTConsumer> createConsumer(CompilerInstance &Compiler,
                                            Request Asked) {
  return std::make_unique<Consumer>(Compiler, std::move(Asked));
}

} // namespace deadbyte
