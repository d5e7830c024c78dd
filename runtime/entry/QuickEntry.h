// The entry points __deadbyte_quick_NAME, which the plugin calls in place of
// __deadbyte_NAME for the commonest allocators. They take one more argument,
// the Callers of a QuickCaller. All but the usual case goes on by a tail call.
#ifndef DEADBYTE_RUNTIME_ENTRY_QUICKENTRY_H
#define DEADBYTE_RUNTIME_ENTRY_QUICKENTRY_H

#include "runtime/heap/Tiny.h"

#define DEADBYTE_LIST(...) __VA_ARGS__

/// Enter is the body of __deadbyte_NAME. Shortcut may use Named and By, and
/// returns if it has done the work.
#define DEADBYTE_QUICK_ENTRY(Result, Name, Parameters, Arguments, Enter,       \
                             Shortcut)                                         \
  static __attribute__((noinline)) Result slowly_##Name(                       \
      DEADBYTE_LIST Parameters, Result(*Named) Parameters, uint64_t *) {       \
    return Enter(DEADBYTE_CALLER, Named, DEADBYTE_LIST Arguments);             \
  }                                                                            \
  DEADBYTE_EXPORT Result __deadbyte_quick_##Name(DEADBYTE_LIST Parameters,     \
                                                 Result(*Named) Parameters,    \
                                                 uint64_t *Callers) {          \
    Caller Whole = DEADBYTE_CALLER;                                            \
    QuickCaller By{Whole.ReturnAddress, Whole.FramePointer, Callers};          \
    Shortcut;                                                                  \
    [[clang::musttail]] return slowly_##Name(DEADBYTE_LIST Arguments, Named,   \
                                             Callers);                         \
  }

/// IsOurs says that the call would reach the debug heap.
#define DEADBYTE_ALLOCATE_QUICKLY(IsOurs, Size, Zeroed, From)                  \
  if (IsOurs) [[likely]]                                                       \
    if (void *Made = allocateQuickly(Size, Zeroed, From, By)) [[likely]]       \
  return Made
#define DEADBYTE_RELEASE_QUICKLY(IsOurs, Pointer, From, Size)                  \
  if ((IsOurs) && releaseQuickly(Pointer, From, By, Size)) [[likely]]          \
  return

#endif
