// The words of Check.h for the calls that programs make most, settled inline in
// the usual case. These read the memory that the call is about to touch, so
// they are not for pointers that go to the kernel.
#ifndef DEADBYTE_RUNTIME_LIBC_QUICKCHECK_H
#define DEADBYTE_RUNTIME_LIBC_QUICKCHECK_H

#include "runtime/libc/Check.h"
#include "runtime/libc/Next.h"

#ifdef __linux__
#include "runtime/libc/ShortCuts.h"
#endif

#include <string.h>

namespace deadbyte::libc {

#ifdef __linux__
struct QuickCheck {
  const char *Function;
  /// That of the entry point. The caller is read from it only when needed.
  const uintptr_t *Frame;
  uintptr_t StackPointer;
  bool Foreign;

  /// Keeps the registers, so that the usual case saves none.
  template <auto Word, typename... Types>
  static __attribute__((noinline, preserve_most)) void
  outOfLine(const char *Function, const uintptr_t *Frame,
            uintptr_t StackAndForeign, Types... Arguments) {
    Caller By{Frame[1], Frame[0], StackAndForeign & ~uintptr_t{1},
              (StackAndForeign & 1) != 0};
    (Check{Function, By}.*Word)(Arguments...);
  }
  template <auto Word, typename... Types>
  DEADBYTE_INLINE void slow(Types... Arguments) const {
    outOfLine<Word>(Function, Frame, StackPointer + Foreign, Arguments...);
  }
  using RangeWord = void (Check::*)(const void *, size_t) const;

  DEADBYTE_INLINE void reads(const void *Begin, size_t Size) const {
    if (!looksFine(Begin, Size) && Size) [[unlikely]]
      slow<RangeWord{&Check::reads}>(Begin, Size);
  }
  DEADBYTE_INLINE void writes(const void *Begin, size_t Size) const {
    if (!looksFine(Begin, Size) && Size) [[unlikely]]
      slow<RangeWord{&Check::writes}>(Begin, Size);
  }
  DEADBYTE_INLINE void copiesBytes(void *To, const void *From,
                                   size_t Size) const {
    if (!looksValid(Size, addressOf(From), addressOf(To)) && Size) [[unlikely]]
      slow<&Check::copiesBytes>(To, From, Size);
  }
  /// This only keeps a scan from running through freed memory into a fault. The
  /// check after the call is the one that counts.
  DEADBYTE_INLINE void starts(const char *Begin) const {
    if ((static_cast<unsigned char>(*Begin) | PoisonBit) == PadByte)
        [[unlikely]]
      slow<&Check::starts>(Begin);
  }
  DEADBYTE_INLINE void scanned(const void *Begin, size_t Size) const {
    if (!looksFine(Begin, Size) && Size) [[unlikely]]
      slow<&Check::scanned>(Begin, Size);
  }
  DEADBYTE_INLINE size_t length(const char *Begin,
                                size_t Limit = Unlimited) const {
    if (!Limit)
      return 0;
    starts(Begin);
    size_t Length = Limit == Unlimited ? DEADBYTE_NEXT(strlen)(Begin)
                                       : DEADBYTE_NEXT(strnlen)(Begin, Limit);
    scanned(Begin, min(Length + 1, Limit));
    return Length;
  }
  DEADBYTE_INLINE void string(const char *Begin,
                              size_t Limit = Unlimited) const {
    length(Begin, Limit);
  }
  DEADBYTE_INLINE void found(const char *Begin, const char *Found) const {
    if (Found)
      scanned(Begin, Found - Begin + 1);
    else
      string(Begin);
  }
  DEADBYTE_INLINE void foundPart(const char *Begin, const char *Part,
                                 const char *Found) const {
    slow<&Check::foundPart<char>>(Begin, Part, Found);
  }
  DEADBYTE_INLINE void appends(char *To, const char *From,
                               size_t Limit = Unlimited) const {
    writes(To + length(To), length(From, Limit) + 1);
  }
  DEADBYTE_INLINE void copies(char *To, const char *From) const {
    writes(To, length(From) + 1);
  }
  DEADBYTE_INLINE void compares(const char *Left, const char *Right,
                                size_t Limit = Unlimited) const {
#ifndef DEADBYTE_REPLACES_LIBC
    // Elsewhere the entry point has tried this.
    if (int Unused = 0; tryToCompareStrings(Unused, Left, Right, Limit))
      return;
#endif
    if (Limit)
      slow<&Check::compares<char>>(Left, Right, Limit, nullptr);
  }
  /// The C library may stop at a difference before an unreadable page.
  DEADBYTE_INLINE void comparesBytes(const void *Left, const void *Right,
                                     size_t Size) const {
    if (!staysOnPages(Left, Right, Size) ||
        !looksValid(Size, addressOf(Left), addressOf(Right))) [[unlikely]]
      slow<&Check::comparesBytes>(Left, Right, Size);
  }
};

#define DEADBYTE_QUICK_CHECK(Function, Foreign)                                \
  QuickCheck {                                                                 \
    Function, static_cast<uintptr_t *>(__builtin_frame_address(0)),            \
        DEADBYTE_STACK_ON_ENTRY, Foreign                                       \
  }
#else
using QuickCheck = Check;
#define DEADBYTE_QUICK_CHECK(Function, Foreign)                                \
  Check { Function, DEADBYTE_THIN_FRAME_RECORD }
#endif

} // namespace deadbyte::libc

#endif
