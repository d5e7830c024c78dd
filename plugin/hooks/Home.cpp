#include "plugin/hooks/Home.h"
#include "plugin/support/Target.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

using namespace llvm;

namespace deadbyte {

std::string pluginPath() {
  static char InThisFile;
  Dl_info Self;
  dladdr(&InThisFile, &Self);
  SmallString<256> Path(Self.dli_fname);
  (void)sys::fs::make_absolute(Path);
  return std::string(Path);
}

static std::string pluginFolder() {
  return sys::path::parent_path(pluginPath()).str();
}

std::string presetFolder() {
  return pluginFolder() + "/../../share/deadbyte/presets";
}

void recordHome(Module &M) {
  constexpr StringLiteral Name = "__deadbyte_home";
  if (!isHosted(M))
    return;
  Constant *Path = ConstantDataArray::getString(M.getContext(), pluginFolder());
  auto *Home = new GlobalVariable(M, Path->getType(), /*isConstant=*/true,
                                  GlobalValue::WeakAnyLinkage, Path, Name);
  Home->setVisibility(GlobalValue::HiddenVisibility);
  Home->setComdat(M.getOrInsertComdat(Name));
}

} // namespace deadbyte
