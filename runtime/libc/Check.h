// The words in which abi/LibcCalls.def says what memory a call touches. Each
// reports a fault against the call. None takes a lock or changes errno, and all
// accept null and any pointer with a size of zero.
#ifndef DEADBYTE_RUNTIME_LIBC_CHECK_H
#define DEADBYTE_RUNTIME_LIBC_CHECK_H

#include "runtime/block/Block.h"

#ifdef __linux__
#include "runtime/heap/Lookup.h"
#endif

namespace deadbyte::libc {

constexpr size_t Unlimited = SIZE_MAX;

/// A product that wraps becomes a size that no block has.
inline size_t times(size_t Count, size_t Size) {
  size_t Product = 0;
  return __builtin_mul_overflow(Count, Size, &Product) ? SIZE_MAX : Product;
}

/// How far a scan can go before it is certainly at fault.
inline size_t reachOf([[maybe_unused]] const void *Begin) {
#ifdef __linux__
  return roomInHeap(addressOf(Begin));
#else
  return Unlimited;
#endif
}

/// Programs pass such pointers on purpose, to see a system call fail.
inline bool isNowhere([[maybe_unused]] const void *Begin) {
#ifdef __linux__
  return addressOf(Begin) + (4 * KiB) < 8 * KiB;
#else
  return !Begin;
#endif
}

/// Calls that the plugin did not rewrite are checked, unless every instrumented
/// object asked for no access checks.
void noteChecksOfModule(bool ChecksAccesses);

/// One call. A Limit counts characters; every other size counts bytes.
struct Check {
  const char *Function;
  Caller By;

  void reads(const void *Begin, size_t Size) const;
  void writes(const void *Begin, size_t Size) const;
  template <typename T> void reads(const T *One) const {
    reads(One, sizeof(T));
  }
  template <typename T> void writes(T *One) const { writes(One, sizeof(T)); }

  /// Before a scan whose length only the result will tell. Returns a number of
  /// bytes that are known to be valid, to be passed on afterwards.
  size_t starts(const void *Begin) const;
  /// Reports no more than the first bad byte: where the scan ended after that
  /// is chance.
  void scanned(const void *Begin, size_t Size, size_t Known = 0) const;

  /// Reads up to the terminator, and returns the length.
  template <typename Char>
  size_t length(const Char *Begin, size_t Limit = Unlimited) const;
  /// The same, when the length is of no use.
  template <typename Char>
  void string(const Char *Begin, size_t Limit = Unlimited) const;
  /// A search has ended at Found, or at the terminator if that is null.
  template <typename Char>
  void found(const Char *Begin, const Char *Found, size_t Known = 0) const;
  template <typename Char>
  void foundPart(const Char *Begin, const Char *Part, const Char *Found) const;
  template <typename Char> void copies(Char *To, const Char *From) const;
  template <typename Char>
  void appends(Char *To, const Char *From, size_t Limit = Unlimited) const;

  /// Reads up to the first difference, after any Fold of the characters.
  template <typename Char>
  void compares(const Char *Left, const Char *Right, size_t Limit = Unlimited,
                int (*Fold)(int) = nullptr) const;
  void comparesBytes(const void *Left, const void *Right, size_t Size) const;

  /// How many bytes from Begin are valid, as far as that is quick to tell.
  /// Prebuilt code is held only to the main heap: it may be the very allocator
  /// that owns a pool.
  DEADBYTE_INLINE size_t room([[maybe_unused]] const void *Begin) const {
#ifdef __linux__
    if (By.Foreign || !loadRelaxed(PoolObservers.IsValidRange)) [[likely]]
      return roomInHeap(addressOf(Begin));
#endif
    return 0;
  }
};

/// Whether a string plainly ends within Room bytes: most fill their block. Only
/// the first page is looked at, since a program may have protected the others.
DEADBYTE_INLINE bool endsWithin(const char *Begin, size_t Room) {
  constexpr size_t SmallestPage = 4 * KiB;
  return Room - 1 < SmallestPage - (addressOf(Begin) % SmallestPage) &&
         !Begin[Room - 1];
}

/// Settles the usual cases inline. It hands the rest to a copy of itself, so
/// that the compiler need not build one in memory until then.
struct QuickCheck : Check {
  DEADBYTE_INLINE Check slow() const { return *this; }

  DEADBYTE_INLINE void reads(const void *Begin, size_t Size) const {
    if (room(Begin) < Size) [[unlikely]]
      slow().reads(Begin, Size);
  }
  DEADBYTE_INLINE void writes(const void *Begin, size_t Size) const {
    if (room(Begin) < Size) [[unlikely]]
      slow().writes(Begin, Size);
  }
  DEADBYTE_INLINE size_t starts(const void *Begin) const {
    size_t Room = room(Begin);
    if (!Room) [[unlikely]]
      return slow().starts(Begin);
    return Room;
  }
  DEADBYTE_INLINE void scanned(const void *Begin, size_t Size,
                               size_t Known) const {
    if (Known < Size) [[unlikely]]
      slow().scanned(Begin, Size);
  }
  DEADBYTE_INLINE void string(const char *Begin,
                              size_t Limit = Unlimited) const {
    size_t Room = room(Begin);
    if (Room < Limit && !endsWithin(Begin, Room))
      slow().length(Begin, Limit);
  }
  DEADBYTE_INLINE void found(const char *Begin, const char *Found,
                             size_t Known) const {
    if (Found ? static_cast<size_t>(Found - Begin) >= Known
              : Known != Unlimited && !endsWithin(Begin, Known))
      slow().found(Begin, Found, Known);
  }
  DEADBYTE_INLINE void compares(const char *Left, const char *Right,
                                size_t Limit = Unlimited) const {
    size_t LeftRoom = room(Left);
    size_t RightRoom = room(Right);
    size_t Room = min(LeftRoom, RightRoom);
    if (Room < Limit && !(Room && *Left != *Right) &&
        !endsWithin(LeftRoom < RightRoom ? Left : Right, Room))
      slow().compares(Left, Right, Limit);
  }
  DEADBYTE_INLINE void comparesBytes(const void *Left, const void *Right,
                                     size_t Size) const {
    if (room(Left) < Size || room(Right) < Size) [[unlikely]]
      slow().comparesBytes(Left, Right, Size);
  }
};

} // namespace deadbyte::libc

#endif
