// The entry points __deadbyte_quick_NAME, which the plugin calls in place of
// __deadbyte_NAME for the commonest allocators. They take one more argument,
// the Callers of a QuickCaller. All but the usual case goes on by a tail call.
#ifndef DEADBYTE_RUNTIME_ENTRY_QUICKENTRY_H
#define DEADBYTE_RUNTIME_ENTRY_QUICKENTRY_H

#include "runtime/heap/Tiny.h"

#define DEADBYTE_LIST(...) __VA_ARGS__

/// Enter is the body of __deadbyte_NAME. IsOurs says that a call of Named would
/// reach the debug heap, which then holds for good. Shortcut may use By, and
/// returns if it has done the work.
#define DEADBYTE_QUICK_ENTRY(Result, Name, Parameters, Arguments, Enter,       \
                             IsOurs, Shortcut)                                 \
  static Result(*Approved##Name) Parameters;                                   \
  static __attribute__((noinline)) Result slowly_##Name(                       \
      DEADBYTE_LIST Parameters, Result(*Named) Parameters, uint64_t *) {       \
    if (Named != loadRelaxed(Approved##Name) && (IsOurs))                      \
      storeRelaxed(Approved##Name, Named);                                     \
    return Enter(DEADBYTE_CALLER, Named, DEADBYTE_LIST Arguments);             \
  }                                                                            \
  DEADBYTE_EXPORT Result __deadbyte_quick_##Name(DEADBYTE_LIST Parameters,     \
                                                 Result(*Named) Parameters,    \
                                                 uint64_t *Callers) {          \
    if (Named == loadRelaxed(Approved##Name)) [[likely]] {                     \
      QuickCaller By{static_cast<uintptr_t *>(__builtin_frame_address(0)),     \
                     Callers};                                                 \
      Shortcut;                                                                \
      /* Reading it again frees a register meanwhile. */                       \
      Named = loadRelaxed(Approved##Name);                                     \
    }                                                                          \
    [[clang::musttail]] return slowly_##Name(DEADBYTE_LIST Arguments, Named,   \
                                             nullptr);                         \
  }

#define DEADBYTE_ALLOCATE_QUICKLY(Size, Zeroed, From)                          \
  if (void *Made = allocateQuickly(Size, Zeroed, From, By)) [[likely]]         \
  return Made
#define DEADBYTE_RELEASE_QUICKLY(Pointer, From, Size)                          \
  if (releaseQuickly(Pointer, From, By, Size)) [[likely]]                      \
  return

#endif
