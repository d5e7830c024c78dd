// A word for each granule of the address space, zero at first. Its tables are
// made on first use and never freed, and none of it takes a lock of its own.
#ifndef DEADBYTE_RUNTIME_PLATFORM_GRANULEMAP_H
#define DEADBYTE_RUNTIME_PLATFORM_GRANULEMAP_H

#include "runtime/platform/Platform.h"

namespace deadbyte {

/// No page size exceeds it.
constexpr unsigned GranuleBits = 16;
constexpr size_t Granule = size_t{1} << GranuleBits;
/// Linux hands out no address from here on, unless it is asked to.
constexpr uintptr_t AddressLimit = uintptr_t{1} << 48;

/// Gives Place a zeroed table unless it has one, which threads may race to do.
/// Null when there is no memory.
template <typename Element>
Element *tableAt(Element *&Place, size_t Count,
                 void *(*Allocate)(size_t) = tryAllocateInternal,
                 void (*Free)(void *, size_t) = freeInternal) {
  Element *Known = loadAcquire(Place);
  if (Known)
    return Known;
  // NOLINTNEXTLINE(bugprone-sizeof-expression)
  size_t Bytes = Count * sizeof(Element);
  auto *Made = static_cast<Element *>(Allocate(Bytes));
  if (!Made || __atomic_compare_exchange_n(&Place, &Known, Made, false,
                                           __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    return Made;
  Free(static_cast<void *>(Made), Bytes);
  return Known;
}

template <typename Word> class GranuleMap {
public:
  DEADBYTE_INLINE Word at(uintptr_t Address) const {
    const Word *Table = tableOf(Address);
    return Table ? loadAcquire(Table[indexOf(Address)]) : Word{};
  }
  /// Fails when there is no memory, or no such address.
  bool set(uintptr_t Address, Word Value) {
    Word *Table = Address < AddressLimit
                      ? tableAt(Tables[Address / TableReach], TableWords)
                      : nullptr;
    if (Table)
      storeRelease(Table[indexOf(Address)], Value);
    return Table;
  }
  /// The start of the next granule whose word may not be zero.
  uintptr_t nextAfter(uintptr_t Address) const {
    return roundUp(Address + 1, tableOf(Address) ? Granule : TableReach);
  }

private:
  static constexpr size_t TableWords = size_t{1} << 16;
  static constexpr size_t TableReach = TableWords * Granule;

  DEADBYTE_INLINE const Word *tableOf(uintptr_t Address) const {
    return Address < AddressLimit ? loadAcquire(Tables[Address / TableReach])
                                  : nullptr;
  }
  static size_t indexOf(uintptr_t Address) {
    return Address / Granule % TableWords;
  }

  Word *Tables[AddressLimit / TableReach] = {};
};

} // namespace deadbyte

#endif
