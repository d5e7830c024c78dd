// The hooks of abi/RefHooks.h that every target has, and the calls of
// deadbyte.h that concern reference counts.
#include "runtime/platform/Guard.h"
#include "runtime/refs/Reports.h"

#ifdef __linux__
#include "runtime/refs/linux/Lives.h"
#endif

using namespace deadbyte;
using namespace deadbyte::refs;

#ifndef __linux__
/// RefChange.cpp has the faster one for Linux.
DEADBYTE_EXPORT void __deadbyte_ref_change(const RefRule *Rule,
                                           const void *Object, intptr_t Change,
                                           const void *Holder) {
  if (const Guard Hold; Object && !Hold.isNested())
    noteChange(
        {*Rule, addressOf(Object), Change, DEADBYTE_CALLER, addressOf(Holder)});
}
#endif

DEADBYTE_EXPORT void __deadbyte_ref_store(const RefRule *Rule,
                                          const void *Object, int64_t Bits) {
#ifdef __linux__
  if (isFirstCount(*Rule, addressOf(Object)))
    return;
#endif
  if (const Guard Hold; Object && !Hold.isNested())
    noteStore({*Rule, addressOf(Object), 0, DEADBYTE_CALLER}, Bits);
}

DEADBYTE_EXPORT void __deadbyte_ref_mark(const RefRule *Rule,
                                         const void *Object) {
#ifdef __linux__
  if (Rule->Action == RefAction::Create &&
      beginQuickly(*Rule, addressOf(Object)))
    return;
#endif
  Event Made{*Rule, addressOf(Object), 0, DEADBYTE_CALLER};
  const Guard Hold;
  if (!Object || Hold.isNested())
    return;
  if (Rule->Action == RefAction::Create)
    noteCreate(Made);
  else
    noteDestroy(Made);
}

DEADBYTE_EXPORT void __deadbyte_ref_enter(const RefRule *Rule) {
  Local.Teardown = Rule;
  Local.TeardownStack = DEADBYTE_CALLER.FramePointer;
}

DEADBYTE_EXPORT void __deadbyte_ref_leave(const RefRule *Rule) {
  if (Local.Teardown == Rule)
    Local.Teardown = nullptr;
}

// NOLINTBEGIN(readability-identifier-naming)
DEADBYTE_EXPORT void deadbyte_print_history(const volatile void *Object) {
  const Guard Hold;
  printHistory(addressOf(Object));
}

DEADBYTE_EXPORT void deadbyte_set_context(const char *Name, long Number) {
  const Guard Hold;
  if (Hold.isNested() || isInterrupting())
    return;
  const Busy Marked;
  Local.Context = Name ? internLabel(Name, Number) : 0;
}
// NOLINTEND(readability-identifier-naming)
