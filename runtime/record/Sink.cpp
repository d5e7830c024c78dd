#include "runtime/record/Sink.h"
#include "runtime/base/Options.h"
#include "runtime/census/Census.h"
#include "runtime/platform/GranuleMap.h"
#include "runtime/platform/Linux.h"
#include "runtime/record/Renderer.h"
#include "runtime/record/Turn.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdio_ext.h>

/// Unlike `stdout`, which a program can assign, this is never a freed stream.
// NOLINTNEXTLINE(misc-non-copyable-objects)
extern "C" FILE _IO_2_1_stdout_;

namespace deadbyte {

namespace {
struct OpenFinding {
  const char *Kind = nullptr;
  Text Headline;
};
} // namespace

static constinit thread_local OpenFinding Open;
/// Headlines and records that wait for the tool. The turn guards them.
[[clang::no_destroy]] static constinit GrowingOutput Pending;
static unsigned Batches;
static bool Diverted;
static uint64_t Findings;
static bool AnyMemoryError;
static unsigned Unsent;
/// A hash set, in pages that are mapped at the first fault.
static uint64_t *SeenFaults;
static constexpr size_t SeenRows = 1 << 17;
static constexpr size_t SeenBytes = SeenRows * sizeof(uint64_t);

static bool isMemoryError(Kind Which) {
  return Which != Kind::Leak && Which != Kind::RefCycle;
}

/// Leaks are reported together, and a crash ends by its own signal.
static bool endsProcess(Kind Which) {
  return Settings.HaltOnError && isMemoryError(Which) && Which != Kind::Crash;
}

/// What the program printed before the fault belongs before the report, and
/// would be lost with the process. The report must not wait for it, though.
static void flushStandardOutput() {
  FILE *Stream = &_IO_2_1_stdout_;
  if (!__fpending(Stream) || ftrylockfile(Stream) != 0)
    return;
  const int ProgramsError = errno;
  pollfd Target{fileno_unlocked(Stream), POLLOUT, 0};
  timespec AtOnce{};
  if (systemCall(SYS_ppoll, &Target, 1, &AtOnce) == 1 &&
      Target.revents == POLLOUT) {
    int Cancellable = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &Cancellable);
    fflush_unlocked(Stream);
    pthread_setcancelstate(Cancellable, nullptr);
  }
  errno = ProgramsError;
  funlockfile(Stream);
}

static void showPending() {
  if (!Pending.text().empty() && !renderRecords(Pending.text()))
    writeReports(Pending.text());
  Pending.clear();
}

static void queueReport(Text Kind, Text Headline, Text Line) {
  const size_t Before = Pending.text().size();
  announce(Pending, Kind, Headline) << Line;
  // With no memory left to map, the headline can still be had.
  if (Pending.text().size() == Before) {
    ErrorOutput Direct;
    announce(Direct, Kind, Headline) << Line;
  }
  if (!Batches)
    showPending();
}

void beginFinding(Kind Which, Text Headline) {
  if (Open.Kind) {
    ErrorOutput() << "deadbyte: " << Open.Kind << ": " << Open.Headline
                  << "\ndeadbyte: error: this report was cut short by another "
                     "fault: "
                  << Headline << '\n';
    endProcess(FindingExitStatus);
  }
  holdSignals();
  Open = {nameOf(Which), Headline};
  fetchAdd(Unsent, 1);
  if (isMemoryError(Which))
    storeRelaxed(AnyMemoryError, true);
  fetchAdd(Findings, 1);
}

bool foundMemoryError() { return loadRelaxed(AnyMemoryError); }

void sendFinding(Kind Which, Text Headline, Text Line) {
  takeTurn();
  fetchAdd(Unsent, -1);
  flushStandardOutput();
  if (!census::sendFinding(Line))
    queueReport(nameOf(Which), Headline, Line);
  Open = {};
  if (isMemoryError(Which) && AfterMemoryError)
    AfterMemoryError(Which, Headline);
  releaseSignals();
  // The thread that is about to end the process keeps the turn, so that what
  // other threads go on to do with the damage is not reported too.
  if (!endsProcess(Which))
    endTurn();
}

void sendNote(Text Headline, Text Line) {
  if (Diverted) {
    writeError(Line);
    return;
  }
  const Turn Mine;
  flushStandardOutput();
  if (!census::sendNote(Line))
    queueReport("note", Headline, Line);
}

uint64_t findingCount() {
  if (!loadRelaxed(Findings))
    return 0;
  // Bounded, since a thread that gathers facts may need a lock of our caller's.
  const timespec Millisecond{0, 1000000};
  for (int I = 0; I < 1000 && loadRelaxed(Unsent) && !Open.Kind; ++I)
    systemCall(SYS_nanosleep, &Millisecond, 0);
  const Turn Mine;
  return loadRelaxed(Findings);
}

bool isNewFault(Kind Which, uint64_t Place) {
  // A second thread at the same place must stop there as well.
  if (endsProcess(Which))
    return true;
  // A signal handler may have interrupted the holder of any lock.
  uint64_t *Rows = tableAt(
      SeenFaults, SeenRows,
      [](size_t Bytes) { return pointerTo<void>(mapPages(Bytes)); },
      [](void *Pages, size_t Bytes) { unmapPages(addressOf(Pages), Bytes); });
  const uint64_t Key =
      ((Place << 5) + static_cast<unsigned>(Which) + 1) * GoldenRatio;
  for (size_t Probe = 0; Rows && Probe < SeenRows; ++Probe) {
    uint64_t &Row = Rows[((Key >> 40) + Probe) % SeenRows];
    uint64_t Held = loadRelaxed(Row);
    if (!Held &&
        __atomic_compare_exchange_n(&Row, &Held, Key, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED))
      return true;
    if (Held == Key)
      return false;
  }
  // The tool still recognises a fault that it has shown.
  return true;
}

void haltIfAsked() {
  const Turn Mine;
  if (Settings.HaltOnError)
    showPending();
  stopInDebugger();
  if (Settings.HaltOnError)
    endWithFinding();
}

ReportBatch::ReportBatch() {
  takeTurn();
  ++Batches;
}

ReportBatch::~ReportBatch() {
  if (--Batches == 0)
    showPending();
  endTurn();
}

void divertNotes() { Diverted = true; }

void forgetFindings() {
  // Another thread may have been in a batch.
  Batches = 0;
  Pending.clear();
  if (!Findings)
    return;
  Findings = Unsent = 0;
  AnyMemoryError = false;
  if (SeenFaults)
    unmapPages(addressOf(SeenFaults), SeenBytes);
  SeenFaults = nullptr;
  forgetRendered();
}

} // namespace deadbyte
