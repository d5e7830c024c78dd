// The lines of trace=refs and trace=heap:
//
//   objtrace A|R|r|F ADDRESS COUNT SCHEME[:TYPE] #SERIAL CALLER...
#ifndef DEADBYTE_RUNTIME_REFS_TRACE_H
#define DEADBYTE_RUNTIME_REFS_TRACE_H

#include "runtime/refs/Events.h"

namespace deadbyte::refs {

/// Checks the option, and has the heaps announce every block if it says so.
void startTrace();
/// All that trace=refs takes on bare metal.
void traceCounts();

struct Traced {
  const RefRule &Rule;
  uintptr_t Key;
  /// These two may be null.
  const Block *Owner;
  const Caller *From;
};
void traceObject(char Letter, const Traced &Object, intptr_t Before,
                 intptr_t After);
/// An object is announced when it first proves to be counted.
void traceChange(const Event &Made, intptr_t Before, bool IsFirst,
                 const Block *Owner);
/// Whether a line passes the options that narrow the trace.
bool isWanted(const struct TraceLine &Line);

/// Those three are called through here. On bare metal only the options fill it
/// in, so that a program links no more than it asks for.
struct TraceObserverTable {
  decltype(traceObject) *Object;
  decltype(traceChange) *Change;
  decltype(isWanted) *IsWanted;
  /// Set with RefObservers.Allocated, by trace=heap.
  void (*BlockFreed)(const Block &Dying);
};
inline constinit TraceObserverTable TraceObservers =
    IsHosted ? TraceObserverTable{traceObject, traceChange, isWanted, nullptr}
             : TraceObserverTable{};

inline bool isTracing() {
  return IsHosted ? !Settings.Trace.empty() : TraceObservers.Object != nullptr;
}

} // namespace deadbyte::refs

#endif
