#include "runtime/record/Resident.h"
#include "abi/Desk.h"
#include "runtime/base/Bytes.h"
#include "runtime/base/Options.h"
#include "runtime/platform/Linux.h"
#include "runtime/record/Turn.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <termios.h>

namespace deadbyte {

static Desk *Shared;
/// The process whose desk it is, and its tool.
static int Owner;
static int Resident;

bool wantsResident() {
  // A finding or a note, and then the leaks, are not worth it.
  static unsigned Starts;
  if (++Starts <= 2)
    return false;
  // The tool stays as an orphan, which such a program would inherit.
  int Adopts = 0;
  systemCall(SYS_prctl, PR_GET_CHILD_SUBREAPER, &Adopts);
  return !Adopts && processId() != 1;
}

bool openDesk(int Program) {
  const long File = systemCall(SYS_memfd_create, "deadbyte-desk", 0);
  if (File != DeskDescriptor ||
      failed(systemCall(SYS_ftruncate, File, sizeof(Desk))))
    return false;
  const long Mapped = systemCall(SYS_mmap, 0, sizeof(Desk),
                                 PROT_READ | PROT_WRITE, MAP_SHARED, File, 0);
  if (failed(Mapped))
    return false;
  Shared = pointerTo<Desk>(Mapped);
  Shared->Program = Owner = Program;
  return true;
}

bool becomesResident(int Tool) {
  Resident = Tool;
  return Shared->stage() == Desk::Waiting;
}

static Rendering ask(Desk &At, Text Lines, Output &Seen) {
  if (Lines.size() > sizeof(At.Bytes))
    return Rendering::NoTool;
  copyBytes(At.Bytes, Lines.data(), Lines.size());
  At.Size = Lines.size();
  termios Modes;
  At.ForTerminal = !failed(systemCall(SYS_ioctl, 2, TCGETS, &Modes));
  if (!At.advance(Desk::Waiting, Desk::HasRecords))
    return Rendering::NoTool;
  for (uint64_t Naps = 1; At.stage() == Desk::HasRecords && At.Tool.lasts();
       ++Naps) {
    if (Settings.ReportTimeoutS &&
        Naps / NapsPerSecond >= Settings.ReportTimeoutS) {
      systemCall(SYS_kill, Resident, SIGKILL);
      return Rendering::TimedOut;
    }
    nap(At.Now, Desk::HasRecords);
  }
  if (At.stage() != Desk::Waiting ||
      size_t{At.Size} + At.AnswerSize > sizeof(At.Bytes))
    return Rendering::NoTool;
  writeReports(Text(At.Bytes, At.Size));
  Seen << Text(At.Bytes + At.Size, At.AnswerSize);
  return Rendering::Done;
}

Rendering askResident(Text Lines, Output &Seen) {
  if (!Shared)
    return Rendering::NoTool;
  // A child has inherited its parent's.
  const bool IsOwn = Owner == processId();
  const Rendering Result =
      IsOwn ? ask(*Shared, Lines, Seen) : Rendering::NoTool;
  if (Result == Rendering::Done)
    return Result;
  if (IsOwn)
    Shared->advance(Desk::Waiting, Desk::Closed);
  unmapPages(addressOf(Shared), sizeof(Desk));
  Shared = nullptr;
  return Result;
}

} // namespace deadbyte
