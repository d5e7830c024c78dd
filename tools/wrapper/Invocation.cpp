#include "tools/wrapper/Invocation.h"

#include "compat/LLVM.h"

#include DEADBYTE_CLANG_OPTIONS_HEADER
#include "llvm/Option/ArgList.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace clang::options;

namespace deadbyte {

/// Language is the value of the last -x, or "none".
static bool isHeader(StringRef File, StringRef Language) {
  if (Language != "none")
    return Language.ends_with("-header");
  return is_contained({".h", ".H", ".hh", ".hpp", ".hxx"},
                      sys::path::extension(File));
}

/// Whether anything would reach the linker. Headers are only precompiled.
static bool hasLinkerInput(const opt::ArgList &Parsed) {
  StringRef Language = "none";
  for (const opt::Arg *Each : Parsed) {
    const opt::Option &Which = Each->getOption();
    if (Which.matches(OPT_x))
      Language = Each->getValue();
    if (Which.hasFlag(LinkerInput))
      return true;
    if (Which.matches(OPT_INPUT) || Which.matches(OPT__DASH_DASH))
      for (StringRef File : Each->getValues())
        if (!isHeader(File, Language))
          return true;
  }
  return false;
}

static bool stopsBeforeLinking(const opt::ArgList &Parsed) {
  return Parsed.hasArg(OPT_Action_Group, OPT_M, OPT_MM, OPT__analyze, OPT_r,
                       OPT_emit_static_lib);
}

Invocation readInvocation(ArrayRef<const char *> Words) {
  BumpPtrAllocator Storage;
  SmallVector<const char *> Expanded(Words);
  // Clang reads the same files next, and reports what is wrong with them.
  consumeError(cl::ExpansionContext(Storage, cl::TokenizeGNUCommandLine)
                   .expandResponseFiles(Expanded));
  unsigned MissingAt = 0;
  unsigned MissingCount = 0;
  opt::InputArgList Parsed = clang::getDriverOptTable().ParseArgs(
      Expanded, MissingAt, MissingCount, opt::Visibility(ClangOption));

  Invocation Result;
  Result.Triple = Parsed.getLastArgValue(OPT_target);
  Result.Links = hasLinkerInput(Parsed) && !stopsBeforeLinking(Parsed);
  Result.NeedsRunPath =
      Result.Links && Parsed.getLastArgValue(OPT_fuse_ld_EQ).ends_with("gold");
  return Result;
}

} // namespace deadbyte
