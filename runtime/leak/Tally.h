// Blocks added up by the stack that allocated them, and the records of them.
#ifndef DEADBYTE_RUNTIME_LEAK_TALLY_H
#define DEADBYTE_RUNTIME_LEAK_TALLY_H

#include "runtime/block/LeakObservers.h"
#include "runtime/platform/Containers.h"

namespace deadbyte::leak {

struct Amount {
  uint64_t Blocks = 0;
  uint64_t Bytes = 0;

  void add(Amount More) {
    Blocks += More.Blocks;
    Bytes += More.Bytes;
  }
};
/// Prints "48 bytes in 2 blocks".
Output &operator<<(Output &Out, Amount Total);

enum class Verdict : unsigned char {
  Lost,
  /// The same, for counted objects, which have a history to show.
  LostCounted,
  RefCycle,
  PossiblyLost,
  Live,
};

struct Group {
  Verdict Is;
  /// The block that a record names.
  Block Oldest;
  Amount Own;
  /// What is lost through these blocks.
  Amount Held;
  bool HoldsItself;
  /// Where its links are in the tally's list, for a RefCycle.
  size_t RingBegin;
  size_t RingCount;
  /// Its place in the order of creation.
  uint32_t Number;

  bool isDefinite() const { return Is <= Verdict::RefCycle; }
};

class Tally {
public:
  Tally() = default;
  ~Tally();
  Tally(const Tally &) = delete;
  Tally &operator=(const Tally &) = delete;

  /// Describe is called only if the block is its group's oldest so far. The
  /// result is valid until the next call.
  Group &add(Verdict Is, Site Where, uint64_t Serial, size_t Size,
             FunctionRef<Block()> Describe);
  void addHeld(Group &Holder, Site Where, size_t Size);
  void setRing(Group &Cycle, const Vector<RingLink> &Links);

  /// Sorts them: the definitely lost first, and among those the largest.
  const Vector<Group> &finish();
  /// Sends the record of a finished group, as a note unless IsFinding.
  void send(const Group &Each, const char *When, bool IsFinding) const;

private:
  struct Holding {
    uint32_t Holder;
    Site Where;
    Amount Total;
  };
  void addHoldings(Record &Into, const Group &Each) const;

  Vector<Group> Groups;
  Vector<Holding> Holdings;
  Vector<RingLink> Rings;
  /// Places in Groups and in Holdings, plus one.
  Map<uint32_t, uint64_t> GroupPlaces;
  Map<uint32_t, uint64_t> HoldingPlaces;
};

} // namespace deadbyte::leak

#endif
