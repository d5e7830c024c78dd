#include "runtime/pool/linux/SideMap.h"
#include "runtime/stack/Depot.h"

namespace deadbyte::pool {

constinit PageMap<Tile, TileBits> Layers[MaxLayers];
constinit unsigned LayersInUse;
constinit PerZone<Spares> Unused;

Entry *findEntry(uintptr_t Address) {
  for (unsigned Layer = loadRelaxed(LayersInUse); Layer--;) {
    const Tile *On = Layers[Layer].find(Address);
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
    const Tile *On = Layers[Layer].findDownwards(Last, Begin);
    if (!On)
      break;
    uintptr_t Floor = max(Begin, roundDown(Last, TileBytes));
    do {
      Node *Found = lastUpTo(*On, Last);
      if (!Found) {
        End = Floor;
        break;
      }
      if (Found->extentEnd() <= Begin)
        return nullptr;
      End = min(Found->extentBegin(), Last);
      if (Found->State != Life::Gone && End == Found->extentBegin() &&
          Visit(*Found))
        return Found;
      Last = End - 1;
    } while (End > Floor);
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

bool tryToLockTiles(uintptr_t Begin, uintptr_t End) {
  if (End > AddressLimit || End < Begin)
    return false;
  for (uintptr_t At = Begin; At < End; At += TileBytes)
    if (!Layers[0][At].tryToLock()) {
      unlockTiles(Begin, At);
      return false;
    }
  return true;
}

void unlockTiles(uintptr_t Begin, uintptr_t End) {
  for (uintptr_t At = Begin; At < End; At += TileBytes)
    Layers[0][At].unlock();
}

/// Closes the holes in a pool's list, and drops those that Stays refuses.
template <typename Predicate>
static DEADBYTE_INLINE void compactList(Pool &Owner, Predicate Stays) {
  Vector<Entry *> &Listed = Owner.Listed;
  size_t Kept = 0;
  for (Entry *&Place : Listed) {
    auto *Each = static_cast<Node *>(Place);
    if (!Each)
      continue;
    bool IsKept = Stays(*Each);
    if (!Place)
      continue;
    Each->Position = IsKept ? Kept : Unlisted;
    if (IsKept)
      Listed[Kept++] = Each;
  }
  Listed.truncate(Kept);
  Owner.Holes = 0;
}

DEADBYTE_COLD void closeHoles(Pool &Owner) {
  compactList(Owner, [](const Entry &) { return true; });
}

DEADBYTE_HOT void forEachEntryOf(Pool &Owner,
                                 FunctionRef<void(Entry &)> Visit) {
  for (size_t I = 0; I < Owner.Listed.size(); ++I)
    if (Entry *Each = Owner.Listed[I])
      Visit(*Each);
}

DEADBYTE_HOT void sweepEntriesOf(Pool &Owner,
                                 FunctionRef<void(Entry &)> Visit) {
  compactList(Owner, [&](Entry &Each) {
    Visit(Each);
    return Each.State == Life::Live;
  });
}

DEADBYTE_COLD Node *makeNodes() {
  constexpr size_t Batch = (64 * KiB / sizeof(Node)) - 1;
  auto *Made = pointerTo<Node>(
      roundUp(addressOf(allocateZeroed<Node>(Batch + 1)), alignof(Node)));
  for (size_t I = 1; I < Batch; ++I)
    Made[I - 1].Next = &Made[I];
  return Made;
}

static DEADBYTE_INLINE void setSpilling(const Node &Subject, Node *Value) {
  for (uintptr_t At = roundDown(Subject.extentBegin(), TileBytes) + TileBytes;
       At < Subject.extentEnd(); At += TileBytes) [[unlikely]]
    storeRelease(Layers[Subject.Layer][At].Spilling, Value);
}

Entry *addEntry(const Entry &Wanted, const Entry *Host) {
  unsigned Layer = Host ? static_cast<const Node *>(Host)->Layer + 1 : 0;
  uintptr_t Begin = Wanted.extentBegin();
  if (Layer == MaxLayers || Begin >= AddressLimit - (2 * LargestBlock))
    return nullptr;
  raiseTo(LayersInUse, Layer + 1);
  Node &Added = link(Layers[Layer][Begin], Layer, Wanted);
  setSpilling(Added, &Added);
  return &Added;
}

void removeEntry(Entry &Unwanted) {
  auto &Old = static_cast<Node &>(Unwanted);
  setSpilling(Old, nullptr);
  unlink(*Layers[Old.Layer].find(Old.extentBegin()), Old);
}

void moveEntry(Entry &Moved, Pool &To) {
  unlist(static_cast<Node &>(Moved));
  Moved.Owner = &To;
  To.IsHost |= Moved.Flags & PoolMemory;
  list(static_cast<Node &>(Moved));
}

static DEADBYTE_INLINE uint32_t printOf(const Entry &Subject, size_t Count) {
  uintptr_t At = Subject.Address;
  uintptr_t End = At + min<size_t>(Count, Subject.Size);
  uint64_t Hash = End - At;
  auto MixWordAt = [&](uintptr_t Address) {
    uint64_t Word = 0;
    __builtin_memcpy_inline(&Word, pointerTo(Address), sizeof(Word));
    Hash = mixHash(Hash, Word);
  };
  if (End - At < sizeof(uint64_t)) {
    for (; At < End; ++At)
      Hash = mixHash(Hash, *pointerTo(At));
  } else {
    for (; End - At > sizeof(uint64_t); At += sizeof(uint64_t))
      MixWordAt(At);
    MixWordAt(End - sizeof(uint64_t));
  }
  return (Hash >> 32) | 1;
}

DEADBYTE_HOT void rememberBytes(Entry &Subject, size_t Count) {
  static_cast<Node &>(Subject).Print = printOf(Subject, Count);
}

DEADBYTE_HOT bool hasRememberedBytes(const Entry &Subject, size_t Count) {
  uint32_t Print = static_cast<const Node &>(Subject).Print;
  return Print && Print == printOf(Subject, Count);
}

} // namespace deadbyte::pool
