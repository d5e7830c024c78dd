// The entry point for -fplugin: reads the arguments, sets up the compiler, and
// has the rules bound to the source before the IR is made.
#include "plugin/Plugin.h"
#include "plugin/frontend/Consumer.h"
#include "plugin/frontend/Diagnostics.h"
#include "plugin/hooks/Home.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace deadbyte {

static StringRef rivalSanitizer(const SanitizerSet &Enabled) {
  const std::pair<SanitizerMask, StringRef> Rivals[] = {
      {SanitizerKind::Address, "address"},
      {SanitizerKind::HWAddress, "hwaddress"},
      {SanitizerKind::Leak, "leak"},
      {SanitizerKind::Memory, "memory"},
      {SanitizerKind::Thread, "thread"}};
  for (const auto &[Kind, Name] : Rivals)
    if (Enabled.has(Kind))
      return Name;
  return "";
}

static void askForLineTables(CodeGenOptions &Options) {
  using namespace llvm::codegenoptions;
  if (Options.getDebugInfo() > LocTrackingOnly)
    return;
  Options.setDebugInfo(DebugLineTablesOnly);
  // Every assembler and linker reads version 4.
  if (!Options.DwarfVersion)
    Options.DwarfVersion = 4;
}

namespace {

class Action : public PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &Compiler,
                 const std::vector<std::string> &Arguments) override {
    StringRef Rival = rivalSanitizer(Compiler.getLangOpts().Sanitize);
    if (!Rival.empty()) {
      reportError(Compiler.getDiagnostics(), {},
                  "cannot be used with -fsanitize=" + Rival +
                      ", because both replace malloc; drop one of the two");
      return false;
    }
    llvm::Expected<Request> Read = readArguments(
        Arguments, presetFolder(), Compiler.getLangOpts().CPlusPlus);
    if (!Read) {
      reportError(Compiler.getDiagnostics(), {}, toString(Read.takeError()));
      return false;
    }
    Asked = std::move(*Read);
    return true;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler,
                                                 StringRef) override {
    askForLineTables(Compiler.getCodeGenOpts());
    Compiler.getCodeGenOpts().PassBuilderCallbacks.emplace_back(registerPasses);
    // With -fplugin alone, deadbyte.h would otherwise drop the annotations.
    Preprocessor &Macros = Compiler.getPreprocessor();
    Macros.setPredefines(
        "#ifndef __DEADBYTE__\n#define __DEADBYTE__ 1\n#endif\n" +
        Macros.getPredefines());
    // The switch of compiler-rt's header, which claims no sanitizer.
    if (Asked.Bound.ManualPoisoning)
      Macros.setPredefines("#define ASAN_DEFINE_REGION_MACROS\n" +
                           Macros.getPredefines());
    return createConsumer(Compiler, std::move(Asked));
  }

  Request Asked;
};

} // namespace

static FrontendPluginRegistry::Add<Action>
    Registered("deadbyte", "finds heap and reference-counting bugs");

} // namespace deadbyte
