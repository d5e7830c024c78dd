// Steps from a frame to its caller's, by a frame pointer or an unwind table. No
// read leaves memory that is known to be readable, whatever stack the thread is
// on.
#ifndef DEADBYTE_RUNTIME_STACK_WALKER_H
#define DEADBYTE_RUNTIME_STACK_WALKER_H

#include "abi/Abi.h"
#include "runtime/platform/Thread.h"
#include "runtime/stack/RuleCache.h"
#include "runtime/stack/Stack.h"

#include <ucontext.h>

namespace deadbyte {

/// Strips the signature that AArch64 may put in a saved return address.
constexpr uintptr_t CodeAddressMask = (uintptr_t{1} << 48) - 1;

class Walker {
public:
  /// Low and High bound the part of a stack that is known to be readable.
  DEADBYTE_INLINE Walker(const Caller &From, uintptr_t Low, uintptr_t High)
      : Pc(From.ReturnAddress), Fp(From.FramePointer), Sp(From.StackPointer),
        High(High), OwnStack(Sp >= Low && Sp < High) {
    if (!OwnStack)
      this->High = roundUp(Sp, SmallestPage);
  }

  uintptr_t pc() const { return Pc; }
  uintptr_t stackPointer() const { return Sp; }
  uintptr_t framePointer() const { return Fp; }
  DEADBYTE_INLINE CallRule rule() const {
    return ruleOfCall((Pc & CodeAddressMask) - 1);
  }

  DEADBYTE_INLINE bool canStepByFramePointer() { return canRead(Fp, 2 * Word); }
  DEADBYTE_INLINE bool stepByFramePointer() {
    if (!canStepByFramePointer())
      return false;
    const auto *Saved = pointerTo<const uintptr_t>(Fp);
    Sp = Fp + (2 * Word);
    Fp = Saved[0];
    Pc = Saved[1];
    return true;
  }
  DEADBYTE_INLINE bool stepByRule(const UnwindRule &Rule);
  /// Steps out of a function that has not saved its return address.
  void stepToLeafCaller(const UnwindRule &Rule, uintptr_t LinkRegister) {
    Pc = LinkRegister;
    Sp += Rule.CfaOffset;
  }

  /// Whether the frame pointer is this frame's own, and so leads to its caller.
  DEADBYTE_INLINE bool isLinked(const CallRule &Rule) const;
  /// Takes whichever step suits the frame.
  DEADBYTE_INLINE bool step(const CallRule &Rule);
  /// Steps until it has left an instrumented frame, at most Steps times, and
  /// calls Visit with each return address. False if the stack ends first.
  template <typename Visitor>
  DEADBYTE_INLINE bool leavePrebuilt(unsigned Steps, Visitor Visit) {
    for (bool Foreign = true; Foreign && Steps; --Steps) {
      const CallRule Rule = rule();
      Foreign = !Rule.IsInstrumented || !isLinked(Rule);
      if (!step(Rule))
        return false;
      Visit(Pc);
    }
    return true;
  }

private:
  static constexpr size_t Word = sizeof(uintptr_t);

  DEADBYTE_INLINE bool canRead(uintptr_t Begin, size_t Size) {
    if (Begin < Sp || Begin % Word)
      return false;
    if (__builtin_expect(Begin <= High - Size, 1))
      return true;
    if (OwnStack)
      return false;
    High = probeUpTo(High, Begin + Size);
    return Begin <= High - Size;
  }
  DEADBYTE_INLINE bool stepOutOfSignal();
  static uintptr_t probeUpTo(uintptr_t High, uintptr_t Wanted);

  uintptr_t Pc;
  uintptr_t Fp;
  uintptr_t Sp;
  uintptr_t High;
  bool OwnStack;
#ifdef __aarch64__
  /// The link may be anywhere in a frame, so after one that has no table, Sp is
  /// only a bound.
  bool KnowsSp = true;
#endif
};

DEADBYTE_COLD void extendStack(ThreadState &Thread, uintptr_t Sp);

/// Also sees to it that the next hashOfCallers from this deep succeeds.
DEADBYTE_INLINE Walker walkerFrom(const Caller &From, ThreadState &Thread) {
  if (uintptr_t Here = addressOf(__builtin_frame_address(0));
      Here < Thread.StackLow) [[unlikely]]
    extendStack(Thread, Here);
  return {From, Thread.StackLow, Thread.StackHigh};
}

DEADBYTE_INLINE bool Walker::stepOutOfSignal() {
#ifdef __x86_64__
  if (!canRead(Sp, offsetof(ucontext_t, uc_sigmask)))
    return false;
  const auto &Saved = pointerTo<const ucontext_t>(Sp)->uc_mcontext.gregs;
  const ThreadState &Thread = thisThread();
  // The 1 makes up for the step back that a return address gets.
  *this = Walker({static_cast<uintptr_t>(Saved[REG_RIP]) + 1,
                  static_cast<uintptr_t>(Saved[REG_RBP]),
                  static_cast<uintptr_t>(Saved[REG_RSP]), true},
                 Thread.StackLow, Thread.StackHigh);
  return true;
#else
  // The kernel links the interrupted frame into the chain.
  return stepByFramePointer();
#endif
}

DEADBYTE_INLINE bool Walker::stepByRule(const UnwindRule &Rule) {
  if (Rule.CfaBase < UnwindRule::StackPointer) [[unlikely]] {
    if (Rule.CfaBase == UnwindRule::SignalFrame)
      return stepOutOfSignal();
    return Rule.CfaBase == UnwindRule::Unknown && stepByFramePointer();
  }
  uintptr_t Cfa =
      (Rule.CfaBase == UnwindRule::StackPointer ? Sp : Fp) + Rule.CfaOffset;
  if (!Rule.ReturnAddressOffset ||
      !canRead(Cfa + Rule.ReturnAddressOffset, Word))
    return false;
  if (Rule.FramePointerOffset && canRead(Cfa + Rule.FramePointerOffset, Word))
    Fp = *pointerTo<const uintptr_t>(Cfa + Rule.FramePointerOffset);
  Pc = *pointerTo<const uintptr_t>(Cfa + Rule.ReturnAddressOffset) &
       CodeAddressMask;
  Sp = Cfa;
  return true;
}

DEADBYTE_INLINE bool Walker::isLinked(const CallRule &Rule) const {
#ifdef __aarch64__
  // GCC's tables go by the stack pointer even where there is a frame pointer.
  if (Rule.CfaBase == UnwindRule::StackPointer)
    return Rule.FramePointerOffset &&
           (!KnowsSp || Fp == Sp + Rule.CfaOffset + Rule.FramePointerOffset);
#endif
  return Rule.CfaBase == UnwindRule::FramePointer ||
         (Rule.CfaBase == UnwindRule::Unknown && Rule.IsInstrumented);
}

DEADBYTE_INLINE bool Walker::step(const CallRule &Rule) {
#ifdef __aarch64__
  const uintptr_t Link = Fp;
  if (!isLinked(Rule) && Rule.CfaBase != UnwindRule::Unknown)
    return KnowsSp && stepByRule(Rule);
  if (!stepByFramePointer())
    return false;
  KnowsSp = Rule.CfaBase != UnwindRule::Unknown;
  if (KnowsSp)
    Sp = Link - Rule.FramePointerOffset;
  return true;
#else
  return isLinked(Rule) ? stepByFramePointer() : stepByRule(Rule);
#endif
}

} // namespace deadbyte

#endif
