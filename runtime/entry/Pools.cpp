// The hooks that the plugin puts in a program's own allocators, and its calls
// for AddressSanitizer's manual poisoning.
#include "runtime/pool/Hook.h"
#include "runtime/pool/Lookup.h"
#include "runtime/pool/Surroundings.h"
#include "runtime/pool/linux/ManualPoison.h"
#include "runtime/pool/linux/Memory.h"

using namespace deadbyte;
using namespace deadbyte::pool;

DEADBYTE_EXPORT bool __deadbyte_pool_enter(PoolRule *Rule, PoolCall *Call) {
  return enterCall(*Rule, *Call, DEADBYTE_CALLER);
}

DEADBYTE_EXPORT bool __deadbyte_pool_leave(PoolRule *Rule, PoolCall *Call) {
  return leaveCall(*Rule, *Call, DEADBYTE_CALLER);
}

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
