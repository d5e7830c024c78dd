// Works out from a signal's context whether the heap explains a fault.
#ifndef DEADBYTE_RUNTIME_ENTRY_DIAGNOSIS_H
#define DEADBYTE_RUNTIME_ENTRY_DIAGNOSIS_H

#include "runtime/block/Block.h"
#include "runtime/record/Record.h"

#include <signal.h>

namespace deadbyte {

struct Diagnosis {
  Kind Which = Kind::Crash;
  Headline Line;
  uintptr_t Address = 0;
  /// The block that the finding is about, if its Heap is set.
  Block Subject;
};

/// No correct program does that, whatever handler it has for its own faults.
bool followedFillPointer(const siginfo_t &Info, const ucontext_t &Context);

void diagnose(const siginfo_t &Info, const ucontext_t &Context,
              Diagnosis &Found);

} // namespace deadbyte

#endif
