#include "runtime/libc/SystemCheck.h"
#include "runtime/libc/Next.h"
#include "runtime/libc/ShortCuts.h"
#include "runtime/platform/Linux.h"
#include "runtime/platform/Thread.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <wctype.h>

namespace deadbyte::libc {

/// Whether the word at an address can be read here. A bad pointer that goes to
/// the kernel must fail there, not in its check.
static bool canFollow(const void *Pointer) {
  uintptr_t Address = addressOf(Pointer);
  if (size_t Reach = reachOf(Pointer); Reach != Unlimited)
    return Reach;
  const ThreadState *Thread = ThisThread;
  return (Thread && Address >= Thread->StackLow &&
          Address < Thread->StackHigh) ||
         (Pointer && isReadable(roundDown(Address, sizeof(uintptr_t))));
}

void SystemCheck::strings(char *const *Array) const {
  for (;; ++Array) {
    reads(Array);
    if (!canFollow(Array) || !*Array)
      return;
    string(*Array);
  }
}

template <typename Char>
void SystemCheck::wroteString(const Char *Begin, size_t Limit) const {
  if (!Begin || room(Begin) >= times(Limit, sizeof(Char)))
    return;
  size_t Length = 0;
  while (Length < Limit && Begin[Length])
    ++Length;
  writes(Begin, min(Length + 1, Limit) * sizeof(Char));
}
template void SystemCheck::wroteString(const char *, size_t) const;
template void SystemCheck::wroteString(const wchar_t *, size_t) const;

/// Whether both strings are plainly valid as far as the shorter one goes.
static bool areShortAndValid(const char *Left, const char *Right) {
  if (isNowhere(Left) || isNowhere(Right) ||
      !staysOnPages(Left, Right, LongestShort))
    return false;
  size_t Index = firstWhere([&](size_t At) {
    return load<Chars>(Left + At) == 0 | load<Chars>(Right + At) == 0;
  });
  return Index < LongestShort &&
         looksValid(Index + 1, addressOf(Left), addressOf(Right));
}

void SystemCheck::collates(const char *Left, const char *Right) const {
  if (!areShortAndValid(Left, Right))
    compares(Left, Right);
}

void SystemCheck::comparesFolded(const char *Left, const char *Right,
                                 size_t Limit) const {
  if (!Limit || areShortAndValid(Left, Right))
    return;
  compares(Left, Right, Limit,
           [](int Each) { return tolower(static_cast<unsigned char>(Each)); });
}

void SystemCheck::comparesFolded(const wchar_t *Left, const wchar_t *Right,
                                 size_t Limit) const {
  compares(Left, Right, Limit, [](int Each) -> int { return towlower(Each); });
}

static const char *LastToken;

void SystemCheck::startsOrResumes(const char *Begin) const {
#ifdef DEADBYTE_REPLACES_LIBC
  // Only where the heap is ours have we seen every call.
  if (const char *Last = loadRelaxed(LastToken); !Begin && !reachOf(Last))
    Begin = Last;
#endif
  starts(Begin);
}

void SystemCheck::splitOff(const char *Token) const {
  string(Token);
  storeRelaxed(LastToken, Token);
}

/// Outside ASCII this assumes the longest encoding, so the fewest characters.
void SystemCheck::encodes(const wchar_t *Begin, size_t Bytes) const {
  if (!Begin || room(Begin) == Unlimited)
    return;
  size_t Reach = reachOf(Begin) / sizeof(wchar_t);
  size_t Count = 0;
  for (size_t Made = 0; Made < Bytes;) {
    ++Count;
    if (Count > Reach || !Begin[Count - 1])
      break;
    Made += static_cast<unsigned>(Begin[Count - 1]) < 0x80 ? 1 : MB_CUR_MAX;
  }
  reads(Begin, wide(Count));
}

void SystemCheck::parsed(const char *Begin, const char *End) const {
  // When nothing was converted, End does not show the space that was skipped.
  if (End == Begin) {
    while (*End == ' ' || (*End >= '\t' && *End <= '\r'))
      ++End;
    End += *End == '+' || *End == '-';
  }
  scanned(Begin, End - Begin + 1);
}

/// Where no end is given back, this parses the number a second time.
template <typename Parser>
static void checkNumber(const SystemCheck &Call, const char *Begin,
                        Parser Parse) {
  size_t Room = Check::room(Begin);
  if (Room == Unlimited || endsWithin(Begin, Room))
    return;
  int Saved = errno;
  char *End = nullptr;
  Parse(&End);
  Call.parsed(Begin, End);
  errno = Saved;
}

void SystemCheck::integer(const char *Begin) const {
  checkNumber(*this, Begin,
              [&](char **End) { DEADBYTE_NEXT(strtol)(Begin, End, 10); });
}

void SystemCheck::real(const char *Begin) const {
  checkNumber(*this, Begin,
              [&](char **End) { DEADBYTE_NEXT(strtod)(Begin, End); });
}

void SystemCheck::fortified(void *Begin, size_t Size, size_t ObjectSize) const {
  if (Size > ObjectSize)
    writes(Begin, Size);
}

/// The kernel refuses freed memory whose pages were given back to it.
static bool hitBadMemory(long Result) { return Result < 0 && errno == EFAULT; }

void SystemCheck::received(void *Begin, size_t Size, long Result) const {
  if (Result > 0)
    writes(Begin, min<size_t>(Result, Size));
  else if (hitBadMemory(Result))
    writes(Begin, Size);
}

/// Checks the first Bytes that an array of iovec describes.
static void checkVectors(const SystemCheck &Call, const void *Array, long Count,
                         size_t Bytes, bool IsWrite) {
  if (Count <= 0 || Count > IOV_MAX)
    return;
  Call.reads(Array, Count * sizeof(iovec));
  if (!Bytes || !canFollow(Array))
    return;
  const auto *Vectors = static_cast<const iovec *>(Array);
  for (long I = 0; I < Count && Bytes; ++I) {
    size_t Size = min(Bytes, Vectors[I].iov_len);
    if (IsWrite)
      Call.writes(Vectors[I].iov_base, Size);
    else
      Call.reads(Vectors[I].iov_base, Size);
    Bytes -= Size;
  }
}

void SystemCheck::scattered(const void *Vectors, long Count,
                            long Result) const {
  checkVectors(*this, Vectors, Count,
               hitBadMemory(Result) ? Unlimited : max(Result, 0L), true);
}

void SystemCheck::gathers(const void *Vectors, long Count) const {
  checkVectors(*this, Vectors, Count, Unlimited, false);
}

size_t SystemCheck::offered(const void *Buffer, const void *Length) const {
  if (!Buffer)
    return 0;
  writes(Length, sizeof(socklen_t));
  return room(Buffer) == Unlimited || !canFollow(Length)
             ? 0
             : *static_cast<const socklen_t *>(Length);
}

void SystemCheck::answered(void *Buffer, const void *Length,
                           size_t Offered) const {
  if (Offered)
    writes(Buffer,
           min<size_t>(Offered, *static_cast<const socklen_t *>(Length)));
}

size_t SystemCheck::offeredIn(const void *Message) const {
  writes(Message, sizeof(msghdr));
  return !canFollow(Message)
             ? 0
             : static_cast<const msghdr *>(Message)->msg_namelen;
}

void SystemCheck::receivedMessage(const void *Message, long Result,
                                  size_t Offered) const {
  if (Result < 0)
    return;
  const auto &Header = *static_cast<const msghdr *>(Message);
  answered(Header.msg_name, &Header.msg_namelen, Offered);
  scattered(Header.msg_iov, Header.msg_iovlen, Result);
  writes(Header.msg_control, Header.msg_controllen);
}

void SystemCheck::sendsMessage(const void *Message) const {
  reads(Message, sizeof(msghdr));
  if (!canFollow(Message))
    return;
  const auto &Header = *static_cast<const msghdr *>(Message);
  reads(Header.msg_name, Header.msg_namelen);
  gathers(Header.msg_iov, Header.msg_iovlen);
  reads(Header.msg_control, Header.msg_controllen);
}

void SystemCheck::receivedMessages(const void *Messages, int Count) const {
  const auto *Each = static_cast<const mmsghdr *>(Messages);
  for (; Count > 0; --Count, ++Each) {
    writes(&Each->msg_len);
    receivedMessage(&Each->msg_hdr, Each->msg_len, 0);
  }
}

void SystemCheck::sendsMessages(const void *Messages, int Count) const {
  const auto *Each = static_cast<const mmsghdr *>(Messages);
  for (; Count > 0; --Count, ++Each) {
    writes(&Each->msg_len);
    sendsMessage(&Each->msg_hdr);
  }
}

} // namespace deadbyte::libc
