// How a finding ends the process.
#include "runtime/block/Serial.h"
#include "runtime/census/Census.h"
#include "runtime/record/Sink.h"

namespace deadbyte {

static void (*DeathCallback)();

void setDeathCallback(void (*Callback)()) {
  storeRelease(DeathCallback, Callback);
}

void runDeathCallback() {
  if (auto *Callback =
          __atomic_exchange_n(&DeathCallback, nullptr, __ATOMIC_ACQUIRE))
    Callback();
}

void endWithFinding() {
  runDeathCallback();
  census::finish(
      {.Status = FindingExitStatus, .Allocations = allocationCount()});
  endProcess(FindingExitStatus);
}

} // namespace deadbyte
