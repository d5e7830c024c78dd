#include "tools/report/Names.h"

#include "common/Text.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Path.h"
#include <cstdlib>

using namespace llvm;

namespace deadbyte {

static std::string qualifiedName(StringRef Symbol) {
  // ".cold", ".llvm.123" and the like mark copies that the optimiser made.
  std::string Plain = Symbol.substr(0, Symbol.find('.', 1)).str();
  if (std::string Name = qualifiedNameOf(Plain); !Name.empty())
    return Name;
  return Symbol.starts_with("_Z") ? demangle(Plain) : Plain;
}

std::string shortFunctionName(StringRef Symbol) {
  std::string Qualified = qualifiedName(Symbol);
  std::string Short;
  unsigned Depth = 0;
  for (StringRef Rest = Qualified; !Rest.empty();) {
    if (Rest.consume_front("(anonymous namespace)::"))
      continue;
    if (Rest.consume_front("[abi:")) {
      Rest = Rest.split(']').second;
      continue;
    }
    // The angle brackets of an operator enclose nothing.
    size_t Length = 1;
    for (StringRef Operator : {"operator<=>", "operator<<", "operator>>",
                               "operator->", "operator<", "operator>"})
      if (Rest.starts_with(Operator))
        Length = std::max(Length, Operator.size());
    // In "operator<<int>", the second one opens the template's arguments.
    if (Rest.starts_with("operator<<") && Rest.size() > Length &&
        (isAlpha(Rest[Length]) || Rest[Length] == '_'))
      --Length;
    if (Rest.front() == '<')
      ++Depth;
    else if (Rest.front() == '>' && Depth > 0)
      --Depth;
    else if (Depth == 0)
      Short += Rest.take_front(Length);
    Rest = Rest.drop_front(Length);
  }
  return Short;
}

static bool startsWithAny(StringRef Text, ArrayRef<StringRef> Prefixes) {
  return any_of(Prefixes,
                [&](StringRef Each) { return Text.starts_with(Each); });
}

/// Also covers the trees of cross compilers, such as /usr/aarch64-linux-gnu.
static bool isInSystemTree(StringRef Path) {
  if (!Path.consume_front("/usr/"))
    return false;
  StringRef Top = Path.split('/').first;
  return Top.starts_with("lib") || Top.contains("-linux-") ||
         Top.contains("-none-");
}

bool isSystemSource(StringRef Path) {
  return isInSystemTree(Path) ||
         startsWithAny(Path, {"/usr/include/", "/usr/local/include/"}) ||
         Path.contains("/include/c++/") || Path.contains("/lib/clang/") ||
         Path.contains("/newlib/libc/");
}

bool isSystemModule(StringRef Path) {
  return isInSystemTree(Path) ||
         startsWithAny(Path, {"/lib/", "/lib64/", "/bin/", "/sbin/",
                              "/usr/bin/", "/usr/sbin/"});
}

bool isRuntimeModule(StringRef Path) {
  return startsWithAny(sys::path::filename(Path),
                       {"libc.so", "libpthread.so", "ld-linux", "linux-vdso",
                        "libstdc++.so", "libc++.so", "libc++abi.so",
                        "libgcc_s.so", "libdeadbyte.so"});
}

bool isOwnFunction(StringRef Name, StringRef Symbol, StringRef ModulePath) {
  const bool IsFileLocal = startsWithAny(Symbol, {"_ZL", "_ZN12_GLOBAL__N"});
  return startsWithAny(Name, {"deadbyte::", "__deadbyte"}) ||
         (IsFileLocal && sys::path::filename(ModulePath) == "libdeadbyte.so");
}

} // namespace deadbyte
