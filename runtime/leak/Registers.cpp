#include "runtime/leak/Registers.h"
#include "runtime/platform/Linux.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

namespace deadbyte::leak {

#ifdef __x86_64__

__attribute__((naked, noinline)) long
callWithSavedRegisters(long, long (*)(long, const SavedCall &)) {
  asm("push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
      "mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"
      "push %rbx; push %r12; push %r13; push %r14; push %r15; push $0\n"
      "mov %rsi, %rax; mov %rsp, %rsi; call *%rax\n"
      "leave; .cfi_def_cfa %rsp, 8; ret");
}

Caller interruptedAt(const ucontext_t &Context) {
  const auto &Saved = Context.uc_mcontext.gregs;
  return {static_cast<uintptr_t>(Saved[REG_RIP]),
          static_cast<uintptr_t>(Saved[REG_RBP]),
          static_cast<uintptr_t>(Saved[REG_RSP]), true};
}

uintptr_t linkRegister(const ucontext_t & /*Context*/) { return 0; }

Range generalRegisters(const ucontext_t &Context) {
  const auto &Saved = Context.uc_mcontext.gregs;
  return {addressOf(&Saved[0]), addressOf(&Saved[REG_RIP])};
}

static Range vectorRegisters(const ucontext_t &Context) {
  const uintptr_t Begin = addressOf(Context.uc_mcontext.fpregs);
  if (!Begin)
    return {};
  // The kernel notes at the end of the old layout how long the new one is.
  constexpr size_t OldSize = 512;
  const auto *Note =
      pointerTo<const _fpx_sw_bytes>(Begin + OldSize - sizeof(_fpx_sw_bytes));
  return {Begin, Begin + (Note->magic1 == FP_XSTATE_MAGIC1 ? Note->xstate_size
                                                           : OldSize)};
}

RegisterSet callersRegisters(const ucontext_t &Context) {
  const auto &Saved = Context.uc_mcontext.gregs;
  return {{{addressOf(&Saved[REG_R12]), addressOf(&Saved[REG_RAX])}}};
}

static constexpr Text SystemCallCode = "\x0F\x05";
static long resultOf(const ucontext_t &Context) {
  return Context.uc_mcontext.gregs[REG_RAX];
}

void repeatSystemCall(ucontext_t &Context, long Number,
                      long /*FirstArgument*/) {
  Context.uc_mcontext.gregs[REG_RIP] -= SystemCallCode.size();
  Context.uc_mcontext.gregs[REG_RAX] = Number;
}

static uintptr_t returnAddressOf(const ucontext_t &Made) {
  return wordAt(interruptedAt(Made).StackPointer);
}

size_t offsetOfTlsVector() { return WordBytes; }

#else

__attribute__((naked, noinline)) long
callWithSavedRegisters(long, long (*)(long, const SavedCall &)) {
  asm("stp x29, x30, [sp, -16]!; mov x29, sp\n"
      ".cfi_def_cfa x29, 16; .cfi_offset x29, -16; .cfi_offset x30, -8\n"
      "stp x19, x20, [sp, -16]!; stp x21, x22, [sp, -16]!\n"
      "stp x23, x24, [sp, -16]!; stp x25, x26, [sp, -16]!\n"
      "stp x27, x28, [sp, -16]!; stp d8, d9, [sp, -16]!\n"
      "stp d10, d11, [sp, -16]!; stp d12, d13, [sp, -16]!\n"
      "stp d14, d15, [sp, -16]!\n"
      "mov x2, x1; mov x1, sp; blr x2\n"
      "mov sp, x29; ldp x29, x30, [sp], 16\n"
      ".cfi_def_cfa sp, 0; .cfi_restore x29; .cfi_restore x30; ret");
}

Caller interruptedAt(const ucontext_t &Context) {
  const mcontext_t &Saved = Context.uc_mcontext;
  return {Saved.pc, Saved.regs[29], Saved.sp, true};
}

uintptr_t linkRegister(const ucontext_t &Context) {
  return Context.uc_mcontext.regs[30];
}

Range generalRegisters(const ucontext_t &Context) {
  const mcontext_t &Saved = Context.uc_mcontext;
  return {addressOf(&Saved.regs[0]), addressOf(&Saved.pc)};
}

static Range vectorRegisters(const ucontext_t &Context) {
  // Records of a 32-bit type and size follow each other, up to an empty one.
  const Range Room = rangeOf(Context.uc_mcontext.__reserved);
  uintptr_t End = Room.Begin;
  while (End < Room.End && pointerTo<const uint32_t>(End)[1])
    End += pointerTo<const uint32_t>(End)[1];
  return {Room.Begin, min(End, Room.End)};
}

RegisterSet callersRegisters(const ucontext_t &Context) {
  const auto &Saved = Context.uc_mcontext.regs;
  return {{{addressOf(&Saved[0]), addressOf(&Saved[3])},
           {addressOf(&Saved[19]), addressOf(&Saved[30])},
           vectorRegisters(Context)}};
}

static constexpr Text SystemCallCode("\x01\x00\x00\xD4", 4);
static long resultOf(const ucontext_t &Context) {
  return static_cast<long>(Context.uc_mcontext.regs[0]);
}

void repeatSystemCall(ucontext_t &Context, long /*Number*/,
                      long FirstArgument) {
  Context.uc_mcontext.pc -= SystemCallCode.size();
  Context.uc_mcontext.regs[0] = FirstArgument;
}

static uintptr_t returnAddressOf(const ucontext_t &Made) {
  return linkRegister(Made);
}

size_t offsetOfTlsVector() {
  return addressOf(__builtin_thread_pointer()) - pthread_self();
}

#endif

RegisterSet allRegisters(const ucontext_t &Context) {
  return {{generalRegisters(Context), vectorRegisters(Context)}};
}

static bool isSystemCall(uintptr_t Code) {
  return isReadable(roundDown(Code, WordBytes)) &&
         Text(pointerTo<const char>(Code), SystemCallCode.size()) ==
             SystemCallCode;
}

bool isAtSystemCall(const ucontext_t &Context) {
  const uintptr_t Next = interruptedAt(Context).ReturnAddress;
  return isSystemCall(Next) || isSystemCall(Next - SystemCallCode.size());
}

bool hasCutSystemCallShort(const ucontext_t &Context) {
  return resultOf(Context) == -EINTR &&
         isSystemCall(interruptedAt(Context).ReturnAddress -
                      SystemCallCode.size());
}

uintptr_t fiberReturnAddress() {
  uintptr_t Stack[32];
  ucontext_t Made{};
  Made.uc_stack = {.ss_sp = Stack, .ss_flags = 0, .ss_size = sizeof(Stack)};
  makecontext(&Made, [] {}, 0);
  return returnAddressOf(Made);
}

} // namespace deadbyte::leak
