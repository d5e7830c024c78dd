#include "plugin/hooks/Registration.h"
#include "plugin/hooks/Home.h"
#include "plugin/support/Target.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace deadbyte {

/// Ahead of the program's own constructors, which may already find a bug.
constexpr int RegistrationPriority = 1;

/// Most objects of a program say the same, so each ModuleInfo is named after
/// its contents, and the linker keeps one copy and one constructor.
static void registerText(Module &M, uint32_t Checks, StringRef Text) {
  LLVMContext &Context = M.getContext();
  IRBuilder<> Builder(Context);
  std::string Name =
      "__deadbyte_module." + utohexstr(xxh3_64bits(Text) + Checks);
  Function *Constructor = Function::createWithDefaultAttr(
      FunctionType::get(Builder.getVoidTy(), false),
      GlobalValue::LinkOnceODRLinkage, 0, Name, &M);
  Constructor->setVisibility(GlobalValue::HiddenVisibility);
  Constructor->setComdat(M.getOrInsertComdat(Name));
  Constructor->setDoesNotThrow();
  Constructor->addFnAttr(Attribute::NoProfile);

  Constant *Contents = ConstantStruct::getAnon(
      {ConstantDataArray::getString(Context, ModuleInfoMagic, false),
       Builder.getInt32(Checks), ConstantDataArray::getString(Context, Text)});
  auto *Info = new GlobalVariable(M, Contents->getType(), /*isConstant=*/true,
                                  GlobalValue::PrivateLinkage, Contents,
                                  "deadbyte.module");
  Info->setSection(ModuleInfoSection);
  Info->setAlignment(Align(alignof(ModuleInfo)));
  Info->setComdat(Constructor->getComdat());

  Builder.SetInsertPoint(BasicBlock::Create(Context, "", Constructor));
  Builder.CreateCall(M.getOrInsertFunction(DEADBYTE_REGISTER_SYMBOL,
                                           Builder.getVoidTy(),
                                           Builder.getPtrTy()),
                     Info);
  Builder.CreateRetVoid();
  appendToGlobalCtors(M, Constructor, RegistrationPriority, Constructor);
}

void registerModule(Module &M, const Bindings &Bound, uint32_t Checks) {
  recordHome(M);
  const bool IsHosted = isHosted(M);
  std::string Shared;
  std::string Own;
  for (const std::string &Source : Bound.RuleSources)
    Shared += "rules\t" +
              (IsHosted ? Source : sys::path::filename(Source).str()) + '\n';
  // The rest is for a census, which firmware is never under.
  if (!IsHosted) {
    registerText(M, Checks, Shared);
    return;
  }
  for (const UserRule &Rule : Bound.UserRules) {
    std::string Fields = '\t' + Rule.Place + '\t' + Rule.Name + '\n';
    Shared += "rule" + Fields;
    if (Rule.Matched)
      Own += "matched" + Fields;
    else if (Rule.IsMacro)
      Own += "macro" + Fields;
  }
  registerText(M, Checks, Shared);
  if (!Own.empty())
    registerText(M, Checks, Own);
}

} // namespace deadbyte
