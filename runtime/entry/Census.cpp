// What a program tells the census: its counters, and that an exec is no death.
#include "runtime/census/Census.h"
#include "runtime/block/Serial.h"
#include "runtime/entry/ExecFamily.h"

using namespace deadbyte;

int deadbyte::interceptExec(const ExecCall &Call) {
  if (census::active())
    census::beforeExec(Call.Path, Call.Arguments, allocationCount());
  int Result = forwardExec(Call);
  census::afterFailedExec();
  return Result;
}

DEADBYTE_EXPORT void deadbyte_count(const char *Name, unsigned long Amount) {
  census::count(Name, Amount);
}
