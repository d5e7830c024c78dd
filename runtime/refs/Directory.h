// Leads from the address of a count, the key, to its object's history. An entry
// stays after its object's death, until the address is used again.
#ifndef DEADBYTE_RUNTIME_REFS_DIRECTORY_H
#define DEADBYTE_RUNTIME_REFS_DIRECTORY_H

#include "runtime/refs/History.h"

namespace deadbyte::refs {

#ifdef __linux__
struct Entry {
  static constexpr unsigned KeyBits = 6;
  /// KeyLow, IsLocked, IsDead and IsDrained.
  static constexpr unsigned StateBits = KeyBits + 3;

  /// These two are the directory's own.
  uint32_t KeyLow : KeyBits;
  uint32_t IsLocked : 1;
  /// The object was freed or destroyed.
  uint32_t IsDead : 1;
  /// The latest event was a release that left no reference.
  uint32_t IsDrained : 1;
  uint32_t IsLog : 1;
  uint32_t Id : HistoryBits;

  explicit operator bool() const { return IsLog || Id; }
  bool hasLog() const { return history().hasLog(); }
  History history() const { return {Id, IsLog != 0}; }
  void setHistory(History New) {
    Id = New.Id;
    IsLog = New.IsLog;
  }
};
#else
struct Entry {
  uintptr_t IsDead : 1;
  uintptr_t IsDrained : 1;
  /// The address of the log, in words.
  uintptr_t Id : 30;

  explicit operator bool() const { return Id; }
  static bool hasLog() { return true; }
  History history() const { return pointerTo<Log>(uintptr_t{Id} << 2); }
};
#endif

/// Keeps other threads from one entry. What is in Now at the end is stored.
class HeldEntry {
public:
  /// Spacing is how far the next object is likely to be.
  explicit HeldEntry(uintptr_t Key, size_t Spacing = SIZE_MAX);
  ~HeldEntry();
  HeldEntry(const HeldEntry &) = delete;
  HeldEntry &operator=(const HeldEntry &) = delete;

#ifdef __linux__
  void append(Step Made) {
    History Own = Now.history();
    refs::append(Own, Made);
    Now.setHistory(Own);
  }
  void clear() {
    discard(Now.history());
    Now = {};
  }
#else
  /// With no memory, the step is left out.
  void append(Step Made);
  void clear();
#endif

  Entry Now = {};

private:
  uintptr_t Key;
#ifdef __linux__
  uint32_t *Word = nullptr;
#endif
};

// These take no lock.

Entry findEntry(uintptr_t Key);
#ifdef __linux__
/// Visits the entries with keys in [Begin, End).
void forEachEntry(uintptr_t Begin, uintptr_t End,
                  FunctionRef<void(uintptr_t, Entry)> Visit);
/// The first of those keys, or 0.
inline uintptr_t firstKeyIn(uintptr_t Begin, uintptr_t End) {
  uintptr_t First = 0;
  forEachEntry(Begin, End,
               [&](uintptr_t Key, Entry) { First = First ? First : Key; });
  return First;
}
#else
uintptr_t firstKeyIn(uintptr_t Begin, uintptr_t End);
DEADBYTE_ALWAYS_INLINE void forEachEntry(uintptr_t Begin, uintptr_t End,
                                         auto Visit) {
  // Visit may change the list, so look for the next key afresh each time.
  for (; (Begin = firstKeyIn(Begin, End)); ++Begin)
    Visit(Begin, findEntry(Begin));
}
#endif

} // namespace deadbyte::refs

#endif
