// The lines of trace=refs and trace=heap:
//
//   objtrace A|R|r|F ADDRESS COUNT SCHEME[:TYPE] #SERIAL CALLER...
#ifndef DEADBYTE_RUNTIME_REFS_TRACE_H
#define DEADBYTE_RUNTIME_REFS_TRACE_H

#include "runtime/refs/Events.h"

namespace deadbyte::refs {

inline bool isTracing() { return !Settings.Trace.empty(); }
/// Checks the option, and has the heaps announce every block if it says so.
void startTrace();

/// Owner and From may be null.
void traceObject(char Letter, const RefRule &Rule, uintptr_t Key,
                 intptr_t Before, intptr_t After, const Block *Owner,
                 const Caller *From);
/// An object is announced when it first proves to be counted.
void traceChange(const Event &Made, intptr_t Before, bool IsFirst,
                 const Block *Owner);
void traceBlock(char Letter, const Block &Subject);

/// Events call those three through here. On bare metal only startTrace fills it
/// in, so that a program without a trace does not link one.
struct TraceObserverTable {
  decltype(traceObject) *Object;
  decltype(traceChange) *Change;
  decltype(traceBlock) *WholeBlock;
};
constexpr TraceObserverTable Tracers{traceObject, traceChange, traceBlock};
inline constinit TraceObserverTable TraceObservers =
    IsHosted ? Tracers : TraceObserverTable{};

} // namespace deadbyte::refs

#endif
