// The store of entries on Linux. Each depth of nesting has a layer, in which no
// two extents overlap. There an entry hangs from the 32-byte line where its
// extent begins, so the entry at an address is the last to begin before it.
#ifndef DEADBYTE_RUNTIME_POOL_LINUX_SIDEMAP_H
#define DEADBYTE_RUNTIME_POOL_LINUX_SIDEMAP_H

#include "runtime/pool/linux/PageMap.h"
#include "runtime/pool/linux/Zones.h"

namespace deadbyte::pool {

constexpr unsigned TileBits = 11;
constexpr size_t TileBytes = size_t{1} << TileBits;
constexpr unsigned LineBits = 5;
constexpr unsigned LinesOnTile = TileBytes >> LineBits;
constexpr unsigned MaxLayers = 8;
constexpr uint32_t Unlisted = UINT32_MAX;

struct alignas(64) Node : Entry {
  unsigned char Layer;
  /// In its pool's list.
  uint32_t Position;
  /// The next lower one on its line, or the next unused one.
  Node *Next;
  union {
    /// A hash of its bytes, which is odd, or 0.
    uint32_t Print;
    /// While it is live: how far off the node of the next block of its size is,
    /// in words. This and the next only say what to fetch into the cache.
    int32_t ToNextNode;
  };
  /// The same for that block's line.
  int32_t ToNextLine;
};
static_assert(sizeof(Node) == 64);

struct Lines {
  Node *Highest[LinesOnTile];
  Lines *NextUnused;
};

struct Tile {
  /// A bit for each line that has an entry.
  uint64_t UsedLines;
  /// Given up when no line is used, but never made null.
  Lines *Table;
  /// The entry that begins on an earlier tile and reaches into this one.
  Node *Spilling;
  /// That of the first layer counts for all.
  bool IsLocked;

  bool tryToLock() {
    return !__atomic_exchange_n(&IsLocked, true, __ATOMIC_ACQUIRE);
  }
  void unlock() { storeRelease(IsLocked, false); }
};

/// Nodes and tables are only ever reused as such, so a look-up that races with
/// a change finds a wrong entry at worst, and sees that from its extent.
struct Spares {
  Node *Nodes = nullptr;
  Lines *Tables = nullptr;
};

extern constinit PageMap<Tile, TileBits> Layers[MaxLayers];
extern constinit unsigned LayersInUse;
extern constinit PerZone<Spares> Unused;

/// Keeps the holders of other zones from adding and removing entries in a run
/// of whole tiles. It never waits.
bool tryToLockTiles(uintptr_t Begin, uintptr_t End);
void unlockTiles(uintptr_t Begin, uintptr_t End);

inline unsigned lineOf(uintptr_t Address) {
  return (Address >> LineBits) % LinesOnTile;
}

/// The last entry on a tile that begins at or before Address.
DEADBYTE_INLINE Node *lastUpTo(const Tile &On, uintptr_t Address) {
  unsigned Line = lineOf(Address);
  uint64_t Used = loadAcquire(On.UsedLines) & ((uint64_t{2} << Line) - 1);
  if (!Used)
    return loadAcquire(On.Spilling);
  Node **Highest = loadAcquire(On.Table)->Highest;
  Node *Each = loadAcquire(Highest[floorLog2(Used)]);
  // A line holds so many at most. Only a race leads further.
  for (unsigned Left = 1U << LineBits; Each && Left--;
       Each = loadAcquire(Each->Next))
    if (Each->Address <= Address || Each->extentBegin() <= Address) [[likely]]
      return Each;
  Used &= ~(uint64_t{1} << Line);
  return loadAcquire(Used ? Highest[floorLog2(Used)] : On.Spilling);
}

/// Where an entry that begins at Address most likely hangs, or null.
DEADBYTE_INLINE Node *const *lineAt(unsigned Layer, uintptr_t Address) {
  const Tile *On = Layers[Layer].find(Address);
  const unsigned Line = lineOf(Address);
  return On && (loadAcquire(On->UsedLines) >> Line) % 2
             ? &loadAcquire(On->Table)->Highest[Line]
             : nullptr;
}

/// Finds a block that starts at Address and has nothing inside it, if that is
/// quickly done. It may be one that has just been removed.
DEADBYTE_INLINE Node *glanceAt(uintptr_t Address) {
  unsigned Layer = 0;
  do {
    Node *const *Line = lineAt(Layer, Address);
    Node *Found = Line ? loadAcquire(*Line) : nullptr;
    if (Found && Found->Address == Address && !(Found->Flags & PoolMemory))
        [[likely]]
      return Found;
  } while (++Layer < loadRelaxed(LayersInUse));
  return nullptr;
}

void closeHoles(Pool &Owner);
Node *makeNodes();

DEADBYTE_INLINE void list(Node &Added) {
  Pool &Owner = *Added.Owner;
  if (4 * Owner.Holes > 3 * Owner.Listed.size()) [[unlikely]]
    closeHoles(Owner);
  Added.Position = Owner.Listed.size();
  Owner.Listed.push(&Added);
}

DEADBYTE_INLINE void unlist(Node &Old) {
  if (Old.Position == Unlisted)
    return;
  Old.Owner->Listed[Old.Position] = nullptr;
  ++Old.Owner->Holes;
  Old.Position = Unlisted;
}

/// Adds an entry to the tile where it begins, but to no other.
DEADBYTE_INLINE Node &link(Tile &On, unsigned Layer, const Entry &Wanted) {
  const uintptr_t Address = Wanted.Address;
  const unsigned Line = lineOf(Wanted.extentBegin());
  Spares &Own = Unused[Wanted.Owner->Zone];
  Node &Added = Own.Nodes ? *Own.Nodes : *makeNodes();
  Own.Nodes = Added.Next;
  static_cast<Entry &>(Added) = Wanted;
  Added.Layer = Layer;
  Added.Print = 0;
  list(Added);
  if (!On.UsedLines) [[unlikely]] {
    Lines *Empty = Own.Tables ? Own.Tables : allocateZeroed<Lines>();
    Own.Tables = Empty->NextUnused;
    storeRelease(On.Table, Empty);
  }
  Node **Link = &On.Table->Highest[Line];
  while (*Link && (*Link)->Address > Address) [[unlikely]]
    Link = &(*Link)->Next;
  storeRelaxed(Added.Next, *Link);
  storeRelease(*Link, &Added);
  storeRelease(On.UsedLines, On.UsedLines | (uint64_t{1} << Line));
  return Added;
}

DEADBYTE_INLINE void unlink(Tile &On, Node &Old) {
  const unsigned Line = lineOf(Old.extentBegin());
  Spares &Own = Unused[Old.Owner->Zone];
  Node **First = &On.Table->Highest[Line];
  Node **Link = First;
  while (*Link != &Old) [[unlikely]]
    Link = &(*Link)->Next;
  storeRelease(*Link, Old.Next);
  const uint64_t Used = On.UsedLines & ~(uint64_t{!*First} << Line);
  storeRelease(On.UsedLines, Used);
  if (!Used) [[unlikely]] {
    On.Table->NextUnused = Own.Tables;
    Own.Tables = On.Table;
  }
  unlist(Old);
  Old.State = Life::Gone;
  storeRelease(Old.Next, Own.Nodes);
  Own.Nodes = &Old;
}

} // namespace deadbyte::pool

#endif
