// Tcl 8 carves its values from chunks, and hands out first the one that it
// freed last. Making a value therefore takes a dead one back.
#include "runtime/refs/System.h"
#include "runtime/refs/linux/Libraries.h"

namespace {
struct Value {
  int Count;
  char *Bytes;
  int Length;
};
} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" __attribute__((weak, visibility("default"))) Value *Tcl_NewObj();
extern "C" __attribute__((weak, visibility("default"))) void
TclFreeObj(Value *Freed);
// NOLINTEND(readability-identifier-naming)

namespace deadbyte::refs::tcl {

/// The count of a value that is held back. To Tcl it is a valid, shared one.
static constexpr int HeldCount = 0x1DDDDDDD;
/// What Tcl leaves in a freed value. A live one may have it too.
static constexpr int FreedLength = -1;

static bool isHeld(const Value &Of) {
  return Of.Count > HeldCount - 0x10000 && Of.Count < HeldCount + 0x10000;
}

/// Says whether Wanted was among the last few to be freed.
static bool takeFromFreeList(const Value *Wanted) {
  constexpr unsigned Deepest = 16;
  Value *Taken[Deepest];
  unsigned Count = 0;
  bool Found = false;
  while (Tcl_NewObj && Count < Deepest && !Found) {
    Taken[Count] = Tcl_NewObj();
    Found = Taken[Count] == Wanted;
    Count += !Found;
  }
  while (Count)
    TclFreeObj(Taken[--Count]);
  return Found;
}

static void hold(Value *Dead) {
  constexpr size_t Places = 1U << 14;
  static Value **Queue;
  static size_t Next;
  Dead->Count = HeldCount;
  Value *Oldest = nullptr;
  {
    Locked Hold(TablesLock);
    if (!Queue)
      Queue = allocateZeroed<Value *>(Places);
    Oldest = Queue[Next % Places];
    Queue[Next++ % Places] = Dead;
  }
  // One that Tcl still uses is kept for good, and reported at exit.
  if (Oldest && Oldest->Count == HeldCount) {
    Oldest->Count = 0;
    TclFreeObj(Oldest);
  }
}

void holdBack(uintptr_t Object) {
  if (takeFromFreeList(pointerTo<Value>(Object)))
    hold(pointerTo<Value>(Object));
}

bool isDead(uintptr_t Object) {
  auto *Asked = pointerTo<Value>(Object);
  if (Asked->Count <= 0 && Asked->Length == FreedLength &&
      takeFromFreeList(Asked))
    hold(Asked);
  return isHeld(*Asked);
}

/// Those records start with a pointer, where a value has its count.
bool isStillValue(uintptr_t Object) {
  const uintptr_t First = *pointerTo<const uintptr_t>(Object);
  return First <= UINT16_MAX || !canRead(First);
}

bool isTouchedAfterDeath(uintptr_t Object) {
  const Value &Asked = *pointerTo<Value>(Object);
  return isHeld(Asked) && Asked.Count != HeldCount;
}

bool isSurelyAlive(uintptr_t Object) {
  return pointerTo<Value>(Object)->Length != FreedLength;
}

} // namespace deadbyte::refs::tcl
