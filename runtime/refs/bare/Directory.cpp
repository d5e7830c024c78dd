// The directory as one map, for a machine with one thread. Interrupt
// handlers are kept out by the guard round every event.
#include "runtime/refs/Directory.h"
#include "runtime/platform/Containers.h"

namespace deadbyte::refs {

static constinit Map<Entry> Entries;

HeldEntry::HeldEntry(uintptr_t Key, size_t /*Spacing*/)
    : Now(findEntry(Key)), Key(Key) {}

HeldEntry::~HeldEntry() {
  // An entry whose history is gone would only take room.
  if (Now.Id)
    Entries[Key] = Now;
  else
    Entries.erase(Key);
}

Entry findEntry(uintptr_t Key) {
  const Entry *Found = Entries.find(Key);
  return Found ? *Found : Entry{};
}

bool detachDeadLog(uintptr_t Key, uint32_t Id) {
  Entry Found = findEntry(Key);
  if (!Found.IsDead || Found.Id != Id)
    return false;
  Entries.erase(Key);
  return true;
}

void forEachEntry(uintptr_t Begin, uintptr_t End,
                  FunctionRef<void(uintptr_t, Entry)> Visit) {
  // Visit may change the table, so look for the next key afresh each time.
  for (;;) {
    uintptr_t Next = End;
    Entries.forEach([&](uintptr_t Key, Entry) {
      if (Key >= Begin && Key < Next)
        Next = Key;
    });
    if (Next == End)
      return;
    Visit(Next, findEntry(Next));
    Begin = Next + 1;
  }
}

} // namespace deadbyte::refs
