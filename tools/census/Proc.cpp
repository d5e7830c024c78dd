#include "tools/census/Proc.h"
#include "abi/CensusToken.h"
#include "abi/ProcStat.h"
#include "tools/report/Wording.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include <climits>
#include <map>

using namespace llvm;

namespace deadbyte {

std::string procPath(int Pid, const Twine &Entry) {
  return ("/proc/" + Twine(Pid) + "/" + Entry).str();
}

std::string readLink(const std::string &Path) {
  char Target[PATH_MAX];
  const ssize_t Size = readlink(Path.c_str(), Target, sizeof(Target));
  return Size > 0 ? std::string(Target, Size) : "";
}

static std::string readEntry(int Pid, StringRef Entry) {
  const auto Contents = MemoryBuffer::getFileAsStream(procPath(Pid, Entry));
  return Contents ? (*Contents)->getBuffer().str() : "";
}

std::optional<ProcessStatus> ProcessStatus::of(int Thread) {
  const std::string Text = readEntry(Thread, "status");
  if (Text.empty())
    return std::nullopt;
  ProcessStatus Read;
  for (const StringRef Line : split(Text, '\n')) {
    const auto [Key, Value] = Line.split(":\t");
    if (Key == "Name")
      Read.Name = validUtf8(Value);
    else if (Key == "State")
      Read.IsZombie = Value.starts_with("Z");
    else if (Key == "Threads")
      Read.IsZombie &= Value == "1";
    else if (Key == "Tgid" && to_integer(Value, Read.Pid))
      Read.OwnPid = Read.Pid;
    else if (Key == "PPid")
      to_integer(Value, Read.Parent);
    else if (Key == "NStgid")
      to_integer(Value.substr(Value.rfind('\t') + 1), Read.OwnPid);
    else if (Key == "NoNewPrivs")
      Read.NoNewPrivileges = Value == "1";
  }
  return Read;
}

static uint64_t statField(int Pid, unsigned Wanted) {
  // An emulator makes up the process's own stat file, but not its tasks'.
  const std::string Text = readEntry(Pid, "task/" + itostr(Pid) + "/stat");
  // The second field is a name in parentheses, which may hold anything.
  StringRef Rest = StringRef(Text).rsplit(')').second;
  for (unsigned Field = StatNameField; Field < Wanted; ++Field)
    Rest = Rest.split(' ').second;
  uint64_t Value = 0;
  to_integer(Rest.split(' ').first, Value);
  return Value;
}

bool hasCalledExec(int Thread) {
  constexpr uint64_t ForkedOnly = 0x40;
  return !(statField(Thread, StatFlagsField) & ForkedOnly);
}

json::Object ProcessStatus::identity() const {
  struct stat Namespace{};
  stat(procPath(Pid, "ns/pid").c_str(), &Namespace);
  return json::Object{{"pid", OwnPid},
                      {"namespace", Namespace.st_ino},
                      {"birth", statField(Pid, StatBirthField)}};
}

json::Object ProcessStatus::description() const {
  json::Object Fields = identity();
  const std::string Program = readLink(procPath(Pid, "exe"));
  Fields["program"] = Program.empty() ? Name : validUtf8(Program);
  Fields["arguments"] = argumentsFrom(readEntry(Pid, "cmdline"));
  return Fields;
}

std::vector<ProcessStatus> listDescendants() {
  std::map<int, std::vector<ProcessStatus>> ByParent;
  std::error_code Failed;
  for (sys::fs::directory_iterator It("/proc", Failed), End;
       It != End && !Failed; It.increment(Failed))
    if (int Pid = 0; to_integer(sys::path::filename(It->path()), Pid))
      if (std::optional<ProcessStatus> Status = ProcessStatus::of(Pid))
        ByParent[Status->Parent].push_back(*Status);
  std::vector<ProcessStatus> Found = std::exchange(ByParent[getpid()], {});
  for (size_t I = 0; I < Found.size(); ++I)
    append_range(Found, std::exchange(ByParent[Found[I].Pid], {}));
  return Found;
}

bool isProcUsable() { return readLink("/proc/self") == itostr(getpid()); }

json::Array argumentsFrom(StringRef Words) {
  json::Array Arguments;
  for (Words = Words.take_front(MaxCommandBytes); !Words.empty();
       Words = Words.split('\0').second)
    Arguments.push_back(validUtf8(Words.split('\0').first));
  return Arguments;
}

json::Array argumentsOf(ArrayRef<std::string> Command) {
  return argumentsFrom(join(Command, StringRef("", 1)) + '\0');
}

} // namespace deadbyte
