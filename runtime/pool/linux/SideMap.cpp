// The store of entries on Linux. Each depth of nesting has a layer, in which no
// two extents overlap. There an entry hangs from the 64-byte line where its
// extent begins, so the entry at an address is the last to begin before it.
#include "runtime/pool/Pools.h"
#include "runtime/pool/linux/PageMap.h"

namespace deadbyte::pool {

namespace {

constexpr unsigned LineBits = 6;
constexpr unsigned LinesOnPage = PageBytes >> LineBits;
constexpr unsigned MaxLayers = 8;
constexpr uint32_t Unlisted = UINT32_MAX;

struct Node : Entry {
  /// The next lower one on its line, or the next unused one.
  Node *Next;
  /// In its pool's list.
  uint32_t Position;
  uint32_t Layer : 3;
  /// A hash of its bytes, or 0.
  uint32_t Print : 29;
};

struct Page {
  /// A bit for each line that has an entry.
  uint64_t UsedLines;
  Node **Lines;
  /// The entry that begins on an earlier page and reaches into this one.
  Node *Spilling;
};

} // namespace

static constinit PageMap<Page> Layers[MaxLayers];
static unsigned LayersInUse;
static Node *UnusedNodes;

static unsigned lineOf(uintptr_t Address) {
  return (Address >> LineBits) % LinesOnPage;
}

/// The last entry on a page that begins at or before Address.
static DEADBYTE_INLINE Node *lastUpTo(const Page &On, uintptr_t Address) {
  unsigned Line = lineOf(Address);
  uint64_t Used = loadAcquire(On.UsedLines);
  if ((Used >> Line) & 1) {
    // A line holds so many at most. Only a race leads further.
    unsigned Left = 1U << LineBits;
    for (Node *Each = loadAcquire(On.Lines[Line]); Each && Left--;
         Each = loadAcquire(Each->Next))
      if (Each->extentBegin() <= Address)
        return Each;
  }
  Used &= (uint64_t{1} << Line) - 1;
  return loadAcquire(Used ? On.Lines[floorLog2(Used)] : On.Spilling);
}

Entry *findEntry(uintptr_t Address) {
  for (unsigned Layer = loadRelaxed(LayersInUse); Layer--;) {
    const Page *On = Layers[Layer].find(Address);
    Node *Found = On ? lastUpTo(*On, Address) : nullptr;
    if (Found && Found->State != Life::Gone &&
        Address - Found->extentBegin() < Found->extentSize())
      return Found;
  }
  return nullptr;
}

static DEADBYTE_INLINE Entry *searchLayer(unsigned Layer, uintptr_t Begin,
                                          uintptr_t End,
                                          FunctionRef<bool(Entry &)> Visit) {
  while (Begin < End) {
    uintptr_t Last = End - 1;
    const Page *On = Layers[Layer].findDownwards(Last, Begin);
    if (!On)
      break;
    Node *Found = lastUpTo(*On, Last);
    if (!Found) {
      End = roundDown(Last, PageBytes);
      continue;
    }
    if (Found->extentEnd() <= Begin)
      break;
    End = min(Found->extentBegin(), Last);
    if (Found->State != Life::Gone && End == Found->extentBegin() &&
        Visit(*Found))
      return Found;
  }
  return nullptr;
}

Entry *searchEntries(uintptr_t Begin, uintptr_t End,
                     FunctionRef<bool(Entry &)> Visit) {
  for (unsigned Layer = loadRelaxed(LayersInUse); Layer--;)
    if (Entry *Found = searchLayer(Layer, Begin, End, Visit))
      return Found;
  return nullptr;
}

void forEachEntryIn(const Entry &Host, FunctionRef<void(Entry &)> Visit) {
  unsigned Own = static_cast<const Node &>(Host).Layer;
  for (unsigned Layer = LayersInUse; --Layer > Own;)
    searchLayer(Layer, Host.Address, Host.end(), [&](Entry &Inner) {
      Visit(Inner);
      return false;
    });
}

static void list(Node &Added) {
  Pool &Owner = *Added.Owner;
  Vector<Entry *> &Listed = Owner.Listed;
  if (2 * Owner.Holes > Listed.size()) [[unlikely]] {
    size_t Kept = 0;
    for (Entry *Each : Listed)
      if (Each) {
        static_cast<Node *>(Each)->Position = Kept;
        Listed[Kept++] = Each;
      }
    Listed.truncate(Kept);
    Owner.Holes = 0;
  }
  Added.Position = Listed.size();
  Listed.push(&Added);
}

static void unlist(Node &Old) {
  if (Old.Position == Unlisted)
    return;
  Old.Owner->Listed[Old.Position] = nullptr;
  ++Old.Owner->Holes;
  Old.Position = Unlisted;
}

void forEachEntryOf(Pool &Owner, FunctionRef<void(Entry &)> Visit) {
  for (size_t I = 0; I < Owner.Listed.size(); ++I)
    if (Entry *Each = Owner.Listed[I])
      Visit(*Each);
}

void unlistEntriesOf(Pool &Owner) {
  Vector<Entry *> &Listed = Owner.Listed;
  size_t Kept = 0;
  for (Entry *Each : Listed) {
    if (!Each)
      continue;
    bool Stays = Each->State == Life::Live;
    static_cast<Node *>(Each)->Position = Stays ? Kept : Unlisted;
    if (Stays)
      Listed[Kept++] = Each;
  }
  Listed.truncate(Kept);
  Owner.Holes = 0;
}

static Node &unusedNode() {
  if (!UnusedNodes) [[unlikely]] {
    constexpr size_t Batch = 64 * KiB / sizeof(Node);
    UnusedNodes = allocateZeroed<Node>(Batch);
    for (size_t I = 1; I < Batch; ++I)
      UnusedNodes[I - 1].Next = &UnusedNodes[I];
  }
  Node &Found = *UnusedNodes;
  UnusedNodes = Found.Next;
  return Found;
}

static void setSpilling(const Node &Subject, Node *Value) {
  for (uintptr_t At = roundDown(Subject.extentBegin(), PageBytes) + PageBytes;
       At < Subject.extentEnd(); At += PageBytes)
    storeRelease(Layers[Subject.Layer][At].Spilling, Value);
}

Entry *addEntry(const Entry &Wanted, const Entry *Host) {
  unsigned Layer = Host ? static_cast<const Node *>(Host)->Layer + 1 : 0;
  uintptr_t Begin = Wanted.extentBegin();
  if (Layer == MaxLayers || Begin >= AddressLimit - (2 * LargestBlock))
    return nullptr;
  if (Layer == LayersInUse)
    storeRelaxed(LayersInUse, Layer + 1);
  Node &Added = unusedNode();
  static_cast<Entry &>(Added) = Wanted;
  Added.Layer = Layer;
  Added.Print = 0;
  list(Added);

  Page &On = Layers[Layer][Begin];
  if (!On.Lines) [[unlikely]]
    On.Lines = allocateZeroed<Node *>(LinesOnPage);
  Node **Link = &On.Lines[lineOf(Begin)];
  while (*Link && (*Link)->Address > Added.Address)
    Link = &(*Link)->Next;
  storeRelaxed(Added.Next, *Link);
  storeRelease(*Link, &Added);
  storeRelease(On.UsedLines, On.UsedLines | (uint64_t{1} << lineOf(Begin)));
  setSpilling(Added, &Added);
  return &Added;
}

void renewEntry(Entry &Old, const Entry &Wanted) {
  unsigned char Place = Old.Flags & OnStack;
  Old = Wanted;
  Old.Flags = Place;
  auto &Renewed = static_cast<Node &>(Old);
  Renewed.Print = 0;
  if (Renewed.Position == Unlisted)
    list(Renewed);
}

void removeEntry(Entry &Unwanted) {
  auto &Old = static_cast<Node &>(Unwanted);
  uintptr_t Begin = Old.extentBegin();
  Page &On = Layers[Old.Layer][Begin];
  Node **Link = &On.Lines[lineOf(Begin)];
  while (*Link != &Old)
    Link = &(*Link)->Next;
  storeRelease(*Link, Old.Next);
  if (!On.Lines[lineOf(Begin)])
    storeRelease(On.UsedLines, On.UsedLines & ~(uint64_t{1} << lineOf(Begin)));
  setSpilling(Old, nullptr);
  unlist(Old);
  Old.State = Life::Gone;
  storeRelease(Old.Next, UnusedNodes);
  UnusedNodes = &Old;
}

void moveEntry(Entry &Moved, Pool &To) {
  unlist(static_cast<Node &>(Moved));
  Moved.Owner = &To;
  list(static_cast<Node &>(Moved));
}

static uint32_t printOf(const Entry &Subject, size_t Count) {
  constexpr uint64_t Odd = 0x9E3779B97F4A7C15;
  uintptr_t At = Subject.Address;
  uintptr_t End = At + min<size_t>(Count, Subject.Size);
  uint64_t Hash = End - At;
  auto Mix = [&](uint64_t Word) { Hash = ((Hash >> 32) ^ Hash ^ Word) * Odd; };
  for (uint64_t Word = 0; End - At >= sizeof(Word); At += sizeof(Word)) {
    __builtin_memcpy_inline(&Word, pointerTo(At), sizeof(Word));
    Mix(Word);
  }
  for (; At < End; ++At)
    Mix(*pointerTo(At));
  return (Hash >> 35) | 1;
}

void rememberBytes(Entry &Subject, size_t Count) {
  static_cast<Node &>(Subject).Print = printOf(Subject, Count);
}

bool hasRememberedBytes(const Entry &Subject, size_t Count) {
  uint32_t Print = static_cast<const Node &>(Subject).Print;
  return Print && Print == printOf(Subject, Count);
}

} // namespace deadbyte::pool
