#include "tools/census/Pattern.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace deadbyte {

Expected<Glob> Glob::create(std::string Text) {
  Glob Made;
  Made.Text = std::make_shared<const std::string>(std::move(Text));
  if (Error Failure = GlobPattern::create(*Made.Text).moveInto(Made.Compiled))
    return Failure;
  return Made;
}

Expected<ProgramPattern> ProgramPattern::create(StringRef Text) {
  ProgramPattern Made;
  Made.Text = Text;
  SmallString<128> Real;
  if (Text.starts_with("/") && !sys::fs::real_path(Text, Real))
    Made.Resolved = Real.str();
  Text.consume_front("./");
  const StringRef Folders = Text.find_first_of("/*") == 0 ? "" : "*/";
  if (Error Failure =
          Glob::create((Folders + Text).str()).moveInto(Made.Compiled))
    return Failure;
  return Made;
}

bool ProgramPattern::matches(StringRef Path) const {
  return Compiled.matches(Path) || (!Resolved.empty() && Path == Resolved);
}

bool ProgramPattern::matchesEverything() const {
  // A pattern that names nothing fits one of these made-up paths.
  std::string Path;
  for (int Depth = 0; Depth < 12; ++Depth)
    if (Compiled.matches(Path += "/qzxjvkwq"))
      return true;
  return false;
}

Expected<FramePattern> FramePattern::create(StringRef Text) {
  FramePattern Made;
  Made.Text = Text;
  // Names such as operator[] are no valid globs, and match as they stand.
  const bool Literal = Text.contains("[]");
  if (Error Failure = Glob::create(Literal ? escapeGlob(Text) : Made.Text)
                          .moveInto(Made.Compiled))
    return Failure;
  return Made;
}

/// Tries a path whole and after each of its slashes.
static bool matchesTail(const Glob &Pattern, StringRef Path) {
  for (; !Path.empty(); Path = Path.split('/').second)
    if (Pattern.matches(Path))
      return true;
  return false;
}

bool FramePattern::matches(const Frame &Subject) const {
  if (!Subject.Function.empty() &&
      (Compiled.matches(Subject.Function) || Subject.Signature == Text))
    return true;
  if (matchesTail(Compiled, Subject.ModulePath))
    return true;
  return !Subject.File.empty() &&
         (matchesTail(Compiled, Subject.File) ||
          matchesTail(Compiled,
                      Subject.File + ":" + std::to_string(Subject.Line)));
}

bool FramePattern::matchesEverything() const {
  for (StringRef Common : {"main",
                           "_start",
                           "__libc_start_main",
                           "__libc_start_call_main",
                           "start_thread",
                           "malloc",
                           "calloc",
                           "realloc",
                           "free",
                           "operator new",
                           "operator new[]",
                           "operator delete",
                           "operator delete[]",
                           "libc.so.6",
                           "libdeadbyte.so",
                           "/qzxjvkwq/qzxjvkwq",
                           "qzxjvkwq.c",
                           "qzxjvkwq.cc",
                           "qzxjvkwq.cpp",
                           "qzxjvkwq.c:987654321",
                           "qzxjvkwq.cpp:987654321"})
    if (Compiled.matches(Common))
      return true;
  return false;
}

std::string escapeGlob(StringRef Literal) {
  std::string Escaped;
  for (const char Character : Literal) {
    if (StringRef("*?[\\").contains(Character))
      Escaped += '\\';
    Escaped += Character;
  }
  return Escaped;
}

} // namespace deadbyte
