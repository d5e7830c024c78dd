#include "tools/report/Wording.h"

#include "tools/report/Writers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace deadbyte {

std::string printable(StringRef Text, bool KeepLines) {
  std::string Valid = validUtf8(Text);
  std::string Result;
  Result.reserve(Valid.size());
  for (StringRef Rest = Valid; !Rest.empty(); Rest = Rest.drop_front()) {
    auto Byte = static_cast<unsigned char>(Rest.front());
    // The second block of control characters, and two that XML forbids.
    if ((Byte == 0xC2 && static_cast<unsigned char>(Rest[1]) < 0xA0) ||
        Rest.starts_with("\uFFFE") || Rest.starts_with("\uFFFF")) {
      Rest = Rest.drop_front(Byte == 0xC2 ? 1 : 2);
      Result += '?';
    } else if ((Byte < ' ' || Byte == 0x7F) && !(KeepLines && Byte == '\n')) {
      Result += isSpace(Rest.front()) ? ' ' : '?';
    } else {
      Result += Rest.front();
    }
  }
  return Result;
}

std::string escaped(StringRef Text) {
  std::string Result;
  raw_string_ostream OS(Result);
  printHTMLEscaped(printable(Text, /*KeepLines=*/true), OS);
  return Result;
}

std::string abridged(StringRef Text, size_t Most) {
  return validUtf8(Text.take_front(Most)) + (Text.size() > Most ? "..." : "");
}

std::string counted(uint64_t Count, StringRef Noun) {
  StringRef Plural = Noun.ends_with("s") ? "es" : "s";
  return (Twine(Count) + " " + Noun + (Count == 1 ? "" : Plural)).str();
}

std::string threadName(uint64_t Thread) {
  return "thread " + (Thread == 0 ? "main" : utostr(Thread));
}

std::optional<StringRef> belowCurrentDirectory(StringRef Path) {
  static const SmallString<128> Current = [] {
    SmallString<128> Result;
    if (sys::fs::current_path(Result))
      Result.clear();
    return Result;
  }();
  if (!Current.empty() && Path.consume_front(Current) &&
      Path.consume_front("/"))
    return Path;
  return std::nullopt;
}

StringRef kindName(const Finding &Found) {
  return Found.isNote() ? "note" : StringRef(Found.Kind);
}

std::string title(const Finding &Found) {
  const Frame *Blamed = blamedFrame(Found.primaryStack());
  return kindName(Found).str() + (Blamed ? " in " + Blamed->str() : "");
}

std::string describe(const RefStory::Suspect &Suspect) {
  return Suspect.Reason + (Suspect.At ? ", at " + Suspect.At->place() : "");
}

std::string plainText(const Run::Group &Group) {
  std::string Text;
  raw_string_ostream OS(Text);
  writeText(OS, Group, /*Color=*/false);
  return Text;
}

SmallVector<StackRole, 2> blockRoles(const Finding &Found) {
  SmallVector<StackRole, 2> Roles;
  if (!Found.Block)
    return Roles;
  if (!Found.Block->Live)
    Roles.push_back({"freed by", &Found.Block->Freed});
  Roles.push_back({"allocated by", &Found.Block->Allocated});
  return Roles;
}

} // namespace deadbyte
