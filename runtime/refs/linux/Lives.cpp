#include "runtime/refs/linux/Lives.h"
#include "runtime/refs/System.h"
#include "runtime/refs/linux/FastPath.h"
#include "runtime/stack/Depot.h"

namespace deadbyte::refs {

static __attribute__((noinline)) uint64_t unusualTypeKeyOf(const RefRule &Rule,
                                                           uintptr_t Object) {
  if (Rule.Library == RefLibrary::Duktape)
    return addressOf(libraryTypeName(Rule, Object).data());
  if (Rule.Library == RefLibrary::GLib)
    return *pointerTo<const uintptr_t>(Object);
  if (Rule.Type == RefRule::NoType)
    return 0;
  uintptr_t Field = Object + Rule.TypeSteps[0].Offset;
  return Rule.TypeSteps[0].Bytes ? readBits(Field, Rule.TypeSteps[0].Bytes)
                                 : Field;
}

/// Equal for objects of one type, and found without following any pointer.
static DEADBYTE_INLINE uint64_t typeKeyOf(const RefRule &Rule,
                                          uintptr_t Object) {
  if (Rule.Library > RefLibrary::SharedPtr)
    return unusualTypeKeyOf(Rule, Object);
  if (Rule.Type == RefRule::TypeMangled)
    return *pointerTo<const uintptr_t>(Object);
  return Rule.Type == RefRule::NoType ? 0 : unusualTypeKeyOf(Rule, Object);
}

static DEADBYTE_INLINE uint64_t hashOfBirth(const RefRule &Rule,
                                            uintptr_t Object, Site Where,
                                            int32_t References) {
  uint64_t Hash = mixHash(addressOf(&Rule) + loadRelaxed(CodeGeneration),
                          (uint64_t{Where} << 32) + References);
  return mixHash(Hash, typeKeyOf(Rule, Object));
}

OriginId originOfBirth(const Event &Made, Site Where, int32_t References) {
  uint64_t Hash = hashOfBirth(Made.Rule, Made.Object, Where, References);
  if (!mayGoQuickly(Made.Rule))
    Hash = ~Hash;
  OriginId Id = KnownOrigins.find(Hash);
  if (!Id)
    KnownOrigins.add(Hash, Id = internBirth(Made, Where, References));
  return Id;
}

/// Calls Visit(Cell, Entry, Key) for the entries of a block, until it returns
/// false. Fails too unless the block's cells are few, and all in one leaf.
template <typename Visitor>
static DEADBYTE_INLINE bool allEntries(Leaf Cells, uintptr_t Begin, size_t Size,
                                       Visitor Visit) {
  const uintptr_t Last = Begin + Size - 1;
  if (Size - 1 >= 256 || (Begin ^ Last) >= Granule) [[unlikely]]
    return false;
  const size_t CellBytes = size_t{1} << Cells.shift();
  uint32_t *Cell = Cells.cellOf(Begin);
  uintptr_t At = roundDown(Begin, CellBytes);
  do {
    if (uint32_t Word = loadAcquire(*Cell))
      if (uintptr_t Key = keyIn(At, entryIn(Word));
          Key - Begin < Size && !Visit(Cell, entryIn(Word), Key)) [[unlikely]]
        return false;
    ++Cell;
  } while ((At += CellBytes) <= Last);
  return true;
}

namespace {
/// A block that is live, from malloc or new, and has had no object or pool
/// in it yet.
struct NewBlock {
  DEADBYTE_INLINE bool findAt(uintptr_t Key) {
    Span *Owner = spanAt(Key);
    if (!Owner || !Owner->hasSlotAt(Key)) [[unlikely]]
      return false;
    const Slot Where{Owner, Owner->indexOf(Key)};
    Of = &Where.meta();
    Now = Of->load();
    Begin = Where.blockBegin(Now);
    const Status Judged{.State = 3, .Flags = 15};
    if ((Now.word() & Judged.word()) != LiveSlot) [[unlikely]]
      return false;
    return Key - Begin < Now.Size &&
           static_cast<Family>(Now.From) != Family::Pool;
  }

  Meta *Of = nullptr;
  Status Now;
  uintptr_t Begin = 0;
};
} // namespace

bool isFirstCount(const RefRule &Rule, uintptr_t Object) {
  uintptr_t Key = keyOf(Rule, Object);
  return Rule.PlainCounts && !Rule.has(RefRule::IsAudited) &&
         NewBlock().findAt(Key) &&
         static_cast<int32_t>(*pointerTo<const uint32_t>(Key) + Rule.Bias) <= 0;
}

bool beginQuickly(const RefRule &Rule, uintptr_t Object) {
  uintptr_t Key = keyOf(Rule, Object);
  NewBlock Home;
  if (!Home.findAt(Key)) [[unlikely]]
    return false;
  uint32_t Count = *pointerTo<const uint32_t>(Key) + Rule.Bias;
  if (Count > Rule.PlainCounts) [[unlikely]]
    return false;
  int32_t References = firstReferences(Rule, Count);
  OriginId Birth = KnownOrigins.find(hashOfBirth(Rule, Object, 0, References));
  Entry New{};
  New.KeyLow = Key & KeyLowMask;
  New.Id = followTrail(0, stepOf(Birth, 0));
  Leaf Cells = leafOf(Key);
  if (!New.Id || !Cells.Bits) [[unlikely]]
    return false;

  // The slot's earlier objects may have had their counts elsewhere in it.
  auto Clear = [](uint32_t *Cell, Entry Old, uintptr_t) {
    return Old.IsDead && !Old.IsLocked && !Old.hasLog() &&
           replaceCell(Cell, Old, {});
  };
  uint32_t *Cell = Cells.cellOf(Key);
  if (!allEntries(Cells, Home.Begin, Home.Now.Size, Clear) ||
      loadRelaxed(*Cell)) [[unlikely]]
    return false;
  // Slots are handed out in the order of their addresses.
  constexpr size_t LineOfCells = 16;
  __builtin_prefetch(Cell + LineOfCells);
  Home.Of->flag(Home.Now, CountedBlock);
  return replaceCell(Cell, {}, New);
}

static __attribute__((noinline)) void bury(uintptr_t Key, Entry Ended) {
  Busy Guard;
  creditOrigins(Ended.history());
  closeHistory(Key, Ended);
}

bool endBlockQuickly(uintptr_t Begin, size_t Size) {
  Leaf Cells = leafOf(Begin);
  if (!Cells.Bits || isTracing() || Local.IsBusy) [[unlikely]]
    return false;
  return allEntries(
      Cells, Begin, Size, [](uint32_t *Cell, Entry Old, uintptr_t Key) {
        if (Old.IsDead)
          return true;
        Entry New = Old;
        New.IsDead = true;
        if (!Old.IsDrained || Old.IsLocked || !replaceCell(Cell, Old, New))
          return false;
        bury(Key, New);
        return true;
      });
}

} // namespace deadbyte::refs
