#include "runtime/libc/Check.h"
#include "runtime/libc/Next.h"

#include <string.h>

#ifdef __linux__
#include "runtime/stack/Modules.h"
#endif

namespace deadbyte::libc {

#ifdef __linux__
void noteChecksOfModule(bool ChecksAccesses) {
  static bool SomeCheckAccesses;
  SomeCheckAccesses |= ChecksAccesses;
  storeRelaxed(SkipsForeignCalls, !SomeCheckAccesses);
}

/// The C++ library acts for whoever calls it, so it does not count.
static bool isMadeByPrebuiltCode(const Caller &By) {
  if (By.Foreign) {
    int Index = findModule(By.ReturnAddress);
    return Index < 0 ||
           !(moduleAt(Index).Instrumented || isCxxLibrary(moduleAt(Index)));
  }
  return false;
}

/// Names the function as the source does, not as the C library's headers do.
static DEADBYTE_COLD void report(const Check &Call, Access Made) {
  if (Call.By.Foreign && loadRelaxed(SkipsForeignCalls))
    return;
  Text Name = Call.Function;
  if (Name.startsWith("__isoc") || Name.startsWith("__xpg_")) {
    Name = Name.dropFront(2);
    Name.takeUntil('_');
  } else if (Name.startsWith("__")) {
    Name = Name.dropFront(2);
    if (Name.contains("_chk"))
      Name = {Name.data(), Name.size() - Text("_chk").size()};
  }
  FixedOutput<32> Plain;
  Made.Function = (Plain << Name).terminated();
  checkAccess(Made, Call.By);
}

static void touch(const Check &Call, const void *Begin, size_t Size,
                  bool IsWrite) {
  uintptr_t Address = untagged(addressOf(Begin));
  if (Check::room(Begin) >= Size || isValidRange(Address, Size))
    return;
  // Prebuilt code is held only to the main heap: it may own the pool.
  if (reachOf(Begin) < Size || !isMadeByPrebuiltCode(Call.By))
    report(Call, {Address, Size, IsWrite});
}
#else
static bool isMadeByPrebuiltCode(FrameRecord /*By*/) { return false; }

static void touch(const Check &Call, const void *Begin, size_t Size,
                  bool IsWrite) {
  checkAccess({addressOf(Begin), Size, IsWrite, Call.Function}, Call.By);
}
#endif

// Hundreds of rows call these, and most of them seldom.
#define DEADBYTE_SHARED __attribute__((noinline))

DEADBYTE_SHARED void Check::reads(const void *Begin, size_t Size) const {
  touch(*this, Begin, Size, false);
}

DEADBYTE_SHARED void Check::writes(const void *Begin, size_t Size) const {
  touch(*this, Begin, Size, true);
}

void Check::starts(const void *Begin) const { reads(Begin, 1); }

DEADBYTE_SHARED void Check::scanned(const void *Begin, size_t Size) const {
  if (Size && !looksFine(Begin, Size) && room(Begin) < Size)
    reads(Begin, min(Size - 1, reachOf(Begin)) + 1);
}

static size_t countCharacters(const char *Begin, size_t Limit) {
  return DEADBYTE_NEXT(strnlen)(Begin, Limit);
}

static size_t countCharacters(const wchar_t *Begin, size_t Limit) {
  size_t Count = 0;
  while (Count < Limit && Begin[Count])
    ++Count;
  return Count;
}

template <typename Char>
DEADBYTE_SHARED size_t Check::length(const Char *Begin, size_t Limit) const {
  if (isNowhere(Begin))
    return 0;
  size_t Known = room(Begin);
  size_t Reach = Known ? Known : reachOf(Begin);
  size_t Length = countCharacters(Begin, min(Limit, Reach / sizeof(Char)));
  size_t Size = min(Length + 1, Limit) * sizeof(Char);
  if (Size > Known)
    reads(Begin, Size);
  return Length;
}

template <typename Char>
DEADBYTE_SHARED void Check::string(const Char *Begin, size_t Limit) const {
  size_t Room = room(Begin);
  if (Room >= times(Limit, sizeof(Char)))
    return;
  if constexpr (sizeof(Char) == 1)
    if (endsWithin(Begin, Room))
      return;
  length(Begin, Limit);
}

template <typename Char>
void Check::found(const Char *Begin, const Char *Found) const {
  if (Found)
    scanned(Begin, (Found - Begin + 1) * sizeof(Char));
  else
    string(Begin);
}

template <typename Char>
void Check::foundPart(const Char *Begin, const Char *Part,
                      const Char *Found) const {
  if (Found)
    scanned(Begin,
            (Found - Begin + countCharacters(Part, Unlimited)) * sizeof(Char));
  else
    string(Begin);
}

template <typename Char> void Check::copies(Char *To, const Char *From) const {
  size_t Room = room(To);
  if (Room == Unlimited)
    string(From);
  else if (size_t Size = (length(From) + 1) * sizeof(Char); Size > Room)
    writes(To, Size);
}

template <typename Char>
void Check::appends(Char *To, const Char *From, size_t Limit) const {
  if (room(To) == Unlimited)
    string(From, Limit);
  else
    writes(To + length(To), (length(From, Limit) + 1) * sizeof(Char));
}

template <typename Char>
DEADBYTE_SHARED void Check::compares(const Char *Left, const Char *Right,
                                     size_t Limit, int (*Fold)(int)) const {
  size_t Known = min(room(Left), room(Right));
  if (Known >= times(Limit, sizeof(Char)))
    return;
  size_t Reach = Known ? Known : min(reachOf(Left), reachOf(Right));
  size_t End = min(Limit, Reach / sizeof(Char));
#ifdef __linux__
  // The C library is much faster at finding that all is well.
  if constexpr (sizeof(Char) == 1)
    if (Known && ((Fold ? DEADBYTE_NEXT(strncasecmp)
                        : DEADBYTE_NEXT(strncmp))(Left, Right, End) != 0 ||
                  countCharacters(Left, End) < End))
      return;
#endif
  size_t Same = 0;
  while (Same < End && Left[Same] &&
         (Left[Same] == Right[Same] ||
          (Fold && Fold(Left[Same]) == Fold(Right[Same]))))
    ++Same;
  size_t Size = min(Same + 1, Limit) * sizeof(Char);
  if (Size > Known) {
    reads(Left, Size);
    reads(Right, Size);
  }
}

/// Both ranges must be whole. Much prebuilt code compares a shorter string with
/// a literal and relies on an early difference, which its users cannot change.
void Check::comparesBytes(const void *Left, const void *Right,
                          size_t Size) const {
  if (min(room(Left), room(Right)) >= Size)
    return;
  size_t Reach = min(reachOf(Left), reachOf(Right));
  if (Reach < Size && isMadeByPrebuiltCode(By) &&
      DEADBYTE_NEXT(memcmp)(Left, Right, Reach) != 0)
    return;
  reads(Left, Size);
  reads(Right, Size);
}

#define DEADBYTE_INSTANTIATE(Char)                                             \
  template size_t Check::length(const Char *, size_t) const;                   \
  template void Check::string(const Char *, size_t) const;                     \
  template void Check::found(const Char *, const Char *) const;                \
  template void Check::foundPart(const Char *, const Char *, const Char *)     \
      const;                                                                   \
  template void Check::copies(Char *, const Char *) const;                     \
  template void Check::appends(Char *, const Char *, size_t) const;            \
  template void Check::compares(const Char *, const Char *, size_t,            \
                                int (*)(int)) const;
DEADBYTE_INSTANTIATE(char)
DEADBYTE_INSTANTIATE(wchar_t)

} // namespace deadbyte::libc
