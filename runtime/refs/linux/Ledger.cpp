#include "runtime/refs/linux/Ledger.h"
#include "runtime/platform/Containers.h"
#include "runtime/refs/Reports.h"
#include "runtime/refs/System.h"
#include "runtime/stack/Modules.h"

namespace deadbyte::refs {

namespace {
struct Account {
  int64_t Owned;
  uint32_t Debt;
  /// When a reference was last taken; 0 if never.
  uint32_t TakenAt;
};
} // namespace

static constinit Map<Account> Accounts;
static uint32_t Clock;
static bool IsOpen;

bool keepsLedger(const RefRule &Rule) {
  return Rule.Library == RefLibrary::CPython ||
         Rule.Library == RefLibrary::Tcl ||
         (loadRelaxed(IsOpen) && Rule.Library != RefLibrary::SharedPtr);
}

uint32_t ledgerTime() {
  if (!loadRelaxed(IsOpen)) {
    storeRelaxed(IsOpen, true);
    // The fast path must forget the events that it knows.
    forgetCodeAddresses();
  }
  return fetchAdd(Clock, 2) + 3;
}

void enterInLedger(const Event &Made, History Before) {
  if (!keepsLedger(Made.Rule))
    return;
  Locked Hold(TablesLock);
  if (!Accounts.find(Made.key()))
    Accounts[Made.key()].Owned = max<int64_t>(netChange(Before), 0);
  Account &Own = Accounts[Made.key()];
  Own.Owned = max<int64_t>(Own.Owned + Made.Change, 0);
  if (Made.Change > 0)
    Own.TakenAt = loadRelaxed(Clock) + 1;
}

void strikeFromLedger(uintptr_t Key) {
  if (!Accounts.size())
    return;
  Locked Hold(TablesLock);
  Accounts.erase(Key);
}

void checkBorrowedReturn(const Event &Returned, uint32_t Entered) {
  const RefRule &Rule = Returned.Rule;
  uintptr_t Key = Returned.key();
  if (isInterrupting() || !prepareLibrary(Rule) || !isValidRange(Key, 1) ||
      (Rule.CountBytes && isImmortal(Rule, readCount(Rule, Key))))
    return;
  Account Own{};
  {
    Busy Guard;
    Locked Hold(TablesLock);
    const Account *Found = Accounts.find(Key);
    Own = Found ? *Found : Account{netChange(findEntry(Key).history()), 0, 0};
  }
  if (Own.TakenAt && static_cast<int32_t>(Own.TakenAt - Entered) >= 0)
    return;
  // References to a static object are held all over, so one that is owned says
  // nothing about this function.
  if (Own.Owned > 0 && findModule(Key) < 0)
    return;
  noteChange(Returned);
  reportBorrowedReturn(Returned);
}

void noteStaticGiven(uintptr_t Key) {
  if (isInterrupting())
    return;
  Busy Guard;
  Locked Hold(TablesLock);
  Account &Own = Accounts[Key];
  Own.Debt += Own.Owned == 0;
}

int64_t ownedReferences(uintptr_t Key) {
  const Account *Found = Accounts.find(Key);
  return Found ? Found->Owned : 0;
}

void forEachDebt(FunctionRef<void(uintptr_t Key)> Visit) {
  // The retain may follow the giving, and then stays in the account.
  Accounts.forEach([&](uintptr_t Key, const Account &Own) {
    if (Own.Debt > Own.Owned && findEntry(Key))
      Visit(Key);
  });
}

} // namespace deadbyte::refs
