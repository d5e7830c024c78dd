#include "tools/census/Launch.h"
#include "tools/census/Journal.h"
#include "tools/report/ElfFile.h"
#include "tools/report/Wording.h"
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

/// False if there is no such program.
bool LaunchReporter::describeFile(const std::string &Path,
                                  const ProcessStatus &Caller,
                                  json::Object &Fields) {
  const int Descriptor = open(Path.c_str(), O_PATH | O_CLOEXEC);
  if (Descriptor < 0)
    return false;
  const std::string Link = "/proc/self/fd/" + std::to_string(Descriptor);
  struct stat File{};
  const bool Runnable = fstat(Descriptor, &File) == 0 &&
                        S_ISREG(File.st_mode) && File.st_mode & 0111;
  if (Runnable) {
    const Executable &Facts = inspect(Link, File);
    Fields["program"] = validUtf8(readLink(Link));
    Fields["instrumented"] = Facts.Instrumented;
    if (Facts.Preloadable)
      Fields["preloadable"] = *Facts.Preloadable;
    if (Facts.Privileged && Caller.NoNewPrivileges)
      Fields["demoted"] = true;
  }
  close(Descriptor);
  return Runnable;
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

void LaunchReporter::report(int Thread, const std::string &Path,
                            StringRef Words) {
  json::Object Fields{{"program", "(unreadable)"}};
  // Most calls are steps of a search through PATH, so they are weeded out
  // first.
  if (!Path.empty() && access(Path.c_str(), F_OK) != 0)
    return;
  const std::optional<ProcessStatus> Caller = ProcessStatus::of(Thread);
  if (!Caller || (!Path.empty() && !describeFile(Path, *Caller, Fields)))
    return;
  for (auto &[Key, Value] : Caller->identity())
    Fields[Key] = std::move(Value);
  Fields["arguments"] = argumentsFrom(Words);
  const CensusToken Nearest = walkAncestors(*Caller, Fields);
  Launched[Caller->Pid] = Caller->OwnPid;

  // A nested census cannot watch for itself. It passes the record back up.
  Mailbox *Inner = Nearest.bits() == Token.bits() ? nullptr : Nearest.attach();
  postRecord(Inner && Inner->isOpen() ? *Inner : Own, "launch",
             std::move(Fields));
  if (Inner)
    munmap(Inner, sizeof(Mailbox));
}

} // namespace deadbyte
