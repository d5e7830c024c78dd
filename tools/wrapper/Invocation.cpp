#include "tools/wrapper/Invocation.h"

#include "compat/LLVM.h"

#include DEADBYTE_CLANG_OPTIONS_HEADER
#include "llvm/Option/ArgList.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/ARMTargetParser.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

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
  for (const opt::Arg *Each : Parsed.filtered(OPT_Wl_COMMA, OPT_Xlinker))
    if (Each->containsValue("-r") || Each->containsValue("--relocatable"))
      return true;
  return Parsed.hasArg(OPT_Action_Group, OPT_M, OPT_MM, OPT__analyze, OPT_r,
                       OPT_emit_static_lib);
}

/// Firmware builds say `--target=arm-none-eabi` and name the core apart.
static void applyArmOptions(const opt::ArgList &Parsed, Triple &Target) {
  auto Name = [&](ID Option) {
    return Parsed.getLastArgValue(Option).split('+').first;
  };
  ARM::ArchKind Arch = Parsed.hasArg(OPT_march_EQ)
                           ? ARM::parseArch(Name(OPT_march_EQ))
                           : ARM::parseCPUArch(Name(OPT_mcpu_EQ));
  if (Arch != ARM::ArchKind::INVALID)
    Target.setArchName(("thumb" + ARM::getSubArch(Arch)).str());
  if (Parsed.hasArg(OPT_mfloat_abi_EQ) && !Target.isOSLinux())
    Target.setEnvironment(Name(OPT_mfloat_abi_EQ) == "hard" ? Triple::EABIHF
                                                            : Triple::EABI);
}

static std::string effectiveTriple(const opt::ArgList &Parsed) {
  std::string Given =
      Parsed.getLastArgValue(OPT_target, sys::getProcessTriple()).str();
  const Triple Named(Triple::normalize(Given));
  Triple Target = Named;
  if (Target.isARM() || Target.isThumb())
    applyArmOptions(Parsed, Target);
  if (const opt::Arg *Width = Parsed.getLastArg(OPT_m32, OPT_mx32, OPT_m64)) {
    if (Width->getOption().matches(OPT_mx32))
      Target.setEnvironment(Triple::GNUX32);
    else if (Width->getOption().matches(OPT_m32))
      Target = Target.get32BitArchVariant();
  }
  return Target == Named ? Given : Target.str();
}

static bool namesPipe(StringRef Word) {
  return Word.consume_front("@") && sys::fs::exists(Word) &&
         !sys::fs::is_regular_file(Word);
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
  if (any_of(Words, namesPipe))
    Words = Expanded;
  Result.Words.assign(Words.begin(), Words.end());
  Result.Triple = effectiveTriple(Parsed);
  Result.Links = hasLinkerInput(Parsed) && !stopsBeforeLinking(Parsed);
  StringRef Linker = Parsed.getLastArgValue(
      OPT_ld_path_EQ, Parsed.getLastArgValue(OPT_fuse_ld_EQ));
  Result.NeedsRunPath =
      Result.Links && (Linker.ends_with("gold") || Linker.ends_with("mold")) &&
      !Parsed.hasArg(OPT_static, OPT_static_pie);
  return Result;
}

} // namespace deadbyte
