// Walks the stack: by unwind tables through prebuilt code, and by frame
// pointers from the first instrumented frame on. No read leaves memory that is
// known to be readable, whatever stack the thread is on.
#include "abi/Abi.h"
#include "runtime/base/Options.h"
#include "runtime/platform/Linux.h"
#include "runtime/platform/Thread.h"
#include "runtime/stack/Depot.h"
#include "runtime/stack/QuickSite.h"
#include "runtime/stack/UnwindRule.h"

#include <ucontext.h>

namespace deadbyte {

static constexpr size_t Word = sizeof(uintptr_t);
/// Strips the signature that AArch64 may put in a saved return address.
static constexpr uintptr_t CodeAddressMask = (uintptr_t{1} << 48) - 1;

constinit uint64_t CodeGeneration;

namespace {

/// An UnwindRule and its instruction in one word, so that threads can share the
/// cache without a lock.
struct PackedRule {
  uint64_t CfaBase : 3;
  uint64_t Instrumented : 1;
  uint64_t CfaWords : 14;
  uint64_t ReturnAddressWords : 6;
  uint64_t FramePointerWords : 6;
  uint64_t Tag : 34;
};

constexpr unsigned RuleCacheBits = 14;
uint64_t RuleCache[1U << RuleCacheBits];

class Walker {
public:
  DEADBYTE_INLINE Walker(const Caller &From, uintptr_t Low, uintptr_t High)
      : Pc(From.ReturnAddress), Fp(From.FramePointer), Sp(From.StackPointer),
        High(High), OwnStack(Sp >= Low && Sp < High) {
    if (!OwnStack)
      this->High = roundUp(Sp, SmallestPage);
  }

  /// Calls Visit with up to Depth return addresses.
  template <typename Visitor>
  DEADBYTE_INLINE void walk(bool Foreign, unsigned Depth, Visitor Visit) {
    Visit(Pc);
    for (; Foreign && Depth > 1; --Depth) {
      UnwindRule Rule = cachedRule(Pc - 1, Foreign);
      if (!stepByRule(Rule))
        return;
      Visit(Pc);
    }
    for (; Depth > 1 && stepByFramePointer(); --Depth)
      Visit(Pc);
  }

  DEADBYTE_INLINE bool stepByRule(const UnwindRule &Rule);
  uintptr_t pc() const { return Pc; }
  /// Steps out of a function that has not saved its return address.
  void stepToLeafCaller(const UnwindRule &Rule, uintptr_t LinkRegister) {
    Pc = LinkRegister;
    Sp += Rule.CfaOffset;
  }

private:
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
  DEADBYTE_INLINE bool stepByFramePointer() {
    if (!canRead(Fp, 2 * Word))
      return false;
    const auto *Saved = pointerTo<const uintptr_t>(Fp);
    Sp = Fp + (2 * Word);
    Fp = Saved[0];
    Pc = Saved[1];
    return true;
  }
  DEADBYTE_INLINE bool stepOutOfSignal();
  static uintptr_t probeUpTo(uintptr_t High, uintptr_t Wanted);
  static DEADBYTE_INLINE UnwindRule cachedRule(uintptr_t Instruction,
                                               bool &Foreign);

