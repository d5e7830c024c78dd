// This process's side of `deadbyte run`: it says that it started, what it
// found, how much it checked and how it ended. Outside a census every call does
// nothing. None takes a lock, keeps a descriptor or changes errno, so all are
// safe in a signal handler and after vfork.
#ifndef DEADBYTE_RUNTIME_CENSUS_CENSUS_H
#define DEADBYTE_RUNTIME_CENSUS_CENSUS_H

#include "abi/ModuleInfo.h"
#include "runtime/base/Text.h"

namespace deadbyte::census {

/// Looks for a census and joins it. Call it once, after the options are read.
void join(char *const *Arguments, char *const *Environment);
/// Makes a forked child a process of its own, which must then finish too.
void afterFork(uint64_t AllocationsSoFar);
/// Whether a collector is listening.
bool active();

/// Send one finished record, and return when the collector has secured its
/// modules. False if there is no collector, and the caller must render it.
bool sendFinding(Text Line);
bool sendNote(Text Line);

void noteModule(const ModuleInfo &Info);
/// Check is a name from abi/Waivers.def, by which a policy can own this.
void noteSwitchedOff(Text Check, Text Why);
/// Adds to a named counter.
void count(Text Name, uint64_t Amount);

struct Ending {
  int Status = 0;
  int Signal = 0; ///< The signal of which the process is about to die, if any.
  uint64_t Allocations = 0;
};
/// Only the first call counts, and none from a child of vfork or clone.
void finish(const Ending &How);

/// Says that this program is about to be replaced by another.
void beforeExec(const char *Path, char *const *Arguments, uint64_t Allocations);
void afterFailedExec();

} // namespace deadbyte::census

#endif
