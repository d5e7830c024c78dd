#include "plugin/frontend/Consumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/Frontend/CompilerInstance.h"

using namespace clang;

namespace deadbyte {

static bool generatesCode(const CompilerInstance &Compiler) {
  using namespace frontend;
  return llvm::is_contained(
      {EmitAssembly, EmitBC, EmitLLVM, EmitLLVMOnly, EmitCodeGenOnly, EmitObj},
      Compiler.getFrontendOpts().ProgramAction);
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

class Consumer : public ASTConsumer {
public:
  Consumer(CompilerInstance &Compiler, Request Asked)
      : Compiler(Compiler), Asked(std::move(Asked)) {}

  void HandleTranslationUnit(ASTContext &Context) override {
    if (generatesCode(Compiler))
      Compiler.getASTConsumer().HandleTopLevelDecl(
          DeclGroupRef(makeCarrier(Context, encode(Asked.Bound))));
  }

private:
  CompilerInstance &Compiler;
  Request Asked;
};

} // namespace

std::unique_ptr<ASTConsumer> createConsumer(CompilerInstance &Compiler,
                                            Request Asked) {
  return std::make_unique<Consumer>(Compiler, std::move(Asked));
}

} // namespace deadbyte
