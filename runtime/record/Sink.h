// Where finished records go, and what a finding does to the process.
#ifndef DEADBYTE_RUNTIME_RECORD_SINK_H
#define DEADBYTE_RUNTIME_RECORD_SINK_H

#include "abi/Abi.h"
#include "runtime/base/Output.h"

namespace deadbyte {

/// Counts a finding, and says that this thread is gathering its facts until
/// sendFinding. A second one in that time is a fault while reporting: it ends
/// the process with the two headlines.
void beginFinding(Kind Which, Text Headline);
void sendFinding(Kind Which, Text Headline, Text Line);
void sendNote(Text Headline, Text Line);

/// First waits for the reports that other threads are making, so that an exit
/// neither cuts one short nor overtakes its status.
uintptr_t findingCount();

/// Whether this fault has yet to be reported. Place tells faults of one kind
/// apart: the faulty instruction, or the site that allocated the block.
bool isNewFault(Kind Which, uintptr_t Place);

/// Stops in the debugger, if there is one. Then ends the process, unless
/// halt_on_error=0.
void haltIfAsked();

#ifdef __linux__
/// Writes the first line of a report.
inline Output &announce(Output &Out, Text Kind, Text Headline) {
  return Out.format("deadbyte: %s: %s\n", Kind, Headline);
}

/// While one lives, this thread's records are held back, to be rendered
/// together by one run of the tool. Other threads' reports wait.
class ReportBatch {
public:
  ReportBatch();
  ~ReportBatch();
  ReportBatch(const ReportBatch &) = delete;
  ReportBatch &operator=(const ReportBatch &) = delete;
};

/// Hears of each finding other than a leak or a cycle, once it has been sent.
inline constinit void (*AfterMemoryError)(Kind Which, Text Headline);
/// Whether there has been a finding other than a leak or a cycle.
bool foundMemoryError();

/// A forked child answers only for its own findings.
void forgetFindings();

/// From now on a note is only written raw to standard error. For a copy of the
/// process, which must not wait for threads that it does not have.
void divertNotes();

// The entry layer defines the rest.

/// Runs the death callback, tells the census, and exits with status 23.
[[noreturn]] void endWithFinding();
/// Callback runs before a finding ends the process. libFuzzer saves its input
/// in one.
void setDeathCallback(void (*Callback)());
/// Only the first call does anything.
void runDeathCallback();
#endif

} // namespace deadbyte

#endif
