// Remembers a small number for each hash of a stack. Threads and signal
// handlers share it with no lock: a word holds both the number and enough of
// its hash, so a race can only lose an entry. It starts small and doubles when
// it gets crowded, which keeps the entries in use close together.
#ifndef DEADBYTE_RUNTIME_STACK_HASHCACHE_H
#define DEADBYTE_RUNTIME_STACK_HASHCACHE_H

#include "runtime/base/Basics.h"

namespace deadbyte {

class HashCache {
public:
  static constexpr unsigned ValueBits = 26;
  /// More than this many slots are reached faster in huge pages.
  static constexpr size_t SmallSlots = size_t{1} << 15;
  /// Apart from the cache, so that it takes no room in the runtime's file.
  struct FirstTable {
    alignas(64) uint64_t Slots[SmallSlots] = {};
  };

  explicit constexpr HashCache(FirstTable &First) : Table(First.Slots) {}

  /// Looks only in the slot that the hash names, where nearly all entries are.
  DEADBYTE_INLINE bool findAtHome(uint64_t Hash, uint32_t &Value) const {
    size_t Home = homeOf(Hash);
    uint64_t Word = loadAcquire(slots()[Home]);
    Value = Word & ValueMask;
    return !((Word ^ Hash) >> ValueBits);
  }
  /// 0 if there is none.
  DEADBYTE_INLINE uint32_t find(uint64_t Hash) const {
    size_t Home = homeOf(Hash);
    const uint64_t *Slots = slots();
    uint64_t Word = loadAcquire(Slots[Home]);
#pragma nounroll
    for (size_t Step = 1; (Word ^ Hash) >> ValueBits; ++Step) [[unlikely]] {
      if (!Word || Step == GroupSlots)
        return 0;
      Word = loadAcquire(Slots[Home ^ Step]);
    }
    return Word & ValueMask;
  }
  void add(uint64_t Hash, uint32_t Value);

private:
  static constexpr uint64_t ValueMask = (1U << ValueBits) - 1;
  /// An entry lies in the same group as the slot that its hash names.
  static constexpr size_t GroupSlots = 64;
  /// The first slots' index is the part of a hash that its word leaves out.
  static constexpr unsigned FirstBits = 12;
  static constexpr unsigned IndexShift = ValueBits - FirstBits;
  static constexpr size_t FirstSlots = size_t{1} << FirstBits;
  static constexpr size_t MostSlots = size_t{1} << 20;

  DEADBYTE_INLINE size_t homeOf(uint64_t Hash) const {
    return (Hash >> IndexShift) & loadAcquire(Mask);
  }
  /// Has room for any index that was worked out before.
  DEADBYTE_INLINE uint64_t *slots() const { return loadAcquire(Table); }
  bool moveOut();
  bool grow();

  /// One less than the slots in use.
  size_t Mask = FirstSlots - 1;
  uint64_t *Table;
  size_t Entries = 0;
  bool HasMoved = false;
};

} // namespace deadbyte

#endif
