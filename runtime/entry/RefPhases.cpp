// The hooks that judge counts against the whole heap or the ledger, and how the
// layer of reference counts joins the life of the process.
#include "runtime/entry/Malloc.h"
#include "runtime/platform/Environment.h"
#include "runtime/platform/Linux.h"
#include "runtime/refs/System.h"
#include "runtime/refs/Trace.h"
#include "runtime/refs/linux/Audit.h"
#include "runtime/refs/linux/Cells.h"
#include "runtime/refs/linux/Drift.h"
#include "runtime/refs/linux/Ledger.h"
#include "runtime/refs/linux/Libraries.h"
#include "runtime/refs/linux/Rings.h"
#include "runtime/refs/linux/Traversal.h"
#include "runtime/stack/Modules.h"

using namespace deadbyte;
using namespace deadbyte::refs;

static int LockingProcess;

static void lockRefs() {
  LeafLock.lock();
  TablesLock.lock();
  LockingProcess = isSingleThreaded() ? 0 : processId();
}

static void unlockRefs() {
  if (LockingProcess && LockingProcess != processId())
    unlockAllCells();
  TablesLock.unlock();
  LeafLock.unlock();
}

static void explainCrash(int /*Signal*/, const Caller & /*From*/) {
  reportDrainedAtCrash();
  if (Local.IsBusy)
    return;
  requestAudit(nullptr);
  inspectCounts();
}

void deadbyte::refs::startSystem() {
  RefLeakObserverTable &Table = RefLeakObservers;
  Table.Owns = owns;
  Table.Excuses = excuses;
  Table.Inspect = inspect;
  Table.ReportInspected = reportInspected;
  Table.IsCycle = isCycle;
  Table.DescribeRing = describeRing;
  Table.Checkpoint = takeCheckpoint;
  Table.ReportDrift = reportDrift;
  Table.Dying = explainCrash;
}

__attribute__((constructor(101))) static void startRefs() {
  loadOptions();
  RefLeakObservers.Unlock = unlockRefs;
  RefLeakObservers.Lock = lockRefs;
  startTrace();
  if (ownsMalloc())
    cpython::useMalloc();
}

DEADBYTE_EXPORT void __deadbyte_ref_audit(const RefRule *Rule) {
  if (!Settings.DetectLeaks || !RefLeakObservers.Inspect)
    return;
  requestAudit(Rule);
  inspectCounts();
}

DEADBYTE_EXPORT void __deadbyte_ref_collected(const RefRule * /*Rule*/) {
  noteCollection();
}

DEADBYTE_EXPORT void __deadbyte_ref_traverse(const RefRule * /*Rule*/) {
  beginTraversal();
}

DEADBYTE_EXPORT void __deadbyte_ref_visit(const RefRule *Rule,
                                          const void *Object) {
  if (Object)
    noteVisit(*Rule, addressOf(Object));
}

DEADBYTE_EXPORT void __deadbyte_ref_traversed(const RefRule *Rule) {
  endTraversal(*Rule, DEADBYTE_CALLER);
}

DEADBYTE_EXPORT void __deadbyte_ref_swept(const RefRule *Rule) {
  endSweep(*Rule);
}

DEADBYTE_EXPORT uint32_t __deadbyte_ref_clock() { return ledgerTime(); }

DEADBYTE_EXPORT void __deadbyte_ref_return_borrowed(const RefRule *Rule,
                                                    const void *Object,
                                                    uint32_t Entered) {
  if (Object)
    checkBorrowedReturn({*Rule, addressOf(Object), -1, DEADBYTE_CALLER},
                        Entered);
}

DEADBYTE_EXPORT void __deadbyte_ref_return(const RefRule *Rule,
                                           const void *Object) {
  Caller From = DEADBYTE_CALLER;
  int Receiver = findModule(pointerTo<uintptr_t>(From.FramePointer)[1]);
  if (Object && (Receiver < 0 || !moduleAt(Receiver).Instrumented))
    noteChange({*Rule, addressOf(Object), -1, From});
}

DEADBYTE_EXPORT void __deadbyte_ref_give_static(const RefRule *Rule,
                                                const void *Object) {
  noteStaticGiven(keyOf(*Rule, addressOf(Object)));
}
