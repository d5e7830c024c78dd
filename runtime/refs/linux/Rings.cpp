#include "runtime/refs/linux/Rings.h"
#include "runtime/refs/Describe.h"
#include "runtime/refs/System.h"
#include "runtime/stack/Modules.h"

namespace deadbyte::refs {

int weakLinkAt(const RefRule &Rule, uintptr_t Holder) {
  for (int I = 0; I < Rule.WeakLinkCount; ++I)
    if (Entry Found = findEntry(keyOf(Rule, Holder - Rule.WeakLinks[I]));
        Found && !Found.IsDead)
      return I;
  return -1;
}

/// Both libraries keep the weak count just after the strong one, and count all
/// the strong references together as one weak one.
static bool hasWeakPointers(const RefRule &Rule, uintptr_t Key) {
  return readCount(Rule, Key + Rule.CountBytes) > 1;
}

/// The first word from Begin on that lies within Size bytes of Wanted, or End.
static uintptr_t findWord(uintptr_t Begin, uintptr_t End, uintptr_t Wanted,
                          size_t Size = 1) {
  for (uintptr_t At = Begin; At + sizeof(At) <= End; At += sizeof(At))
    if (*pointerTo<const uintptr_t>(At) - Wanted < Size)
      return At;
  return End;
}

/// enable_shared_from_this keeps a weak pointer to the counts in the object
/// itself, ahead of the members. The object is in Target, or was adopted.
static bool isWeakThis(uintptr_t Holder, uintptr_t Counts,
                       const Block &Target) {
  // An adopter has a vtable, the counts, and then the pointer.
  constexpr size_t AdopterBytes = 5 * sizeof(void *);
  // Less than a page, since the program may have protected one.
  constexpr size_t Furthest = 2 * KiB;
  Block Around;
  if (!findBlock(Holder, Around) || Holder - Around.Address > Furthest ||
      (!Target.contains(Holder) &&
       (Target.Size > AdopterBytes ||
        findWord(Counts, Target.end(), Around.Address, Around.Size) ==
            Target.end())))
    return false;
  return findWord(Around.Address, Holder, Counts) == Holder;
}

/// A weak_ptr looks like a shared_ptr, so where there are any, a pointer owns
/// if it took a reference, or if a reference has moved to an unknown place.
static Ownership ownershipOf(const RefRule &Rule, uintptr_t Key,
                             uintptr_t Holder, const Block &Target) {
  if (!hasWeakPointers(Rule, Key))
    return Ownership::Sure;
  // libc++'s holder is the whole shared_ptr, one word earlier.
  uint64_t Wanted = stepOf(0, 0, Holder - (Rule.Bias ? 8 : 0)).Holder;
  int64_t TakenHere = 0;
  forEachStep(findEntry(Key).history(), [&](Step Each) {
    if (Each.Holder == Wanted)
      TakenHere += Origins[Each.From].Change;
  });
  if (TakenHere > 0)
    return Ownership::Sure;
  return isWeakThis(Holder, objectOf(Rule, Key), Target) ? Ownership::None
                                                         : Ownership::Possible;
}

Ownership owns(const HeapPointer &Pointer, const Block &Target) {
  uintptr_t Key = keyInBlock(Target);
  const RefRule *Rule = ruleOf(findEntry(Key).history());
  if (!Rule)
    return Ownership::Possible;
  if (Rule->Library == RefLibrary::SharedPtr)
    return Pointer.Value == objectOf(*Rule, Key) && readCount(*Rule, Key) > 0
               ? ownershipOf(*Rule, Key, Pointer.Holder, Target)
               : Ownership::None;
  // A pointer to the middle is a part's link to the whole, as in a list's head.
  uintptr_t Untagged = roundDown(Pointer.Value, sizeof(void *));
  bool IsToWhole =
      Untagged == objectOf(*Rule, Key) || Untagged == Target.Address;
  return IsToWhole && weakLinkAt(*Rule, Pointer.Holder) < 0
             ? Ownership::Possible
             : Ownership::None;
}

bool isCycle(const RingLink *Ring, size_t Count) {
  const Block *Oldest = &Ring[0].Member;
  for (size_t I = 1; I < Count; ++I)
    if (Ring[I].Member.Serial < Oldest->Serial)
      Oldest = &Ring[I].Member;
  const RefRule *Rule = ruleOf(findEntry(keyInBlock(Ring[0].Member)).history());
  bool IsRetained = !Rule || Rule->Library == RefLibrary::SharedPtr;
  if (Oldest->Flags & CountedBlock)
    forEachTally(findEntry(keyInBlock(*Oldest)).history(),
                 [&](OriginId From, uint64_t) {
                   IsRetained |= Origins[From].Action == RefAction::Retain;
                 });
  return IsRetained;
}

static void addMember(Record &Into, const RingLink &Link) {
  addHistory(Into, keyInBlock(Link.Member), {.Drift = 1});
  Into.add("held_at#", stepOf(0, 0, Link.HeldBy.Holder).Holder);
}

/// An object that was never retained or released has no history. Other blocks
/// without one are only the way to the next.
static bool isUntouchedFellow(const Block &Member, const Block &First) {
  const RefRule *Rule = ruleOf(findEntry(keyInBlock(First)).history());
  if (!Rule || Rule->Library != RefLibrary::SharedPtr)
    return Member.Size == First.Size;
  // A shared_ptr's counts follow a vtable.
  const uintptr_t Key = keyOf(*Rule, Member.Address);
  return Key + (2 * size_t{Rule->CountBytes}) < Member.end() && canRead(Key) &&
         findModule(*pointerTo<const uintptr_t>(Member.Address)) >= 0 &&
         readCount(*Rule, Key) == 1 &&
         readCount(*Rule, Key + Rule->CountBytes) >= 1;
}

void describeRing(Record &Into, const RingLink *Ring, size_t Count) {
  constexpr size_t MostDescribed = 32;
  addMember(Into.add("refs{"), Ring[0]);
  Into.add("ring[");
  size_t Members = 1;
  for (size_t I = 1; I < Count; ++I) {
    const Block &Member = Ring[I].Member;
    bool IsCounted = Member.Flags & CountedBlock;
    if ((!IsCounted && !isUntouchedFellow(Member, Ring[0].Member)) ||
        ++Members > MostDescribed)
      continue;
    Into.add("{");
    if (IsCounted)
      addMember(Into, Ring[I]);
    else
      Into.add("address#allocated@", Member.Address,
               framesOf(Member.Allocated));
    Into.add("}");
  }
  Into.add("]ring_size#}", Members);
}

} // namespace deadbyte::refs
