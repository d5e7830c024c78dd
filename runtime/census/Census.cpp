#include "runtime/census/Census.h"
#include "abi/CensusToken.h"
#include "abi/Preload.h"
#include "runtime/base/Options.h"
#include "runtime/census/Channel.h"
#include "runtime/census/Counters.h"
#include "runtime/platform/Proc.h"
#include "runtime/stack/Modules.h"

namespace deadbyte::census {

static uint64_t Findings;
static uint64_t InheritedAllocations;
static bool Finished;

/// With the pid, these tell the process from all others, in any namespace.
static void addIdentity(Message &Record) {
  Record.field("pid") << processId();
  Record.field("ancestors") << '[' << systemCall(SYS_getppid) << ']';
  struct stat Namespace{};
  systemCall(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &Namespace, 0);
  Record.field("namespace") << Namespace.st_ino;
  // An emulator makes up the process's own stat file, but not its tasks'.
  Record.field("birth")
      << readStat(TaskFile(processId(), "stat").terminated()).Birth;
}

static void noteWeakenedOptions() {
#define DEADBYTE_OPTION_WAIVER(Name, Condition, Meaning)                       \
  if (Condition)                                                               \
    noteSwitchedOff(Name, Meaning);
#include "abi/Waivers.def"
}

void join(char *const *Arguments, char *const *Environment) {
  if (!connect(Environment))
    return;
  takeProcessNumber();
  {
    Message Record("start");
    addIdentity(Record);
    Record.addCommand(programPath(), Arguments);
    if (!findVariable(Environment, PreloadVariable).empty())
      Record.field("preloaded") << "true";
  }
  noteWeakenedOptions();
}

void afterFork(uint64_t AllocationsSoFar) {
  if (!isConnected())
    return;
  const uint64_t Parent = processNumber();
  takeProcessNumber();
  Findings = 0;
  InheritedAllocations = AllocationsSoFar;
  Finished = false;
  forgetCounters();
  Message Record("fork");
  addIdentity(Record);
  Record.field("parent") << Parent;
}

bool active() { return isConnected(); }

bool sendFinding(Text Line) {
  if (isNumberedProcess())
    fetchAdd(Findings, 1);
  return sendAndWait(Line);
}

bool sendNote(Text Line) { return sendAndWait(Line); }

/// Remembers a few hundred facts. Past that they are merely sent again.
static bool isNews(Text Fact, uint64_t Seed) {
  constexpr size_t Rows = 256;
  static uint64_t Seen[Rows];
  uint64_t Hash = Seed + 1;
  for (char Character : Fact)
    Hash = (Hash ^ static_cast<unsigned char>(Character)) * 0x100000001B3;
  return __atomic_exchange_n(&Seen[(Hash >> 16) % Rows], Hash,
                             __ATOMIC_RELAXED) != Hash;
}

/// A test may delete a library long before a leak in it is found.
static void secureLibrary(const Module &Library) {
  if (Library.Path == programPath() ||
      !isNews(Library.Path, addressOf(&Library)))
    return;
  Message Record("library");
  Record.field("pid") << processId();
  Record.field("modules") << '[' << Library << ']';
  Record.await();
}

void noteModule(const ModuleInfo &Info) {
  if (!isConnected())
    return;
  if (int Index = findModule(addressOf(&Info)); Index >= 0)
    secureLibrary(moduleAt(Index));
  if (!isNews(Info.text(), Info.Checks + 1))
    return;
  Message Record("module");
  Record.field("checks") << Info.Checks;
  Record.field("rules") << Quoted{Info.text()};
}

void noteSwitchedOff(Text Check, Text Why) {
  if (!isConnected() || !isNews(Check, 0))
    return;
  Message Record("off");
  Record.field("check") << Quoted{Check};
  Record.field("why") << Quoted{Why};
}

static void addTotals(Message &Record, uint64_t Allocations) {
  Record.field("findings") << loadRelaxed(Findings);
  Record.field("allocations")
      << Allocations - min(Allocations, InheritedAllocations);
}

void finish(const Ending &How) {
  if (!isNumberedProcess() ||
      __atomic_exchange_n(&Finished, true, __ATOMIC_RELAXED))
    return;
  sendCounters();
  Message Record("end");
  addTotals(Record, How.Allocations);
  if (How.Signal)
    Record.field("signal") << How.Signal;
  else
    Record.field("status") << (How.Status & 0xFF);
}

void beforeExec(const char *Path, char *const *Arguments,
                uint64_t Allocations) {
  if (!isNumberedProcess())
    return;
  sendCounters();
  Message Record("exec");
  addTotals(Record, Allocations);
  Record.addCommand(Path, Arguments);
}

void afterFailedExec() {
  if (isNumberedProcess())
    const Message Record("exec-failed");
}

} // namespace deadbyte::census
