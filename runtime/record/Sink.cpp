#include "runtime/record/Sink.h"
#include "runtime/base/Options.h"
#include "runtime/platform/Platform.h"

namespace deadbyte {

static uint64_t Findings;

void sendFinding(Kind Which, Text Headline, Text Line) {
  fetchAdd(Findings, 1);
  ErrorOutput() << "deadbyte: " << nameOf(Which) << ": " << Headline << '\n';
  writeError(Line);
}

void sendNote(Text Headline, Text Line) {
  ErrorOutput() << "deadbyte: note: " << Headline << '\n';
  writeError(Line);
}

uint64_t findingCount() { return loadRelaxed(Findings); }

bool isNewFault(Kind /*Which*/, uint64_t /*Place*/) { return true; }

void haltIfAsked() {
  if (Settings.HaltOnError)
    endProcess(FindingExitStatus);
}

} // namespace deadbyte
