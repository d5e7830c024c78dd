// One call of a function that has a rule, from the hook before its body to the
// one after it. Each role has a pair of functions here: the first says whether
// the body is to run, the second whether it is to run again.
#ifndef DEADBYTE_RUNTIME_POOL_HOOK_H
#define DEADBYTE_RUNTIME_POOL_HOOK_H

#include "runtime/pool/Locking.h"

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

/// What the runtime keeps from one hook to the next. The small fields come
/// first, where Thumb's short instructions reach them.
struct Pending {
  Plan Next;
  bool IsActive;
  bool IsPadded;
  /// Whether the allocator makes this call itself, as a part of another.
  bool IsInner;
  /// The rule's, unless the call is a part of a reset or destroy.
  PoolRole Role;
  unsigned char FrontLog;
  uint16_t Tail;
  uint32_t RuleFlags;
  uint32_t Depth;
  Site Where;
  /// The size of Old, which may be gone by the time that it is needed.
  uint32_t OldEntrySize;

  const PoolRule *Rule;
  Heap *Of;
  PoolThread *Thread;
  /// The block that Ptr named, and its serial.
  Entry *Old;
  uintptr_t OldSerial;
  /// The pool of the block that Ptr named, if that is known.
  Pool *Owner;
  Pool *Closing;
  uintptr_t Serial;
  /// The operands as the program gave them.
  uintptr_t Key;
  uintptr_t Ptr;
  uintptr_t Size;
  uintptr_t OldSize;
  /// The call of the first hook.
  [[no_unique_address]] Caller From;
#ifdef __linux__
  /// The pool's EvictionsDone when the call last failed, and its waits so far.
  uint32_t EvictionsSeen;
  uint32_t Waits;
#endif
};

struct Hook : Pending {
  char Unused[(PoolScratchWords * sizeof(uintptr_t)) - sizeof(Pending)];
  PoolCall Call;

  bool has(PoolRuleFlag Flag) const { return RuleFlags & Flag; }
  bool isAccepted() const { return Call.Accepted; }
  DEADBYTE_OUTLINE_IF_BARE size_t front() const {
    return bytesOfFront(FrontLog);
  }
  /// The call's own stack, captured once.
  DEADBYTE_OUTLINE_IF_BARE Site site() {
    return Where ? Where : Where = captureSite(From);
  }

  void name(Entry &Named) {
    Old = &Named;
    OldSerial = Named.Serial;
    OldEntrySize = Named.Size;
  }
  /// Old, unless it has been freed or dropped since.
  DEADBYTE_OUTLINE_IF_BARE Entry *liveEntry() const {
    return Old && Old->Serial == OldSerial && Old->State == Life::Live
               ? Old
               : nullptr;
  }
};

using RoleHook = bool (*)(Hook &This);

// Hook.cpp
/// The steps of enterCall before and after the role's. False if the hooks must
/// do nothing.
bool startHook(PoolRule &Rule, Hook &This, const Caller &From);
void startBody(Hook &This);
bool enterCall(PoolRule &Rule, Hook &This, const Caller &From, RoleHook Enter);
bool leaveCall(Hook &This, RoleHook Leave);
/// Notes that the allocator's own code is about to run.
void beginCall(const Hook &This, PoolRole Role, uintptr_t Key, uintptr_t Ptr);

/// A guess at the pool that the call names, or null. Needs no lock.
Pool *likelyPool(const Hook &This);
/// Whether a guess is right. Needs no lock.
bool isPoolOf(const Pool &Guess, const Hook &This);
/// These two need any zone, and trade it for that of the pool that the call
/// names. The second makes the pool if there is none.
Pool *findPoolOfCall(const Hook &This);
Pool &poolOfCall(const Hook &This);

// Firmware's rules name these, so that the linker keeps only their roles.
#define DEADBYTE_POOL_ROLE(Role, Name, Hooks)                                  \
  bool enter##Hooks(Hook &This) asm("__deadbyte_pool_enter" #Hooks);           \
  bool leave##Hooks(Hook &This) asm("__deadbyte_pool_leave" #Hooks);
#include "abi/PoolRoles.def"
#undef DEADBYTE_POOL_ROLE

// Allocating.cpp
/// Chooses the pads, if the size parameter can hold them too, and asks for
/// them.
void askForPads(Hook &This, const Pool &In);
/// False if this allocation is the one that fail_on_serial names.
bool drawSerial(Hook &This);
/// Allocates from the main heap, and says whether that ends the call.
bool serve(Hook &This);
inline bool hasFailed(const Hook &This) {
  return !This.isAccepted() || !This.Call.Result;
}
/// Makes room after a failure, and says whether to try again.
bool recover(Hook &This);
/// The record of the block in Call.Result.
Entry entryFor(const Hook &This, Pool &In);
/// Records the block that the real function has handed out, whose first Kept
/// bytes are in use. Needs the zone of In, and may widen.
void recordResult(Hook &This, Pool &In, size_t Kept);
/// The same for one that gets no entry. Needs any zone.
void noteUntracked(Hook &This);

// Identifying.cpp
/// What the pointer of a free or a realloc turned out to be.
enum class Named : unsigned char { Unknown, Recorded, Served, Reported };
/// Reports a pointer that the call must not be given. A recorded block becomes
/// Old, and a served one sets OldSerial and OldSize. Takes the zones that it
/// needs to free the block, and keeps them.
Named identify(Hook &This);
/// Reports a block from malloc that the real free has kept.
void checkMallocBlock(const Hook &This);

// Freeing.cpp. All of it needs the block's zone.
/// Gives the real function the pointer and the size that it handed out.
void restoreOperands(Hook &This, const Entry &Old);
bool canDelay(const Hook &This, const Entry &Dying);
/// Puts a call and the bytes of its block in the quarantine, if there is room.
bool putOff(const PoolRule &Rule, const PoolCall &Call, Entry &Dying);
/// Frees a live block, with the real free put off if that is possible. Says
/// whether it was. It unlocks in between.
bool delayFree(Hook &This, Entry &Dying);
/// Ends a block whose real free has returned.
void finishFree(Hook &This, Entry &Freed);
/// Needs any zone, and trades it for those that it takes to free Old. Null if
/// that is no longer live.
Entry *holdOld(const Hook &This);

// Evicting.cpp. All need the pool's zone.
bool isOverBudget(const Pool &Owner, size_t MoreBlocks, size_t MoreBytes);
/// Makes a pool's oldest delayed frees, until it is within its budget and has
/// at most Keep left. It unlocks in between.
void drain(const Hook &This, Pool &Owner, size_t Keep);
/// Whether another thread's delayed frees may have made room since the call
/// failed. It waits for those that are under way, and unlocks to do so.
bool hasRoomSince(Hook &This, Pool &Full);

// Closing.cpp, for a block that is also a pool. The first needs all zones.
void beginClosing(Hook &This, Pool &Root);
/// Closing is not null.
void finishClosing(Hook &This, Ending How);

} // namespace deadbyte::pool

#endif
