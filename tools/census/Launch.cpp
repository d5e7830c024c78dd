#include "tools/census/Launch.h"
#include "tools/census/Journal.h"
#include "tools/report/ElfFile.h"
#include "tools/report/Wording.h"
#include "llvm/Support/Program.h"
#include <sys/xattr.h>

using namespace llvm;

namespace deadbyte {

static std::unique_ptr<ElfFile> openElf(StringRef Path) {
  return expectedToStdOptional(ElfFile::open(Path)).value_or(nullptr);
}

const LaunchReporter::Executable &
LaunchReporter::inspect(const std::string &Path, const struct stat &File) {
  const auto [Entry, IsNew] = Inspected.try_emplace(
      {File.st_dev, File.st_ino, File.st_ctim.tv_sec, File.st_ctim.tv_nsec});
  Executable &Facts = Entry->second;
  const std::unique_ptr<ElfFile> Elf = IsNew ? openElf(Path) : nullptr;
  if (!Elf)
    return Facts;
  static const std::unique_ptr<ElfFile> Self = openElf("/proc/self/exe");
  Facts.Instrumented = Elf->isInstrumented();
  Facts.Privileged =
      (File.st_mode & S_ISUID && File.st_uid != geteuid()) ||
      (File.st_mode & S_ISGID && File.st_gid != getegid()) ||
      getxattr(Path.c_str(), "security.capability", nullptr, 0) > 0;
  Facts.Preloadable =
      !Facts.Privileged && Self && Elf->loader() == Self->loader();
  return Facts;
}

void LaunchReporter::describeFile(const std::string &Path,
                                  const ProcessStatus &Caller,
                                  json::Object &Fields) {
  struct stat File{};
  if (stat(Path.c_str(), &File) != 0)
    return;
  const Executable &Facts = inspect(Path, File);
  Fields["instrumented"] = Facts.Instrumented;
  if (Facts.Preloadable)
    Fields["preloadable"] = *Facts.Preloadable;
  if (Facts.Privileged && Caller.NoNewPrivileges)
    Fields["demoted"] = true;
}

/// Lists the ancestors up to one that has launched a program, and returns the
/// token of the census that the caller is in.
CensusToken LaunchReporter::walkAncestors(const ProcessStatus &Caller,
                                          json::Object &Fields) {
  constexpr size_t MaxAncestors = 16;
  const CensusToken Carried = CensusToken::of(Caller.Pid);
  CensusToken Nearest = Carried;
  json::Array Ancestors;
  for (int Pid = Caller.Parent;
       Pid != getpid() && Ancestors.size() < MaxAncestors;) {
    if (!Nearest.isValid())
      Nearest = CensusToken::of(Pid);
    const auto Known = Launched.find(Pid);
    if (Known != Launched.end() && Nearest.isValid()) {
      Ancestors.push_back(Known->second);
      break;
    }
    const std::optional<ProcessStatus> Status = ProcessStatus::of(Pid);
    if (!Status)
      break;
    Ancestors.push_back(Status->OwnPid);
    Pid = Status->Parent;
  }
  Fields["ancestors"] = std::move(Ancestors);
  if (!Nearest.isValid())
    Nearest = Token;
  if (!Carried.isValid())
    Nearest.giveTo(Caller.Pid);
  return Nearest;
}

void LaunchReporter::send(const ProcessStatus &Caller, json::Object Fields) {
  const CensusToken Nearest = walkAncestors(Caller, Fields);
  Launched[Caller.Pid] = Caller.OwnPid;

  // A nested census cannot watch for itself. It passes the record back up.
  Mailbox *Inner = Nearest.bits() == Token.bits() ? nullptr : Nearest.attach();
  postRecord(Inner && Inner->isOpen() ? *Inner : Own, "launch",
             std::move(Fields));
  if (Inner)
    munmap(Inner, sizeof(Mailbox));
}

void LaunchReporter::reportRunning(int Thread, bool Exiting) {
  const std::optional<ProcessStatus> Caller = ProcessStatus::of(Thread);
  if (!Caller || !hasCalledExec(Thread))
    return;
  json::Object Fields = Caller->description();
  describeFile(procPath(Thread, "exe"), *Caller, Fields);
  if (Exiting)
    Fields["exiting"] = true;
  send(*Caller, std::move(Fields));
}

void LaunchReporter::reportOwn(ArrayRef<std::string> Command) {
  const std::optional<ProcessStatus> Caller = ProcessStatus::of(getpid());
  const ErrorOr<std::string> Found = sys::findProgramByName(Command.front());
  SmallString<128> Path;
  if (!Caller || !Found || sys::fs::real_path(*Found, Path))
    return;
  json::Object Fields = Caller->identity();
  Fields["program"] = validUtf8(Path);
  Fields["arguments"] = argumentsOf(Command);
  describeFile(Path.c_str(), *Caller, Fields);
  send(*Caller, std::move(Fields));
}

} // namespace deadbyte
