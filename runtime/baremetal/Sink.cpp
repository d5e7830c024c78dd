// record/Sink.h. A record goes out while it is being made, so nothing is left
// to send.
#include "runtime/record/Sink.h"
#include "runtime/base/Options.h"
#include "runtime/platform/Platform.h"

namespace deadbyte {

static uintptr_t Findings;

void beginFinding(Kind /*Which*/, Text /*Headline*/) { ++Findings; }

uintptr_t findingCount() { return Findings; }

bool isNewFault(Kind Which, uintptr_t Place) {
  // When these run out, the tool still recognises a fault that it has shown.
  constexpr size_t Places = 16;
  static uintptr_t Seen[Places + 1];
  const uintptr_t Key = (Place << 4) + static_cast<unsigned>(Which) + 1;
  uintptr_t *Each = Seen;
  for (; *Each; ++Each)
    if (*Each == Key)
      return false;
  if (Each != Seen + Places)
    *Each = Key;
  return true;
}

void haltIfAsked() {
  stopInDebugger();
  if (Settings.HaltOnError)
    endProcess(FindingExitStatus);
}

} // namespace deadbyte
