// The hook of a retain or a release. It passes the event along by tail calls,
// each of which takes the hook's place on the stack, so that the usual event
// needs no frame and few registers.
#include "runtime/refs/linux/FastPath.h"

using namespace deadbyte;
using namespace deadbyte::refs;

#define DEADBYTE_HOOK(Name)                                                    \
  void Name(const RefRule *Rule, const void *Object,                           \
            [[maybe_unused]] intptr_t Change, const void *Holder,              \
            uint64_t *Callers)
#define DEADBYTE_PASS_TO(Name, Change)                                         \
  [[clang::musttail]] return Name(Rule, Object, Change, Holder, Callers)

static __attribute__((noinline)) DEADBYTE_HOOK(changeSlowly) {
  if (!Object)
    return;
  Event Made{*Rule,           addressOf(Object), Change,
             DEADBYTE_CALLER, addressOf(Holder), Callers};
  uint64_t Above = Callers && *Callers ? *Callers
                                       : hashOfCallers(Made.From.FramePointer,
                                                       depthFor(Callers));
  beginQuickly(*Rule, Made.Object);
  if (!tryNoteChange(*Rule, Made.Object, Change, Made.Holder, Above,
                     Made.From.ReturnAddress))
    noteChange(Made);
}

template <intptr_t By>
static __attribute__((noinline)) DEADBYTE_HOOK(changeInKnownFrame) {
  if (!tryNoteChange(*Rule, addressOf(Object), By, addressOf(Holder), *Callers,
                     addressOf(__builtin_return_address(0)))) [[unlikely]]
    DEADBYTE_PASS_TO(changeSlowly, By);
}

template <intptr_t By>
static __attribute__((noinline)) DEADBYTE_HOOK(changeInNewFrame) {
  *Callers =
      hashOfCallers(DEADBYTE_CALLER.FramePointer, Settings.RefStackDepth);
  DEADBYTE_PASS_TO(changeInKnownFrame<By>, By);
}

template <intptr_t By> static DEADBYTE_INLINE DEADBYTE_HOOK(changeBy) {
  if (*Callers)
    DEADBYTE_PASS_TO(changeInKnownFrame<By>, By);
  DEADBYTE_PASS_TO(changeInNewFrame<By>, By);
}

DEADBYTE_EXPORT DEADBYTE_HOOK(__deadbyte_ref_change) {
  if (!Callers) [[unlikely]]
    DEADBYTE_PASS_TO(changeSlowly, Change);
  if (Change == -1)
    DEADBYTE_PASS_TO(changeBy<-1>, -1);
  if (Change == 1)
    DEADBYTE_PASS_TO(changeBy<1>, 1);
  DEADBYTE_PASS_TO(changeSlowly, Change);
}
