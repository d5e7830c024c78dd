#include "runtime/pool/linux/ManualPoison.h"
#include "abi/Abi.h"
#include "runtime/pool/Surroundings.h"
#include "runtime/pool/linux/Memory.h"
#include "runtime/pool/linux/PageMap.h"

namespace deadbyte::pool {

namespace {

constexpr size_t GranuleBytes = size_t{1} << FilterShift;

/// Who poisoned a granule, and how many of its last bytes.
struct Mark {
  Site Where : SiteBits;
  uint32_t Count : 32 - SiteBits;
};

struct Page {
  /// Stands for every granule while there is no Each.
  Mark All;
  Mark *Each;

  Mark at(uintptr_t Address) const {
    const Mark *Marks = loadAcquire(Each);
    return Marks ? Marks[Address % PageBytes / GranuleBytes] : All;
  }
};

} // namespace

static constinit PageMap<Page> Pages;
static bool IsInUse;

static Mark markAt(uintptr_t Address) {
  const Page *On = Pages.find(Address);
  return On ? On->at(Address) : Mark{};
}

/// Gives the whole granules in a part of a page one mark.
static void setMarks(Page &On, uintptr_t Begin, uintptr_t End, Mark New) {
  auto UpdateFilter = [&](uintptr_t From, uintptr_t To, Mark Old) {
    if (New.Count && !Old.Count)
      markByAddress(From, To);
    else if (!New.Count && Old.Count)
      unmarkByAddress(From, To);
  };
  if (!On.Each && (End - Begin == PageBytes || (!On.All.Count && !New.Count))) {
    UpdateFilter(Begin, End, On.All);
    On.All = New;
    return;
  }
  if (!On.Each) {
    Mark *Marks = allocateZeroed<Mark>(PageBytes / GranuleBytes);
    for (size_t I = 0; I < PageBytes / GranuleBytes; ++I)
      Marks[I] = On.All;
    storeRelease(On.Each, Marks);
  }
  for (uintptr_t At = Begin; At < End; At += GranuleBytes) {
    Mark &Old = On.Each[At % PageBytes / GranuleBytes];
    UpdateFilter(At, At + 1, Old);
    Old = New;
  }
}

static void setMark(uintptr_t Address, Mark New) {
  uintptr_t Granule = roundDown(Address, GranuleBytes);
  setMarks(Pages[Granule], Granule, Granule + GranuleBytes, New);
}

void addManualPoison(uintptr_t Begin, uintptr_t End, Site Where) {
  if (End > AddressLimit || End < Begin)
    return;
  // The bytes after the range stay as they are, and so may those before them.
  if (markAt(End).Count < GranuleBytes - (End % GranuleBytes))
    End = roundDown(End, GranuleBytes);
  else
    End = roundUp(End, GranuleBytes);
  if (Begin >= End)
    return;
  storeRelaxed(IsInUse, true);
  watchAddress(Begin);
  watchAddress(End - 1);
  if (auto Count = static_cast<uint32_t>(-Begin % GranuleBytes)) {
    setMark(Begin, {Where, max<uint32_t>(Count, markAt(Begin).Count)});
    Begin += Count;
  }
  for (uintptr_t Next = 0; Begin < End; Begin = Next) {
    Next = min(roundUp(Begin + 1, PageBytes), End);
    setMarks(Pages[Begin], Begin, Next, {Where, GranuleBytes});
  }
}

void removeManualPoison(uintptr_t Begin, uintptr_t End) {
  if (!IsInUse || Begin >= End)
    return;
  auto Left = static_cast<uint32_t>(-End % GranuleBytes);
  if (Mark Last = markAt(End); Left && Last.Count > Left)
    setMark(End, {Last.Where, Left});
  Pages.search(roundDown(Begin, GranuleBytes), roundDown(End, GranuleBytes),
               [](Page &On, uintptr_t From, uintptr_t To) {
                 setMarks(On, From, To, {});
                 return false;
               });
}

uintptr_t findManualPoison(uintptr_t Begin, uintptr_t End) {
  if (!loadRelaxed(IsInUse))
    return 0;
  uintptr_t Lowest = 0;
  Pages.search(Begin, End, [&](const Page &On, uintptr_t From, uintptr_t To) {
    if (!loadRelaxed(On.Each) && !On.All.Count)
      return false;
    for (uintptr_t At = From; At < To; At = roundUp(At + 1, GranuleBytes)) {
      uintptr_t Next = roundUp(At + 1, GranuleBytes);
      uintptr_t First = max(At, Next - On.at(At).Count);
      if (First < min(Next, To)) {
        Lowest = First;
        break;
      }
    }
    return false;
  });
  return Lowest;
}

Block manualRegionAt(uintptr_t Address) {
  Mark Own = markAt(Address);
  auto IsAlike = [&](Mark Other) { return Other.Where == Own.Where; };
  uintptr_t End = roundUp(Address + 1, GranuleBytes);
  uintptr_t Begin = End - Own.Count;
  while (Begin % GranuleBytes == 0 && markAt(Begin - 1).Count &&
         IsAlike(markAt(Begin - 1)))
    Begin -= markAt(Begin - 1).Count;
  while (markAt(End).Count == GranuleBytes && IsAlike(markAt(End)))
    End += GranuleBytes;
  // The memory's allocation is that of the block around it.
  Block Around;
  findBlock(Address, Around);
  return {.Address = Begin,
          .Size = End - Begin,
          .Serial = Around.Serial,
          .Allocated = Around.Allocated,
          .Freed = Own.Where,
          .Heap = "poisoned memory",
          .FreedBy = "manual poisoning",
          .InPool = true};
}

} // namespace deadbyte::pool
