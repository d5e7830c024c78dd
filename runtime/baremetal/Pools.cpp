// The hooks that the plugin puts in the firmware's own allocators, and
// pool/Surroundings.h for a system with no mappings and no known libraries.
#include "deadbyte_firmware.h"
#include "runtime/baremetal/Malloc.h"
#include "runtime/baremetal/Stack.h"
#include "runtime/baremetal/Store.h"
#include "runtime/block/PoolObservers.h"
#include "runtime/platform/Guard.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Hook.h"
#include "runtime/pool/Lookup.h"
#include "runtime/pool/Surroundings.h"

using namespace deadbyte::bare;

/// No entry and no pool lies in a stack below this.
__attribute__((visibility("default"))) uintptr_t __deadbyte_pool_stack_mark =
    UINTPTR_MAX;

namespace deadbyte::pool {

/// A handler or a task may interrupt an allocator's body, and is no part of
/// that call. So each has its own list of calls, while it is inside any.
static void switchToOwnCalls() {
  struct Context {
    PoolThread Thread;
    uintptr_t Name;
    Context *Next;
  };
  static constinit Context First{};
  const uintptr_t Name =
      OnlyThread.Number ? OnlyThread.Number : addressOf(deadbyte_task());
  Context *Own = nullptr;
  for (Context *Each = &First; Each; Each = Each->Next)
    if (Each->Thread.Calls.empty() ? !Own : Each->Name == Name)
      Own = Each;
  if (!Own) {
    Own = allocateZeroed<Context>();
    Own->Next = First.Next;
    First.Next = Own;
  }
  Own->Name = Name;
  OnlyThread.Pools = &Own->Thread;
}

void startSurroundings() {
  PoolObservers.Blame = [](const Access &Made, const Caller &, Block &Found) {
    switchToOwnCalls();
    return blameEntry(Made, false, Found);
  };
  EntryObservers.EndBlocksIn = endBlocksIn;
  EntryObservers.VerifyIfOurs = verifyIfOurs;
  PoolObservers.Find = findInEntries;
}

bool isOnOwnStack(uintptr_t Address) {
  // To take too much for a task's stack costs only time.
  constexpr size_t TypicalStack = 8 * KiB;
  const uintptr_t Here = stackPointer();
  const uintptr_t Top = stackTop();
  return Address - Here < (Top ? Top - Here : TypicalStack);
}

bool isFrameActive(uintptr_t Frame, uintptr_t ReturnAddress) {
  // On a task's stack, the frame may be that of another, unnamed task.
  return (Frame >= stackPointer() || !stackTop()) &&
         pointerTo<const uintptr_t>(Frame)[1] == ReturnAddress;
}

static DEADBYTE_OUTLINE_IF_BARE bool watchAddress(uintptr_t Address) {
  if (!isOnOwnStack(Address))
    return false;
  __deadbyte_pool_stack_mark = min(__deadbyte_pool_stack_mark, Address);
  return true;
}

void watchMemory(Entry &Added) {
  if (watchAddress(Added.Address))
    Added.flag(OnStack);
}

void watchPoolObject(Pool &Made) {
  watchAddress(Made.Key);
  if (Entry *Host = findEntry(Made.Key); Host && Host->State == Life::Live)
    makeHost(*Host);
}

void forEachPoolObjectIn(uintptr_t Begin, uintptr_t End,
                         FunctionRef<void(Pool &)> Visit) {
  forEachPool([&](Pool &Each) {
    if (Each.IsKnown && Each.Key - Begin < End - Begin)
      Visit(Each);
  });
}

bool findMallocBlock(uintptr_t Address, Block &Found) {
  return findNearestBlock(Address, Found) && !Found.InPool && Found.Live &&
         Found.Address == Address;
}

void startPool(Pool &) {}
bool areQuarantinesFull(const Pool &) { return false; }
void unwatchPoolObject(Pool &) {}
void releaseTablesOf(Pool &) {}
bool canStillRead(const Entry &) { return true; }
void markByAddress(uintptr_t, uintptr_t) {}
void unmarkByAddress(uintptr_t, uintptr_t) {}
void bury(const Entry &, const Block *) {}
void lookForBuried(uintptr_t, Block &) {}

uintptr_t allocateServed(size_t, size_t, bool, const Caller &) { return 0; }
void listServed(Pool &, uintptr_t) {}
bool findServed(const Heap &, uintptr_t, Block &, Pool *&) { return false; }
bool tracksOwners(const Heap &) { return false; }
void unlistServed(Pool &, uintptr_t) {}
void moveServed(uintptr_t, Pool *, Pool &) {}
void freeServed(ServedBlock, Site, const Caller &) {}
void nameServedAt(const Caller &, const Heap &, Ending) {}
bool mayBorrow(Pool &, size_t) { return false; }

void startLibrary(Heap &) {}
/// There is no main heap to serve from, so the real allocator has to.
void adaptToLibrary(Pool &Made) {
  if (Made.Mode == HeapMode::Replace)
    Made.Mode = HeapMode::Wrap;
}
bool isSamePool(const Pool &) { return true; }
bool wouldThrow(const Pool &, size_t, size_t) { return false; }
Verdict askLibraryAbout(const Entry &) { return Verdict::Unknown; }

namespace {
/// What every hook begins with. False if the hook has to do nothing.
struct InHook : Guard {
  explicit InHook(FrameRecord From = DEADBYTE_FRAME_RECORD) : Guard(From) {
    if (!isNested())
      switchToOwnCalls();
  }
  explicit operator bool() const { return !isNested(); }
};
} // namespace

DEADBYTE_EXPORT bool __deadbyte_pool_enter(Hook *This, PoolRule *Rule) {
  const InHook Entered;
  auto *Word = reinterpret_cast<uintptr_t *>(&This->Call);
  for (unsigned Unset = Rule->Facts.Unset; Unset; Unset /= 2, ++Word)
    if (Unset % 2)
      *Word = 0;
  return !Entered || enterCall(*Rule, *This, {}, Rule->Enter);
}

DEADBYTE_EXPORT bool __deadbyte_pool_leave(Hook *This) {
  const InHook Entered;
  return Entered && leaveCall(*This, This->Rule->Leave);
}

DEADBYTE_EXPORT uintptr_t __deadbyte_pool_enter_callback(uintptr_t Argument) {
  const InHook Entered;
  return Entered ? enterCallback(Argument) : 0;
}

DEADBYTE_EXPORT void __deadbyte_pool_leave_callback(uintptr_t Token) {
  const InHook Entered;
  leaveCallback(Token);
}

DEADBYTE_EXPORT void __deadbyte_pool_leave_stack(uintptr_t Begin,
                                                 uintptr_t End) {
  if (const InHook Entered; Entered)
    forgetMemory(Begin ? Begin : stackPointer(), End, nullptr);
}

DEADBYTE_EXPORT void __deadbyte_pool_overwrite(uintptr_t Address, size_t Size) {
  if (const InHook Entered; Entered)
    noteOverwritten(Address, Size);
}

} // namespace deadbyte::pool
