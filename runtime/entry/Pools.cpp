// The hooks that the plugin puts in a program's own allocators, and its calls
// for AddressSanitizer's manual poisoning.
#include "runtime/pool/Hook.h"
#include "runtime/pool/Lookup.h"
#include "runtime/pool/Surroundings.h"
#include "runtime/pool/linux/ManualPoison.h"
#include "runtime/pool/linux/Memory.h"
#include "runtime/pool/linux/ShortPath.h"

using namespace deadbyte;
using namespace deadbyte::pool;

/// Whether a realloc to no bytes is its heap's way to free.
static bool onlyFrees(const PoolRule &Rule) {
  const auto *Of = static_cast<const Heap *>(loadAcquire(Rule.State));
  return Of && Of->hasOnlyRealloc() && !(Rule.Facts.Flags & KeepsAtZero);
}

static DEADBYTE_INLINE bool enter(PoolRole Role, Hook &This, PoolRule &Rule,
                                  const Caller &From, RoleHook Enter) {
  const PoolCall &Call = This.Call;
  const bool Resizes = Role == PoolRole::Realloc;
  if (Role == PoolRole::Alloc || (Resizes && !Call.Ptr)) {
    if (!startHook(Rule, This, From)) [[unlikely]]
      return true;
    if (!enterAlloc(This))
      return false;
    startBody(This);
    return true;
  }
  if ((Role == PoolRole::Free || (Resizes && !Call.Size && onlyFrees(Rule))) &&
      tryToFree(Rule, Call, From))
    return false;
  return enterCall(Rule, This, From, Enter);
}

static DEADBYTE_INLINE bool leave(PoolRole Role, Hook &This, RoleHook Leave) {
  if ((Role == PoolRole::Alloc || Role == PoolRole::Realloc) &&
      tryToRecord(This))
    return false;
  return leaveCall(This, Leave);
}

#define DEADBYTE_POOL_ROLE(Role, Name, Hooks)                                  \
  DEADBYTE_EXPORT bool __deadbyte_pool_enter_##Name(Hook *This,                \
                                                    PoolRule *Rule) {          \
    return enter(PoolRole::Role, *This, *Rule, DEADBYTE_CALLER, enter##Hooks); \
  }                                                                            \
  DEADBYTE_EXPORT bool __deadbyte_pool_leave_##Name(Hook *This) {              \
    return leave(PoolRole::Role, *This, leave##Hooks);                         \
  }
#include "abi/PoolRoles.def"

DEADBYTE_EXPORT uintptr_t __deadbyte_pool_enter_callback(uintptr_t Argument) {
  return enterCallback(Argument);
}

DEADBYTE_EXPORT void __deadbyte_pool_leave_callback(uintptr_t Token) {
  leaveCallback(Token);
}

DEADBYTE_EXPORT void __deadbyte_pool_leave_stack(uintptr_t Begin,
                                                 uintptr_t End) {
  leaveStack(Begin, End, DEADBYTE_CALLER);
}

DEADBYTE_EXPORT void __deadbyte_pool_overwrite(uintptr_t Address, size_t Size) {
  if (Size && !isValidInEntries(Address, Size))
    withPoolsLocked([&] { noteOverwritten(Address, Size); });
}

DEADBYTE_EXPORT void __deadbyte_pool_unload(const void *Replay) {
  forgetReplay(Replay);
}

DEADBYTE_EXPORT void __deadbyte_poison_memory_region(uintptr_t Begin,
                                                     size_t Size) {
  if (!Size)
    return;
  Site Where = captureSite(DEADBYTE_CALLER);
  withPoolsLocked([&] {
    startSurroundings();
    addManualPoison(Begin, Begin + Size, Where);
  });
}

DEADBYTE_EXPORT void __deadbyte_unpoison_memory_region(uintptr_t Begin,
                                                       size_t Size) {
  withPoolsLocked([&] { removeManualPoison(Begin, Begin + Size); });
}

DEADBYTE_EXPORT int __deadbyte_address_is_poisoned(uintptr_t Address) {
  return !isValidRange(Address, 1);
}

DEADBYTE_EXPORT uintptr_t __deadbyte_region_is_poisoned(uintptr_t Begin,
                                                        size_t Size) {
  if (isValidRange(Begin, Size))
    return 0;
  while (--Size && isValidRange(Begin, 1))
    ++Begin;
  return Begin;
}

// Under the names of compiler-rt's header, for calls that were not rewritten.
#define DEADBYTE_ASAN_NAME(Name)                                               \
  DEADBYTE_REPLACEABLE decltype(__deadbyte_##Name) __asan_##Name               \
      __attribute__((alias("__deadbyte_" #Name)));
DEADBYTE_ASAN_NAME(poison_memory_region)
DEADBYTE_ASAN_NAME(unpoison_memory_region)
DEADBYTE_ASAN_NAME(address_is_poisoned)
DEADBYTE_ASAN_NAME(region_is_poisoned)
