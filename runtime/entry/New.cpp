// Every form of new and delete, under its usual name and as the plugin's entry
// point, in the way of Malloc.cpp. Once a program replaces any form, ours
// behave as the C++ library's do: they forward to the basic forms, and those to
// malloc and free.
#include "runtime/entry/CxxLibrary.h"
#include "runtime/entry/HostBlocks.h"
#include "runtime/entry/Malloc.h"
#include "runtime/entry/QuickEntry.h"

#include <stdlib.h>

using namespace deadbyte;

namespace {

enum Trait : unsigned char { Basic = 0, Array = 1, Aligned = 2, NoThrow = 4 };

using Tag = const void *;

} // namespace

// X(Name, Result, Parameters, Arguments, Call), where Call does the work. In
// it, R is whether any form is replaced.
// clang-format off
#define DEADBYTE_NEW_FORMS(X, Name, Shape)                                     \
  X(Name##m, void *, (size_t S), (S), doNew<Shape>(By, R, S, 0))               \
  X(Name##mRKSt9nothrow_t, void *, (size_t S, Tag T), (S, T),                  \
    doNew<(Shape) | NoThrow>(By, R, S, 0))                                     \
  X(Name##mSt11align_val_t, void *, (size_t S, size_t A), (S, A),              \
    doNew<(Shape) | Aligned>(By, R, S, A))                                     \
  X(Name##mSt11align_val_tRKSt9nothrow_t, void *, (size_t S, size_t A, Tag T), \
    (S, A, T), doNew<(Shape) | Aligned | NoThrow>(By, R, S, A))
#define DEADBYTE_DELETE_FORMS(X, Name, Shape)                                  \
  X(Name, void, (void *P), (P), doDelete<Shape>(By, R, P, Unstated, 0, true))  \
  X(Name##m, void, (void *P, size_t S), (P, S),                                \
    doDelete<Shape>(By, R, P, S, 0))                                           \
  X(Name##RKSt9nothrow_t, void, (void *P, Tag T), (P, T),                      \
    doDelete<Shape>(By, R, P, Unstated, 0))                                    \
  X(Name##St11align_val_t, void, (void *P, size_t A), (P, A),                  \
    doDelete<(Shape) | Aligned>(By, R, P, Unstated, A, true))                  \
  X(Name##mSt11align_val_t, void, (void *P, size_t S, size_t A), (P, S, A),    \
    doDelete<(Shape) | Aligned>(By, R, P, S, A))                               \
  X(Name##St11align_val_tRKSt9nothrow_t, void, (void *P, size_t A, Tag T),     \
    (P, A, T), doDelete<(Shape) | Aligned>(By, R, P, Unstated, A))
#define DEADBYTE_OPERATORS(X)                                                  \
  DEADBYTE_NEW_FORMS(X, _Znw, Basic)                                           \
  DEADBYTE_NEW_FORMS(X, _Zna, Array)                                           \
  DEADBYTE_DELETE_FORMS(X, _ZdlPv, Basic)                                      \
  DEADBYTE_DELETE_FORMS(X, _ZdaPv, Array)
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier,readability-identifier-naming)
#define DEADBYTE_DECLARE(Name, Result, Parameters, Arguments, Call)            \
  extern "C" Result own##Name Parameters;                                      \
  DEADBYTE_EXPORT Result Name Parameters                                       \
      __attribute__((weak, alias("own" #Name)));                               \
  /* The program's own version, in a library that was loaded after ours. */    \
  static Result(*Shadowed##Name) Parameters;
DEADBYTE_OPERATORS(DEADBYTE_DECLARE)

static enum : unsigned char { Unasked, AllOurs, SomeReplaced } Operators;
/// Whether every form leads to the malloc and free of a host.
static bool AllLeadToHost;

static DEADBYTE_COLD bool findReplacements() {
  bool Replaced = !ownsMalloc();
  bool Plain = Replaced;
#define DEADBYTE_FIND(Name, Result, Parameters, Arguments, Call)               \
  Shadowed##Name =                                                             \
      reinterpret_cast<Result(*) Parameters>(findShadowedOperator(#Name));     \
  Replaced |= Shadowed##Name || &Name != &own##Name;                           \
  Plain = Plain && !Shadowed##Name &&                                          \
          host::isPlainOperator(reinterpret_cast<uintptr_t>(&Name));
  DEADBYTE_OPERATORS(DEADBYTE_FIND)
  storeRelaxed(AllLeadToHost, Plain);
  storeRelease(Operators, Replaced ? SomeReplaced : AllOurs);
  return Replaced;
}

static DEADBYTE_INLINE bool isAnyReplaced() {
  auto Known = loadAcquire(Operators);
  return Known != AllOurs && (Known == SomeReplaced || findReplacements());
}

static constexpr Family familyOf(unsigned Traits) {
  return Traits & Array ? Family::NewArray : Family::New;
}

static DEADBYTE_INLINE void *tryNew(unsigned Traits, const Caller &By,
                                    size_t Size, size_t Alignment) {
  return Traits & Aligned
             ? allocateAligned(Size, Alignment, familyOf(Traits), By)
             : allocate(Size, familyOf(Traits), By);
}

static void *forwardNew(unsigned Traits, size_t Size, size_t Alignment) {
  if (Traits & Array)
    return Traits & Aligned ? _ZnamSt11align_val_t(Size, Alignment)
                            : _Znam(Size);
  return Traits & Aligned ? _ZnwmSt11align_val_t(Size, Alignment) : _Znwm(Size);
}

static __attribute__((noinline)) void *
newSlowly(unsigned Traits, const Caller &By, size_t Size, size_t Alignment) {
  bool Replaced = isAnyReplaced();
  if (Traits & NoThrow)
    return nullOnException([&] {
      return Replaced ? forwardNew(Traits, Size, Alignment)
                      : newSlowly(Traits & ~NoThrow, By, Size, Alignment);
    });
  if (Replaced && (Traits & Array))
    return forwardNew(Traits & ~Array, Size, Alignment);
  // Without replacements, the first try has been made and has failed.
  for (bool Tried = !Replaced;; Tried = true) {
    if (Tried)
      callNewHandlerOrThrow();
    void *Block = nullptr;
    if (!Replaced)
      Block = tryNew(Traits, By, Size, Alignment);
    else
      Block = Traits & Aligned ? aligned_alloc(Alignment, Size) : malloc(Size);
    if (Block)
      return Block;
  }
}

template <unsigned Traits>
static DEADBYTE_INLINE void *doNew(const Caller &By, bool Replaced, size_t Size,
                                   size_t Alignment) {
  if (!Replaced) [[likely]] {
    void *Block = tryNew(Traits, By, Size, Alignment);
    if (Block || ((Traits & NoThrow) && !hasNewHandler())) [[likely]]
      return Block;
  }
  return newSlowly(Traits, By, Size, Alignment);
}

/// IsShortest marks the forms to which the sized and nothrow ones forward.
template <unsigned Traits>
static DEADBYTE_INLINE void doDelete(const Caller &By, bool Replaced,
                                     void *Block, size_t Size, size_t Alignment,
                                     bool IsShortest = false) {
  if (!Replaced) [[likely]] {
    if (Block)
      release(Block, familyOf(Traits), By, Size,
              Traits & Aligned ? Alignment : BlockAlignment);
  } else if (IsShortest && !(Traits & Array)) {
    free(Block);
  } else if (Traits & Aligned) {
    (Traits & Array && !IsShortest ? _ZdaPvSt11align_val_t
                                   : _ZdlPvSt11align_val_t)(Block, Alignment);
  } else {
    (Traits & Array && !IsShortest ? _ZdaPv : _ZdlPv)(Block);
  }
}

/// Stands for a call of an operator that does not use our heap. Form
/// gives each operator an Approved of its own.
template <auto Form, typename Result, typename First, typename... Others>
static __attribute__((noinline)) Result
callNamed(const Caller &By, Result (*Named)(First, Others...), First Subject,
          Others... Rest) {
  static decltype(Named) Approved;
  if (Named != loadRelaxed(Approved)) {
    if (!isAnyReplaced() || !AllLeadToHost ||
        !host::isPlainOperator(reinterpret_cast<uintptr_t>(Named)))
      return Named(Subject, Rest...);
    storeRelaxed(Approved, Named);
  }
  if constexpr (__is_pointer(Result))
    return host::noteNew(By, Named(Subject, Rest...), Subject);
  else
    host::holdDeleted(By, Subject);
}

#define DEADBYTE_DEFINE(Name, Result, Parameters, Arguments, Call)             \
  Result own##Name Parameters {                                                \
    bool R = isAnyReplaced();                                                  \
    if (R && Shadowed##Name)                                                   \
      return Shadowed##Name Arguments;                                         \
    Caller By = DEADBYTE_FOREIGN_CALLER;                                       \
    return Call;                                                               \
  }                                                                            \
  static DEADBYTE_INLINE Result enter##Name(                                   \
      const Caller &By, Result(*Named) Parameters, DEADBYTE_LIST Parameters) { \
    if (Named != own##Name || isAnyReplaced()) [[unlikely]]                    \
      return callNamed<own##Name>(By, Named, DEADBYTE_LIST Arguments);         \
    constexpr bool R = false;                                                  \
    return Call;                                                               \
  }                                                                            \
  DEADBYTE_EXPORT Result __deadbyte_##Name(DEADBYTE_LIST Parameters,           \
                                           Result(*Named) Parameters) {        \
    return enter##Name(DEADBYTE_CALLER, Named, DEADBYTE_LIST Arguments);       \
  }
DEADBYTE_OPERATORS(DEADBYTE_DEFINE)

#define DEADBYTE_QUICK(Result, Name, Parameters, Arguments, Shortcut)          \
  DEADBYTE_QUICK_ENTRY(Result, Name, Parameters, Arguments, enter##Name,       \
                       Named == own##Name && !isAnyReplaced(), Shortcut)
#define DEADBYTE_QUICK_FORMS(New, Delete, From)                                \
  DEADBYTE_QUICK(void *, New, (size_t S), (S),                                 \
                 DEADBYTE_ALLOCATE_QUICKLY(S, false, From))                    \
  DEADBYTE_QUICK(void, Delete, (void *P), (P),                                 \
                 DEADBYTE_RELEASE_QUICKLY(P, From, Unstated))                  \
  DEADBYTE_QUICK(void, Delete##m, (void *P, size_t S), (P, S),                 \
                 if (S <= LargestTiny) DEADBYTE_RELEASE_QUICKLY(P, From, S))
DEADBYTE_QUICK_FORMS(_Znwm, _ZdlPv, Family::New)
DEADBYTE_QUICK_FORMS(_Znam, _ZdaPv, Family::NewArray)
// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier,readability-identifier-naming)
