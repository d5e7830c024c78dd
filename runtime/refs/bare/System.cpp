// With no operating system there are no caches, no prebuilt libraries to know
// of and no ledger.
#include "runtime/refs/System.h"
#include "runtime/block/Faults.h"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" __attribute__((weak)) char __data_start[], __data_end[],
    __data_source[];
// NOLINTEND(readability-identifier-naming)

namespace deadbyte::refs {

OriginId originOfEvent(const Event &Made) {
  return internEvent(Made, MaxStackDepth);
}

OriginId originOfBirth(const Event &Made, Site Where, int32_t References) {
  return internBirth(Made, Where, References);
}

bool endBlockQuickly(uintptr_t, size_t) { return false; }

bool canRead(uintptr_t Address) { return Address && !asFillPointer(Address); }

bool isStaticallyCounted(const RefRule &Rule, uintptr_t Key) {
  uintptr_t Offset = Key - addressOf(__data_start);
  return Offset < addressOf(__data_end) - addressOf(__data_start) &&
         readCount(Rule, addressOf(__data_source) + Offset) > 0;
}

void checkTraceFile() {}
void writeTrace(Text Line) { writeError(Line); }

void startSystem() {}
bool prepareLibrary(const RefRule &) { return true; }
void holdBack(const Event &) {}
Text libraryTypeName(const RefRule &, uintptr_t) { return {}; }
bool isDeadInLibrary(const RefRule &, uintptr_t) { return false; }
void enterInLedger(const Event &, History) {}
void strikeFromLedger(uintptr_t) {}

} // namespace deadbyte::refs
