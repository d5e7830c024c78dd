// deadbyte-shrink IN.bc -o OUT.o: compiles a runtime for Cortex-M, as llc would
// but to less flash. Only deadbyte's own build runs it.
#include "compat/LLVM.h"
#include "tools/shrink/Conventions.h"
#include "tools/shrink/Registers.h"
#include "tools/shrink/Rewrites.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace deadbyte;

static cl::opt<std::string> Input(cl::Positional, cl::Required);
static cl::opt<std::string> Output("o", cl::Required);

namespace {
/// Hands Work the machine code of all functions at once.
template <auto Work> struct WholeModulePass : ModulePass {
  explicit WholeModulePass(MachineModuleInfo &Code)
      : ModulePass(ID), Code(Code) {}
  bool runOnModule(Module &M) override {
    SmallVector<MachineFunction *> Functions;
    for (const Function &F : M)
      if (MachineFunction *MF = Code.getMachineFunction(F))
        Functions.push_back(MF);
    Work(Functions);
    return true;
  }

  static inline char ID = 0;
  MachineModuleInfo &Code;
};
} // namespace

static void checkAll(ArrayRef<MachineFunction *> Functions) {
  for (const MachineFunction *Each : Functions)
    checkKeptRegisters(*Each);
}

static Error compile(Module &M, raw_pwrite_stream &Object) {
  std::string Problem;
  const Target *Arm =
      TargetRegistry::lookupTarget(M.getTargetTriple(), Problem);
  if (!Arm)
    return createStringError(Problem);
  // Thumb-1's prologues cannot save r0 to r3.
  const bool IsThumb2 =
      Triple(M.getTargetTriple()).getSubArch() != Triple::ARMSubArch_v6m;
  TargetOptions Options;
  Options.FunctionSections = Options.DataSections = true;
  Options.UseInitArray = true;
  Options.EnableIPRA = !IsThumb2;
  const std::unique_ptr<TargetMachine> Owned(Arm->createTargetMachine(
      M.getTargetTriple(), "", "", Options, std::nullopt));
  auto &Machine = static_cast<DEADBYTE_CODE_GENERATOR &>(*Owned);

  rewriteForThumb(M);
  if (IsThumb2)
    giveOwnConventions(M);

  legacy::PassManager Passes;
  Passes.add(new TargetLibraryInfoWrapperPass(Machine.getTargetTriple()));
  TargetPassConfig *Config = Machine.createPassConfig(Passes);
  auto *Code = new MachineModuleInfoWrapperPass(&Machine);
  Passes.add(Config);
  Passes.add(Code);
  if (Config->addISelPasses())
    return createStringError("cannot select instructions");
  if (IsThumb2)
    Config->insertPass(
        &FixupStatepointCallerSavedID,
        new WholeModulePass<reallocateRegisters>(Code->getMMI()));
  Config->addMachinePasses();
  Config->setInitialized();
  Passes.add(new WholeModulePass<checkAll>(Code->getMMI()));
  if (Machine.addAsmPrinter(Passes, Object, nullptr,
                            CodeGenFileType::ObjectFile,
                            Code->getMMI().getContext()))
    return createStringError("cannot write an object file");
  Passes.run(M);
  return Error::success();
}

int main(int Argc, char **Argv) {
  LLVMInitializeARMTargetInfo();
  LLVMInitializeARMTarget();
  LLVMInitializeARMTargetMC();
  LLVMInitializeARMAsmParser();
  LLVMInitializeARMAsmPrinter();
  cl::ParseCommandLineOptions(Argc, Argv);
  const ExitOnError OrExit("deadbyte-shrink: ");

  LLVMContext Context;
  SMDiagnostic Problem;
  const std::unique_ptr<Module> M = parseIRFile(Input, Problem, Context);
  if (!M)
    OrExit(createFileError(Input, createStringError(Problem.getMessage())));
  SmallString<0> Bytes;
  raw_svector_ostream Object(Bytes);
  OrExit(compile(*M, Object));
  OrExit(writeToOutput(Output, [&](raw_ostream &File) {
    File << Bytes;
    return Error::success();
  }));
}
