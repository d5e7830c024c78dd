// One call of a function that has a rule, from the hook before its body to the
// one after it. Each role has a pair of functions here: the first says whether
// the body is to run, the second whether it is to run again.
#ifndef DEADBYTE_RUNTIME_POOL_HOOK_H
#define DEADBYTE_RUNTIME_POOL_HOOK_H

#include "runtime/pool/ActiveCalls.h"

namespace deadbyte::pool {

/// What the hook after the body has to do.
enum class Plan : unsigned char {
  Nothing,
  /// Memory is handed out that gets no entry.
  Untracked,
  Allocate,
  /// A realloc that the real function makes.
  Resize,
  /// A realloc made as an allocation, a copy and a delayed free.
  Relocate,
  Free,
  Close,
};

/// Lives in PoolCall::Scratch.
struct Pending {
  /// The block that Ptr named, and its serial.
  Entry *Old;
  uintptr_t OldSerial;
  Pool *Closing;
  uintptr_t Serial;
  /// The operands as the program gave them.
  uintptr_t Key;
  uintptr_t Ptr;
  uintptr_t Size;
  uintptr_t OldSize;
  /// The size of Old, which may be gone by the time that it is needed.
  uint32_t OldEntrySize;
  uint32_t Depth;
  Site Where;
  uint16_t Tail;
  unsigned char FrontLog;
  Plan Next;
  bool IsActive;
  bool IsPadded;
  /// Whether the allocator makes this call itself, as a part of another.
  bool IsInner;
  /// The rule's, unless the call is a part of a reset or destroy.
  PoolRole Role;

  void name(Entry &Named) {
    Old = &Named;
    OldSerial = Named.Serial;
    OldEntrySize = Named.Size;
  }
  /// Old, unless it has been freed or dropped since.
  Entry *liveEntry() const {
    return Old && Old->is(OldSerial) && Old->State == Life::Live ? Old
                                                                 : nullptr;
  }
};
static_assert(sizeof(Pending) <= sizeof(PoolCall::Scratch));

struct Hook {
  const PoolRule &Rule;
  PoolCall &Call;
  Heap &Of;
  ThreadState &State;
  PoolThread &Thread;
  const Caller &From;

  bool has(PoolRuleFlag Flag) const { return Rule.Facts.Flags & Flag; }
  Pending &pending() const {
    return *reinterpret_cast<Pending *>(Call.Scratch);
  }
  /// The call's own stack, captured once.
  Site site() const {
    Site &Where = pending().Where;
    return Where ? Where : Where = captureSite(From);
  }
  bool isAccepted() const { return !has(CanRefuse) || Call.Accepted; }

  /// Notes that the allocator's own code is about to run, and has run.
  void beginCall(PoolRole Role, uintptr_t Key, uintptr_t Ptr) const {
    bool Prebuilt = has(IsPrebuilt);
    Thread.Calls.push(
        {.Frame = From.FramePointer,
         .ReturnAddress = pointerTo<const uintptr_t>(From.FramePointer)[1],
         .Rule = &Rule,
         .Of = &Of,
         .Key = Key,
         .Ptr = Ptr,
         .Closing = pending().Closing,
         .Where = pending().Where,
         .Role = Role,
         // What prebuilt code calls back is the program's.
         .HidesCalls = !Prebuilt && Role != PoolRole::Walker,
         .HidesAccesses = !Prebuilt || endingOf(Role) == Ending::Free});
  }
  void endCall() const {
    Thread.Calls.truncate(min<size_t>(Thread.Calls.size(), pending().Depth));
  }
};

bool enterCall(PoolRule &Rule, PoolCall &Call, const Caller &From);
bool leaveCall(PoolRule &Rule, PoolCall &Call, const Caller &From);

// Allocating.cpp
bool enterAlloc(const Hook &This);
bool enterRealloc(const Hook &This);
bool leaveAlloc(const Hook &This);
bool enterSizeOf(const Hook &This);
void leaveSizeOf(const Hook &This);

// Freeing.cpp
bool enterFree(const Hook &This);
void leaveFree(const Hook &This);

/// What the pointer of a free or a realloc turned out to be.
struct Named {
  enum Kind : unsigned char { Unknown, Recorded, Served, Reported };
  Kind Is = Unknown;
  Entry *Record = nullptr;
  Pool *Owner = nullptr;
  /// Of a served block.
  uint64_t Serial = 0;
  size_t Size = 0;
};
/// Reports a pointer that the call must not be given. Needs PoolLock.
Named identify(const Hook &This);
/// Gives the real function the pointer and the size that it handed out.
void restoreOperands(const Hook &This, const Entry &Old);
bool canDelay(const Hook &This, const Entry &Dying);
/// Frees a live block, with the real free put off if that is possible. Says
/// whether it was. Needs PoolLock, and lets go of it in between.
bool delayFree(const Hook &This, Entry &Dying);
/// Ends a block whose real free has returned. Needs PoolLock.
void finishFree(const Hook &This, Entry &Freed);
/// Makes a pool's oldest delayed frees, until Keep are left. Needs PoolLock,
/// and lets go of it in between.
void drain(const Hook &This, Pool &Owner, size_t Keep);

// Closing.cpp
void enterClose(const Hook &This);
void leaveClose(const Hook &This);
/// For a block that is also a pool. The first needs PoolLock.
void beginClosing(const Hook &This, Pool &Root);
void finishClosing(const Hook &This, Ending How);
void abandonClosing(const Hook &This);
void leaveCreate(const Hook &This);
void enterMove(const Hook &This);
void leaveMove(const Hook &This);
void enterWalker(const Hook &This);

} // namespace deadbyte::pool

#endif
