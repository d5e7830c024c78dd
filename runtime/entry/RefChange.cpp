// The hooks of a retain or a release. The two usual ones pass the event along
// by tail calls, each of which takes the hook's place on the stack, so that the
// usual event needs no frame.
#include "runtime/refs/linux/FastPath.h"
#include "runtime/refs/linux/Lives.h"

using namespace deadbyte;
using namespace deadbyte::refs;

DEADBYTE_EXPORT void __deadbyte_ref_change(const RefRule *Rule,
                                           const void *Object, intptr_t Change,
                                           const void *Holder,
                                           uint64_t *Callers) {
  Event Made{*Rule,           addressOf(Object), Change,
             DEADBYTE_CALLER, addressOf(Holder), Callers != nullptr};
  if (!Object)
    return;
  uint64_t Unshared = 0;
  uint64_t &Above = Callers ? *Callers : Unshared;
  if (!Above)
    Above = hashOfCallers(Made.From.FramePointer, depthOf(Made));
  OriginId From =
      KnownOrigins.find(hashOfEvent(Above, Made.From.ReturnAddress, Change));
  beginQuickly(*Rule, Made.Object);
  if (!From || !tryNoteChange(*Rule, Made.key(), Change, Made.Holder, From))
    noteChange(Made);
}

// A tail call needs the same types on both sides. Up to the look-up of the
// origin, Subject is the object; from then on it is the key, and Extra is the
// origin or 0.
#define DEADBYTE_STAGE(Name)                                                   \
  void Name(const RefRule *Rule, uintptr_t Subject, uintptr_t Holder,          \
            uintptr_t Extra)
#define DEADBYTE_PASS_TO(Name, Subject, Extra)                                 \
  [[clang::musttail]] return Name<By>(Rule, Subject, Holder, Extra)

template <intptr_t By> static DEADBYTE_STAGE(noteSlowly);

template <intptr_t By> static DEADBYTE_INLINE DEADBYTE_STAGE(noteQuickly) {
  if (!tryNoteChange(*Rule, Subject, By, Holder, Extra)) [[unlikely]]
    DEADBYTE_PASS_TO(noteSlowly, Subject, Extra);
}

template <intptr_t By>
static __attribute__((noinline)) DEADBYTE_STAGE(noteOutOfLine) {
  DEADBYTE_PASS_TO(noteQuickly, Subject, Extra);
}

template <intptr_t By> __attribute__((noinline)) DEADBYTE_STAGE(noteSlowly) {
  uintptr_t Object = objectOf(*Rule, Subject);
  if (Extra && beginQuickly(*Rule, Object))
    DEADBYTE_PASS_TO(noteOutOfLine, Subject, Extra);
  if (Object)
    noteChange({*Rule, Object, By, DEADBYTE_CALLER, Holder, true});
}

/// Extra is the event's hash.
template <intptr_t By>
static __attribute__((noinline)) DEADBYTE_STAGE(searchForOrigin) {
  if (OriginId From = KnownOrigins.find(Extra))
    DEADBYTE_PASS_TO(noteOutOfLine, keyOf(*Rule, Subject), From);
  DEADBYTE_PASS_TO(noteSlowly, keyOf(*Rule, Subject), 0);
}

/// Extra is the callers' hash itself.
template <intptr_t By> static DEADBYTE_INLINE DEADBYTE_STAGE(findOrigin) {
  uint64_t Hash =
      hashOfEvent(Extra, addressOf(__builtin_return_address(0)), By);
  OriginId From = 0;
  if (!KnownOrigins.findAtHome(Hash, From)) [[unlikely]]
    DEADBYTE_PASS_TO(searchForOrigin, Subject, Hash);
  DEADBYTE_PASS_TO(noteQuickly, keyOf(*Rule, Subject), From);
}

template <intptr_t By>
static __attribute__((noinline)) DEADBYTE_STAGE(findCallers) {
  uint64_t Above =
      hashOfCallers(DEADBYTE_CALLER.FramePointer, Settings.RefStackDepth);
  *pointerTo<uint64_t>(Extra) = Above;
  DEADBYTE_PASS_TO(findOrigin, Subject, Above);
}

template <intptr_t By> static DEADBYTE_INLINE DEADBYTE_STAGE(changeBy) {
  uint64_t Above = *pointerTo<const uint64_t>(Extra);
  if (!Above) [[unlikely]]
    DEADBYTE_PASS_TO(findCallers, Subject, Extra);
  DEADBYTE_PASS_TO(findOrigin, Subject, Above);
}

DEADBYTE_EXPORT DEADBYTE_STAGE(__deadbyte_ref_retain) {
  constexpr intptr_t By = 1;
  DEADBYTE_PASS_TO(changeBy, Subject, Extra);
}

DEADBYTE_EXPORT DEADBYTE_STAGE(__deadbyte_ref_release) {
  constexpr intptr_t By = -1;
  DEADBYTE_PASS_TO(changeBy, Subject, Extra);
}
