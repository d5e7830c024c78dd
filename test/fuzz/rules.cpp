// Reads any bytes as a rules file, as an annotation and as bindings.
#include "plugin/rules/Annotation.h"
#include "plugin/rules/Bindings.h"
#include "plugin/rules/NamePattern.h"
#include "plugin/rules/Reader.h"

using namespace llvm;
using namespace deadbyte;

/// The front end relies on these in whatever the reader accepts.
static void checkAccepted(const Rules &Read) {
  for (const FunctionRule &Rule : Read.Functions) {
    if (Rule.Owner >= (sectionOf(Rule.Plays) == Section::Refs
                           ? Read.Schemes.size()
                           : Read.Heaps.size()))
      __builtin_trap();
    if (!Rule.Function.empty() &&
        errorToBool(NamePattern::parse(Rule.Function).takeError()))
      __builtin_trap();
  }
  for (const Scheme &Each : Read.Schemes)
    for (const auto &Path : Each.Watch)
      if (Path.Value.size() < 2 ||
          errorToBool(NamePattern::parse(Path.Value[0]).takeError()))
        __builtin_trap();
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  std::string Text(reinterpret_cast<const char *>(Data), Size);
  Rules FromFile;
  if (!errorToBool(readRules(Text, {Origin::File, "rules.yaml"}, FromFile)))
    checkAccepted(FromFile);
  Rules FromSource;
  if (!errorToBool(readAnnotation(Text, 0, FromSource).takeError()))
    checkAccepted(FromSource);
  decode(Text);
  return 0;
}
