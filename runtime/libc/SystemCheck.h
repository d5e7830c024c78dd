// More words for abi/LibcCalls.def: those that only a full C library needs. A
// word in the past tense comes after the call, and takes its result.
#ifndef DEADBYTE_RUNTIME_LIBC_SYSTEMCHECK_H
#define DEADBYTE_RUNTIME_LIBC_SYSTEMCHECK_H

#include "runtime/libc/Check.h"

#include <stdarg.h>

namespace deadbyte::libc {

inline size_t wide(size_t Count) { return times(Count, sizeof(wchar_t)); }

struct SystemCheck : Check {
  /// What the C library itself is about to use, so that it can be probed: a
  /// lock, or a FILE or a DIR, which is a block that closing it frees.
  DEADBYTE_INLINE void object(const void *Begin) const {
    if (addressOf(Begin) - SmallestPage >= AddressLimit || !looksFine(Begin, 1))
        [[unlikely]]
      // Only the copy needs to be in memory.
      Check(*this).starts(Begin);
  }
  /// An array that ends with null.
  void strings(char *const *Array) const;
  template <typename Char>
  void wroteString(const Char *Begin, size_t Limit) const;
  void collates(const char *Left, const char *Right) const;
  void comparesFolded(const char *Left, const char *Right,
                      size_t Limit = Unlimited) const;
  void comparesFolded(const wchar_t *Left, const wchar_t *Right,
                      size_t Limit = Unlimited) const;
  /// For strtok, which goes on in its last string when it is given null.
  void startsOrResumes(const char *Begin) const;
  void splitOff(const char *Token) const;
  /// Converts a wide string until it has made Bytes.
  void encodes(const wchar_t *Begin, size_t Bytes) const;

  /// Where a call is to put the end of a number: Given, or else Spare.
  char **endAt(char **Given, char **Spare) const {
    if (Given && !looksFine(static_cast<void *>(Given), sizeof(*Given)))
      writes(Given);
    return Given ? Given : Spare;
  }
  void parsed(const char *Begin, const char *End) const;
  void integer(const char *Begin) const;
  void real(const char *Begin) const;

  /// glibc aborts when Size exceeds ObjectSize. Our report says more.
  void fortified(void *Begin, size_t Size, size_t ObjectSize) const;
  /// The object size to pass on where glibc would abort partway through a call.
  /// It is lifted when the object ends with its block, whose end we check.
  size_t sizeForGlibc(const void *Begin, size_t ObjectSize) const {
    return reachOf(Begin) == ObjectSize ? Unlimited : ObjectSize;
  }

  void received(void *Begin, size_t Size, long Result) const;
  void scattered(const void *Vectors, long Count, long Result) const;
  /// What is sent is checked first, since whoever gets it may free it at once.
  void gathers(const void *Vectors, long Count) const;
  /// For a buffer whose socklen_t goes in as its size and comes out as the size
  /// of the whole answer. Pass the first one's result to the second.
  size_t offered(const void *Buffer, const void *Length) const;
  void answered(void *Buffer, const void *Length, size_t Offered) const;
  /// The same for the address in a msghdr.
  size_t offeredIn(const void *Message) const;
  void receivedMessage(const void *Message, long Result, size_t Offered) const;
  void sendsMessage(const void *Message) const;
  void receivedMessages(const void *Messages, int Count) const;
  void sendsMessages(const void *Messages, int Count) const;

  // Printf.cpp and Scanf.cpp have these. They leave Rest as it was.
  template <typename Char> void prints(const Char *Format, va_list Rest) const;
  void printsTo(char *To, size_t Limit, const char *Format, va_list Rest) const;
  template <typename Char>
  void assigned(int Result, const Char *Format, va_list Rest) const;
};

} // namespace deadbyte::libc

#endif
