// The words in which abi/LibcCalls.def says what memory a call touches. Each
// reports a fault against the call. None takes a lock or changes errno, and all
// accept null and any pointer with a size of zero.
#ifndef DEADBYTE_RUNTIME_LIBC_CHECK_H
#define DEADBYTE_RUNTIME_LIBC_CHECK_H

#include "abi/Abi.h"
#include "runtime/block/Block.h"

#ifdef __linux__
#include "runtime/heap/Lookup.h"
#else
#include "runtime/platform/Guard.h"
#endif

namespace deadbyte::libc {

constexpr size_t Unlimited = SIZE_MAX;

/// These bytes can be read if the first can.
inline size_t restOfPage(const void *Begin) {
  return SmallestPage - (addressOf(Begin) % SmallestPage);
}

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
inline constinit bool SkipsForeignCalls = false;
void noteChecksOfModule(bool ChecksAccesses);

/// True if a range that the call touches is valid, and that is quick to tell.
DEADBYTE_INLINE bool looksFine([[maybe_unused]] const void *Begin,
                               [[maybe_unused]] size_t Size) {
#ifdef __linux__
  return looksValid(Size, addressOf(Begin));
#else
  return false;
#endif
}

/// Whether a string plainly ends within Room bytes: most fill their block. Only
/// the first page is looked at, since a program may have protected the others.
DEADBYTE_INLINE bool endsWithin(const char *Begin, size_t Room) {
  return Room - 1 < restOfPage(Begin) && !Begin[Room - 1];
}

/// One call. A Limit counts characters; every other size counts bytes.
struct Check {
  const char *Function;
#ifdef __linux__
  Caller By;
#else
  const FrameRecord &By;
#endif

  void reads(const void *Begin, size_t Size) const;
  void writes(const void *Begin, size_t Size) const;
  template <typename T> void reads(const T *One) const {
    reads(One, sizeof(T));
  }
  template <typename T> void writes(T *One) const { writes(One, sizeof(T)); }

  DEADBYTE_INLINE void copiesBytes(void *To, const void *From,
                                   size_t Size) const {
    reads(From, Size);
    writes(To, Size);
  }

  /// Before a scan whose length only the result will tell.
  void starts(const void *Begin) const;
  /// Reports no more than the first bad byte: where the scan ended after that
  /// is chance.
  void scanned(const void *Begin, size_t Size) const;

  /// Reads up to the terminator, and returns the length.
  template <typename Char>
  size_t length(const Char *Begin, size_t Limit = Unlimited) const;
  /// The same, when the length is of no use.
  template <typename Char>
  void string(const Char *Begin, size_t Limit = Unlimited) const;
  /// A search has ended at Found, or at the terminator if that is null.
  template <typename Char>
  void found(const Char *Begin, const Char *Found) const;
  template <typename Char>
  void foundPart(const Char *Begin, const Char *Part, const Char *Found) const;
  template <typename Char> void copies(Char *To, const Char *From) const;
  template <typename Char>
  void appends(Char *To, const Char *From, size_t Limit = Unlimited) const;

  /// Reads up to the first difference, after Fold, if any, has lowered the
  /// case.
  template <typename Char>
  void compares(const Char *Left, const Char *Right, size_t Limit = Unlimited,
                int (*Fold)(int) = nullptr) const;
  void comparesBytes(const void *Left, const void *Right, size_t Size) const;

  /// How many bytes from Begin are valid, as far as that is quick to tell.
  static DEADBYTE_INLINE size_t room([[maybe_unused]] const void *Begin) {
#ifdef __linux__
    if (!mayBeInPool(addressOf(Begin))) [[likely]]
      return roomInHeap(addressOf(Begin));
#endif
    return 0;
  }
};

} // namespace deadbyte::libc

#endif
