// deadbyte.plugin, the file that users name. It uses nothing of LLVM, so that
// any compiler can load it, and loads the real plugin only into the right one.
// In another, that would crash or fail on some mangled name.
#include "compat/LLVM.h"

#include DEADBYTE_PASS_PLUGIN_HEADER

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

static void *Plugin;

/// Returns 0 in GCC, and in LLVM before 16.
static unsigned hostMajorVersion() {
  auto *GetVersion = reinterpret_cast<void (*)(unsigned *, void *, void *)>(
      dlsym(RTLD_DEFAULT, "LLVMGetVersion"));
  unsigned Major = 0;
  if (GetVersion)
    GetVersion(&Major, nullptr, nullptr);
  return Major;
}

[[gnu::constructor]] static void loadPlugin() {
  if (hostMajorVersion() != LLVM_VERSION_MAJOR) {
    fprintf(stderr,
            "deadbyte: error: this plugin needs clang-%d, and another compiler "
            "loaded it; compile with clang-%d, deadbyte-cc or deadbyte-c++\n",
            LLVM_VERSION_MAJOR, LLVM_VERSION_MAJOR);
    _exit(1);
  }
  bool InClang = dlsym(RTLD_DEFAULT, "_ZN5clang19getClangFullVersionB5cxx11Ev");
  Plugin = dlopen(InClang ? "$ORIGIN/deadbyte-clang.so"
                          : "$ORIGIN/deadbyte-passes.so",
                  RTLD_LAZY);
  if (!Plugin) {
    fprintf(stderr,
            "deadbyte: error: %s; reinstall deadbyte, or copy its whole "
            "folder\n",
            dlerror());
    _exit(1);
  }
}

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return reinterpret_cast<decltype(&llvmGetPassPluginInfo)>(
      dlsym(Plugin, "llvmGetPassPluginInfo"))();
}
