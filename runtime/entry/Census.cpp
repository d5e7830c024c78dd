// The counters that a program keeps for the census.
#include "runtime/census/Census.h"

using namespace deadbyte;

DEADBYTE_EXPORT void deadbyte_count(const char *Name, unsigned long Amount) {
  census::count(Name, Amount);
}
