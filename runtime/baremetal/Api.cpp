// The calls of deadbyte.h that concern the heap, and the check at exit.
#include "abi/ModuleInfo.h"
#include "runtime/block/Faults.h"
#include "runtime/block/Serial.h"
#include "runtime/platform/Guard.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Fill.h"
#include "runtime/record/Sink.h"

using namespace deadbyte;
using namespace deadbyte::pool;

static DEADBYTE_INLINE_IF_BARE void verifyAll(const Occasion &When) {
  searchEntries(0, UINTPTR_MAX, [&](const Entry &Each) {
    (Each.Owner->Of->HasRules ? EntryObservers.VerifyIfOurs : verify)(Each,
                                                                      When);
    return false;
  });
}

/// Runs after the program's own destructors, if it ever exits.
static __attribute__((destructor(101))) void finish() {
  const Guard Hold;
  verifyAll({"at exit"});
  if (findingCount())
    endProcess(FindingExitStatus);
}

DEADBYTE_EXPORT void __deadbyte_register_v1(const ModuleInfo * /*Info*/) {}

DEADBYTE_EXPORT int deadbyte_verify_heap() {
  const Guard Hold;
  const uintptr_t Before = findingCount();
  const Caller From = DEADBYTE_CALLER;
  verifyAll({"on request", &From});
  return static_cast<int>(findingCount() - Before);
}

DEADBYTE_EXPORT void deadbyte_describe(const volatile void *Address) {
  const Guard Hold;
  describeAddress(addressOf(Address));
}

DEADBYTE_EXPORT unsigned long long deadbyte_checkpoint() {
  return serialCheckpoint();
}

/// Blocks are not grouped by stack, since that takes memory, and this is what
/// one calls when none is left.
DEADBYTE_EXPORT unsigned long
deadbyte_report_since(unsigned long long Checkpoint) {
  const Guard Hold;
  unsigned long Count = 0;
  searchEntries(0, UINTPTR_MAX, [&](const Entry &Each) {
    if (Each.State != Life::Live || Each.Serial < Checkpoint ||
        (Each.Flags & IgnoredBlock) || Each.Owner->HasEnded)
      return false;
    const Block Live = factsOf(Each);
    Headline Line;
    Record Note((nameBlock(Line, Live) << " is still live").text());
    addBlock(Note, Live);
    Note.send();
    ++Count;
    return false;
  });
  return Count;
}

DEADBYTE_EXPORT void deadbyte_ignore_block(const volatile void *Address) {
  const Guard Hold;
  if (Block Found; findBlock(addressOf(Address), Found))
    flagBlock(Found, IgnoredBlock);
}

/// Counters are for a census, which firmware is never under.
DEADBYTE_EXPORT void deadbyte_count(const char * /*Name*/,
                                    unsigned long /*Amount*/) {}