  uintptr_t Pc;
  uintptr_t Fp;
  uintptr_t Sp;
  uintptr_t High;
  bool OwnStack;
};

} // namespace

/// On a fiber or a signal stack, nothing says where the stack ends.
uintptr_t Walker::probeUpTo(uintptr_t High, uintptr_t Wanted) {
  constexpr size_t LargestFrame = 256 * KiB;
  if (Wanted - High > LargestFrame)
    return High;
  while (High < Wanted && isReadable(High))
    High += SmallestPage;
  return High;
}

/// Clears Foreign once frame pointers can be trusted from here on.
UnwindRule Walker::cachedRule(uintptr_t Instruction, bool &Foreign) {
  uint64_t &Slot = RuleCache[Instruction % (1U << RuleCacheBits)];
  auto Packed = __builtin_bit_cast(PackedRule, loadRelaxed(Slot));
  auto Unpack = [](PackedRule From) {
    return UnwindRule{static_cast<UnwindRule::Base>(From.CfaBase),
                      static_cast<int32_t>(From.CfaWords * Word),
                      -static_cast<int32_t>(From.ReturnAddressWords * Word),
                      -static_cast<int32_t>(From.FramePointerWords * Word)};
  };
  if (Packed.Tag != Instruction >> RuleCacheBits) [[unlikely]] {
    UnwindRule Rule = findUnwindRule(Instruction);
    int Index = findModule(Instruction);
    Packed = {Rule.CfaBase,
              Index >= 0 && moduleAt(Index).Instrumented,
              Rule.CfaOffset / Word,
              -Rule.ReturnAddressOffset / Word,
              -Rule.FramePointerOffset / Word,
              Instruction >> RuleCacheBits};
    UnwindRule Kept = Unpack(Packed);
    if (Kept.CfaOffset != Rule.CfaOffset ||
        Kept.ReturnAddressOffset != Rule.ReturnAddressOffset ||
        Kept.FramePointerOffset != Rule.FramePointerOffset)
      return Rule;
    storeRelaxed(Slot, __builtin_bit_cast(uint64_t, Packed));
  }
  Foreign = !Packed.Instrumented || Packed.CfaBase != UnwindRule::FramePointer;
  return Unpack(Packed);
}

bool Walker::stepOutOfSignal() {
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

bool Walker::stepByRule(const UnwindRule &Rule) {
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

/// Learns that the thread's stack reaches down to Sp, if no unreadable page
/// lies between. The guard page under a stack ends the search for good.
static DEADBYTE_COLD void extendStack(ThreadState &Thread, uintptr_t Sp) {
  constexpr size_t LargestStep = 64 * MiB;
  if (Thread.StackLow - Sp > LargestStep)
    return;
  while (Thread.StackLow > Sp) {
    uintptr_t Page = roundDown(Thread.StackLow - 1, SmallestPage);
    if (!isReadable(Page))
      return;
    Thread.StackLow = Page;
  }
}

static DEADBYTE_INLINE Walker walkerFrom(const Caller &From,
                                         ThreadState &Thread) {
  if (From.StackPointer < Thread.StackLow) [[unlikely]]
    extendStack(Thread, From.StackPointer);
  return {From, Thread.StackLow, Thread.StackHigh};
}

static Frame frameOfCall(uintptr_t ReturnAddress) {
  return frameAt((ReturnAddress & CodeAddressMask) - 1);
}

static DEADBYTE_COLD Site internCaller(const Caller &From,
                                       ThreadState &Thread) {
  // A signal handler that counts a reference may find its thread in here.
  static constinit thread_local bool Interning;
  if (Interning)
    return 0;
  Interning = true;
  Frame Stack[MaxStackDepth];
  unsigned Size = 0;
  walkerFrom(From, Thread)
      .walk(From.Foreign, Settings.StackDepth,
            [&](uintptr_t Pc) { Stack[Size++] = frameOfCall(Pc); });
  // Code without frame pointers ends the chain with whatever it kept there.
  while (Size > 1 && Stack[Size - 1].Module < 0)
    --Size;
  Site Interned = internSite({Stack, Size}, Thread.Number);
  Interning = false;
  return Interned;
}

#ifdef DEADBYTE_STATIC
/// A static program's C library calls malloc while it builds its own table of
/// modules, before which there is no looking anything up.
/// Volatile, or the optimiser runs the constructor ahead of time.
static volatile bool LibraryIsReady;
__attribute__((constructor(101))) static void noteLibraryIsReady() {
  LibraryIsReady = true;
}
#else
static constexpr bool LibraryIsReady = true;
#endif

static DEADBYTE_COLD Site remember(uint64_t Hash, const Caller &From) {
  Site Interned = internCaller(From, thisThread());
  KnownSites.add(Hash, Interned);
  return Interned;
}

static DEADBYTE_INLINE Site siteOfHash(uint64_t Hash, const Caller &From) {
  if (Site Known = KnownSites.find(Hash)) [[likely]]
    return Known;
  return remember(Hash, From);
}

static __attribute__((noinline)) Site captureAnySite(const Caller &From) {
  if (!LibraryIsReady && From.Foreign)
    return 0;
  ThreadState &Thread = thisThread();
  // Then the next hashOfCallers from this deep succeeds.
  if (uintptr_t Here = addressOf(__builtin_frame_address(0));
      Here < Thread.StackLow)
    extendStack(Thread, Here);
  uint64_t Hash = 1;
  walkerFrom(From, Thread)
      .walk(From.Foreign, Settings.StackDepth,
            [&](uintptr_t Pc) { Hash = addToHash(Hash, Pc); });
  return siteOfHash(hashOfSite(Thread, Hash, 0), From);
}

Site captureSite(const Caller &From) {
  const ThreadState *Thread = ThisThread;
  if (Thread && !From.Foreign) [[likely]]
    if (uint64_t Above =
            hashOfCallers(*Thread, From.FramePointer, Settings.StackDepth))
      return siteOfHash(hashOfSite(*Thread, Above, From.ReturnAddress), From);
  return captureAnySite(From);
}

void forgetCodeAddresses() {
  // Above any thread's number, and odd, so that it changes every bit of a hash.
  fetchAdd(CodeGeneration, 0x9E3779B97F);
  for (uint64_t &Slot : RuleCache)
    if (loadRelaxed(Slot))
      storeRelaxed(Slot, 0);
}

FullStack::FullStack(const Caller &From, bool Interrupted,
                     uintptr_t LinkRegister) {
  // The stack pointer of a faulting thread may be anywhere, so trust no page.
  Walker Stack(From, 0, 0);
  if (!isReadable(roundDown(From.StackPointer, Word)))
    Stack = Walker({From.ReturnAddress, From.FramePointer,
                    roundUp(From.StackPointer + 1, SmallestPage), true},
                   0, 0);
  for (bool More = true; More && Size < MaxStackDepth; Interrupted = false) {
    uintptr_t Instruction = (Stack.pc() & CodeAddressMask) - !Interrupted;
    Storage[Size++] = frameAt(Instruction);
    UnwindRule Rule = findUnwindRule(Instruction);
    // A call through a bad pointer arrives with nothing of its own pushed.
    if (Interrupted && Storage[0].Module < 0)
      Rule = LinkRegister
                 ? UnwindRule{UnwindRule::StackPointer}
                 : UnwindRule{UnwindRule::StackPointer, Word, -int32_t{Word}};
    if (Interrupted && Rule.CfaBase == UnwindRule::StackPointer &&
        !Rule.ReturnAddressOffset)
      Stack.stepToLeafCaller(Rule, LinkRegister);
    else
      More = Stack.stepByRule(Rule) && Stack.pc();
  }
}

} // namespace deadbyte
