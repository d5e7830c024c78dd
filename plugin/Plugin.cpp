// The entry point for -fpass-plugin and opt. ClangAction.cpp has -fplugin's.
#include "plugin/Plugin.h"
#include "compat/LLVM.h"
#include "plugin/Instrument.h"
#include "plugin/support/Shrink.h"
#include "llvm/Passes/PassBuilder.h"

#include DEADBYTE_PASS_PLUGIN_HEADER

using namespace llvm;

namespace deadbyte {
namespace {

struct EarlyPass : PassInfoMixin<EarlyPass> {
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    return instrumentEarly(M) ? PreservedAnalyses::none()
                              : PreservedAnalyses::all();
  }
};

struct MiddlePass : PassInfoMixin<MiddlePass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    return prepareForVectorising(F, Analyses);
  }
};

struct LatePass : PassInfoMixin<LatePass> {
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    return instrumentLate(M, Analyses) ? PreservedAnalyses::none()
                                       : PreservedAnalyses::all();
  }
};

struct ShrinkPass : PassInfoMixin<ShrinkPass> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    shrinkForThumb(M);
    return PreservedAnalyses::none();
  }
};

} // namespace

void registerPasses(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, auto...) { Passes.addPass(EarlyPass()); });
  Builder.registerVectorizerStartEPCallback(
      [](FunctionPassManager &Passes, auto...) {
        Passes.addPass(MiddlePass());
      });
  Builder.registerOptimizerLastEPCallback(
      [](ModulePassManager &Passes, auto...) { Passes.addPass(LatePass()); });
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes,
         ArrayRef<PassBuilder::PipelineElement>) {
        bool Early = Name == "deadbyte" || Name == "deadbyte-early";
        bool Late = Name == "deadbyte" || Name == "deadbyte-late";
        if (Early)
          Passes.addPass(EarlyPass());
        if (Late)
          Passes.addPass(LatePass());
        bool Shrink = Name == "deadbyte-shrink";
        if (Shrink)
          Passes.addPass(ShrinkPass());
        return Early || Late || Shrink;
      });
}

} // namespace deadbyte

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "deadbyte", LLVM_VERSION_STRING,
          deadbyte::registerPasses};
}
