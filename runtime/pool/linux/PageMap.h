// A value for each page of the address space, made on first use and zero at
// first. Tables are never freed, and neither finding nor making one takes a
// lock.
#ifndef DEADBYTE_RUNTIME_POOL_LINUX_PAGEMAP_H
#define DEADBYTE_RUNTIME_POOL_LINUX_PAGEMAP_H

#include "runtime/platform/GranuleMap.h"
#include "runtime/platform/Linux.h"

namespace deadbyte::pool {

constexpr unsigned PageBits = 12;
constexpr size_t PageBytes = size_t{1} << PageBits;

template <typename Value, unsigned Bits = PageBits> class PageMap {
public:
  DEADBYTE_INLINE Value *find(uintptr_t Address) const {
    Value **Middle = Address < AddressLimit
                         ? loadAcquire(Root[Address >> RootShift])
                         : nullptr;
    Value *Leaf =
        Middle ? loadAcquire(Middle[(Address >> MiddleShift) % Fan]) : nullptr;
    return Leaf ? &Leaf[(Address >> Bits) % Fan] : nullptr;
  }

  /// Address is below AddressLimit.
  DEADBYTE_INLINE Value &operator[](uintptr_t Address) {
    Value *Found = find(Address);
    return Found ? *Found : make(Address);
  }

  /// The value of the highest page that has one, from At down to Begin. At
  /// becomes the last address on that page that is not above it.
  DEADBYTE_INLINE Value *findDownwards(uintptr_t &At, uintptr_t Begin) const {
    At = min(At, AddressLimit - 1);
    while (At >= Begin) {
      if (Value *Found = find(At))
        return Found;
      unsigned Shift =
          loadRelaxed(Root[At >> RootShift]) ? MiddleShift : RootShift;
      if (!(At >> Shift))
        break;
      At = (At >> Shift << Shift) - 1;
    }
    return nullptr;
  }

  /// Calls Visit(Value &, Begin, End) with the part of a range on each page
  /// that has a value, until it returns true. Says whether it did.
  template <typename Visitor>
  bool search(uintptr_t Begin, uintptr_t End, Visitor Visit) const {
    while (Begin < End) {
      uintptr_t Last = End - 1;
      Value *Found = findDownwards(Last, Begin);
      if (!Found)
        break;
      End = max(roundDown(Last, size_t{1} << Bits), Begin);
      if (Visit(*Found, End, Last + 1))
        return true;
    }
    return false;
  }

private:
  static constexpr unsigned FanBits = 12;
  static constexpr size_t Fan = size_t{1} << FanBits;
  static constexpr unsigned MiddleShift = Bits + FanBits;
  static constexpr unsigned RootShift = MiddleShift + FanBits;

  DEADBYTE_COLD Value &make(uintptr_t Address) {
    Value **Middle = tableAt(Root[Address >> RootShift], Fan);
    if (!Middle || !tableAt(Middle[(Address >> MiddleShift) % Fan], Fan))
      runOutOfInternalMemory();
    return *find(Address);
  }

  Value **Root[AddressLimit >> RootShift] = {};
};

} // namespace deadbyte::pool

#endif
