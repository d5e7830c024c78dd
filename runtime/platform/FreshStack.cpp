#include "runtime/platform/FreshStack.h"
#include "runtime/platform/Linux.h"

#include <signal.h>

namespace deadbyte {

using StackBody = void (*)(const void *);

#ifdef __x86_64__
__attribute__((naked, noinline)) static void
callOnStack(const void *, StackBody, uintptr_t /*Top*/) {
  asm("push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
      "mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
      "mov %rdx, %rsp; call *%rsi\n"
      "leave; .cfi_def_cfa %rsp, 8; ret");
}
#else
__attribute__((naked, noinline)) static void
callOnStack(const void *, StackBody, uintptr_t /*Top*/) {
  asm("stp x29, x30, [sp, -16]!; mov x29, sp\n"
      ".cfi_def_cfa x29, 16; .cfi_offset x29, -16; .cfi_offset x30, -8\n"
      "mov sp, x2; blr x1\n"
      "mov sp, x29; ldp x29, x30, [sp], 16\n"
      ".cfi_def_cfa sp, 0; .cfi_restore x29; .cfi_restore x30; ret");
}
#endif

void withFreshStack(FunctionRef<void(uintptr_t, uintptr_t)> Body) {
  constexpr size_t Bytes = 256 * KiB;
  const uintptr_t Begin = mapPages(Bytes);
  if (!Begin) {
    Body(0, 0);
    return;
  }
  auto Call = [&] {
    // The kernel would take a signal stack that we have left for unused.
    const stack_t None{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
    stack_t Before{};
    systemCall(SYS_sigaltstack, &None, &Before);
    Body(Begin, Begin + Bytes);
    systemCall(SYS_sigaltstack, &Before, 0);
  };
  callOnStack(
      &Call,
      [](const void *Self) { (*static_cast<const decltype(Call) *>(Self))(); },
      Begin + Bytes);
  unmapPages(Begin, Bytes);
}

} // namespace deadbyte
