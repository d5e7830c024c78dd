#include "plugin/rules/Arguments.h"
#include "common/CheckNames.h"
#include "common/ReadFile.h"
#include "common/Spelling.h"
#include "common/StrictYaml.h"
#include "plugin/rules/Reader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SpecialCaseList.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace deadbyte {

constexpr StringLiteral DefaultCxxPreset = "shared_ptr";

static Error unknown(StringRef What, StringRef Given,
                     ArrayRef<StringRef> Choices) {
  return createStringError("unknown " + What + " '" + Given + "'" +
                           didYouMean(Given, Choices));
}

static Error readChecks(StringRef List, uint32_t &Checks) {
  SmallVector<StringRef> Given;
  List.split(Given, ',');
  Checks = 0;
  for (StringRef Name : Given) {
    if (!is_contained(CheckNames, Name))
      return unknown("check", Name, CheckNames);
    Checks |= 1U << (find(CheckNames, Name) - CheckNames);
  }
  return Error::success();
}

static Error unknownPreset(StringRef Name, StringRef Folder) {
  std::vector<std::string> Presets;
  std::error_code Failure;
  for (sys::fs::directory_iterator File(Folder, Failure), End;
       File != End && !Failure; File.increment(Failure))
    Presets.push_back(sys::path::stem(File->path()).str());
  sort(Presets);
  return createStringError(
      "'" + Name + "' is neither a file nor a preset; the presets are " +
      join(Presets, ", "));
}

/// One file has one name, from whichever folder the compiler runs in.
static std::string canonical(const Twine &Path) {
  SmallString<128> Real;
  return sys::fs::real_path(Path, Real) ? Path.str() : Real.str().str();
}

static Error addRules(StringRef Name, StringRef PresetFolder, Request &Asked) {
  std::string Preset = (PresetFolder + "/" + Name + ".yaml").str();
  bool IsBareWord = Name.find_first_of("./") == StringRef::npos;
  bool IsPreset = IsBareWord && sys::fs::exists(Preset);
  if (IsBareWord && !IsPreset && !sys::fs::is_regular_file(Name))
    return unknownPreset(Name, PresetFolder);
  std::string Path = canonical(IsPreset ? Preset : Name);
  if (is_contained(Asked.Inputs, Path))
    return Error::success();
  Expected<std::string> Text = readFile(Path, MaxYamlBytes);
  if (!Text)
    return Text.takeError();
  Asked.Inputs.push_back(Path);
  Asked.Digest += xxh3_64bits(*Text);
  Asked.Bound.RuleSources.push_back(Name.str());
  return readRules(*Text, {IsPreset ? Origin::Preset : Origin::File, Path},
                   Asked.Written);
}

static Error addIgnoreList(StringRef Path, Request &Asked) {
  Expected<std::string> Whole = readFile(Path, MaxYamlBytes);
  if (!Whole)
    return Whole.takeError();
  const StringRef Text = withoutByteOrderMark(*Whole);
  std::string Problem;
  if (!SpecialCaseList::create(MemoryBuffer::getMemBuffer(Text).get(), Problem))
    return createStringError(Path + ": " + Problem);
  Asked.Inputs.push_back(canonical(Path));
  Asked.Bound.IgnoreLists.push_back(Text.str());
  return Error::success();
}

Expected<Request> readArguments(ArrayRef<std::string> Arguments,
                                StringRef PresetFolder, bool IsCxx) {
  static constexpr StringRef Known[] = {"checks=", "rules=", "ignorelist=",
                                        "manual-poisoning", "no-default-rules"};
  Request Asked;
  if (IsCxx && !is_contained(Arguments, "no-default-rules"))
    if (Error Problem = addRules(DefaultCxxPreset, PresetFolder, Asked))
      return Problem;

  auto Read = [&](StringRef Argument) -> Error {
    if (is_contained(Known, Argument) && Argument.ends_with("="))
      return createStringError("the plugin argument '" + Argument +
                               "' needs a value");
    if (Argument.consume_front("checks="))
      return readChecks(Argument, Asked.Bound.Checks);
    if (Argument.consume_front("rules="))
      return addRules(Argument, PresetFolder, Asked);
    if (Argument.consume_front("ignorelist="))
      return addIgnoreList(Argument, Asked);
    Asked.Bound.ManualPoisoning |= Argument == "manual-poisoning";
    return is_contained(Known, Argument)
               ? Error::success()
               : unknown("plugin argument", Argument.split('=').first, Known);
  };
  for (StringRef Argument : Arguments)
    if (Error Problem = Read(Argument))
      return Problem;
  return Asked;
}

} // namespace deadbyte
