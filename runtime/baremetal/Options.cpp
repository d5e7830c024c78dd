// The options that firmware has, as DEADBYTE_SET_OPTION sets them. The linker
// keeps the code of one only for a program that sets it.
#include "runtime/base/Options.h"
#include "runtime/block/Serial.h"
#include "runtime/refs/Trace.h"

using namespace deadbyte;

constinit Options deadbyte::Settings;

static void filterTrace() { refs::TraceObservers.IsWanted = refs::isWanted; }

#define DEADBYTE_SETTER(Name, Type, Field, ...)                                \
  DEADBYTE_EXPORT void __deadbyte_option_##Name(Type Value) {                  \
    Settings.Field = Value;                                                    \
    __VA_ARGS__;                                                               \
  }
DEADBYTE_SETTER(halt_on_error, uintptr_t, HaltOnError)
DEADBYTE_SETTER(pool_quarantine_kb, uintptr_t, PoolQuarantineKB)
DEADBYTE_SETTER(fail_on_serial, uintptr_t, FailOnSerial)
DEADBYTE_SETTER(stack_depth, uintptr_t, StackDepth)
DEADBYTE_SETTER(trace_address, uintptr_t, TraceAddress, filterTrace())
DEADBYTE_SETTER(trace_serial, uintptr_t, TraceSerial, filterTrace())
DEADBYTE_SETTER(trace_scheme, const char *, TraceScheme, filterTrace())
DEADBYTE_SETTER(trace_min_count, uintptr_t, TraceMinCount, filterTrace())
DEADBYTE_SETTER(trace, const char *, Trace, refs::startTrace())
DEADBYTE_SETTER(break_on_serial, uintptr_t, BreakOnSerial,
                SerialObservers.Break = breakHere)

DEADBYTE_EXPORT void __deadbyte_trace_refs() { refs::traceCounts(); }
