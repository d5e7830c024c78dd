// How many references to each object instrumented code owns. Where a prebuilt
// interpreter makes most changes, that says more than the count does. A
// reference from a source that no rule names is not in the ledger, so giving it
// up never takes an account below zero.
#ifndef DEADBYTE_RUNTIME_REFS_LINUX_LEDGER_H
#define DEADBYTE_RUNTIME_REFS_LINUX_LEDGER_H

#include "runtime/refs/Events.h"

namespace deadbyte::refs {

bool keepsLedger(const RefRule &Rule);

/// See __deadbyte_ref_clock. The first call opens the ledger to all schemes.
uint32_t ledgerTime();
/// Reports the return unless a reference to the object has been taken since
/// Entered, or one taken earlier is still owned.
void checkBorrowedReturn(const Event &Returned, uint32_t Entered);
/// A reference to a static object is given up that may never have been taken.
void noteStaticGiven(uintptr_t Key);

// These need TablesLock.

int64_t ownedReferences(uintptr_t Key);
/// Visits the static objects that were given up more often than taken.
void forEachDebt(FunctionRef<void(uintptr_t Key)> Visit);

} // namespace deadbyte::refs

#endif
