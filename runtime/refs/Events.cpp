#include "runtime/refs/Events.h"
#include "abi/Abi.h"
#include "runtime/block/RefObservers.h"
#include "runtime/refs/Reports.h"
#include "runtime/refs/System.h"
#include "runtime/refs/Trace.h"
#include "runtime/refs/TypeName.h"

namespace deadbyte::refs {

namespace {

/// An event's object, and the block that it lies in.
struct Subject {
  explicit Subject(const Event &Made) : Key(Made.key()) { find(); }

  void find() {
    Owner = findBlock(Key, Storage) ? &Storage : nullptr;
    IsInNewBlock = Owner && !(Storage.Flags & CountedBlock);
  }
  bool isFreed() const { return Owner && !Owner->Live; }
  size_t spacing() const {
    return Owner ? Storage.Size + (Storage.InPool ? 1 : MinPadBytes) : SIZE_MAX;
  }

  /// Storage, or null if the object is in no block.
  const Block *Owner;
  /// Any entry at Key must be from an earlier use of the memory.
  bool IsInNewBlock;
  uintptr_t Key;
  Block Storage;
};

} // namespace

static DEADBYTE_ALWAYS_INLINE OriginId internTo([[maybe_unused]] unsigned Depth,
                                                Origin Made) {
#ifdef __linux__
  Made.Depth = Depth;
#endif
  return internOrigin(Made);
}

OriginId internEvent(const Event &Made, unsigned Depth) {
  return internTo(Depth, {.Rule = &Made.Rule,
                          .Where = captureSite(Made.From),
                          .Change = static_cast<int32_t>(Made.Change),
                          .Labelled = Local.Context,
                          .Action = Made.action()});
}

OriginId internBirth(const Event &Made, Site Where, int32_t References) {
  return internTo(MaxStackDepth, {.Rule = &Made.Rule,
                                  .Where = Where,
                                  .Change = References,
                                  .Labelled = typeOf(Made.Rule, Made.Object),
                                  .Action = RefAction::Create});
}

static bool isInTeardownOf(const RefRule &Rule) {
  // A longjmp or an exception may have left the teardown unseen.
  return IsHosted && Local.Teardown &&
         addressOf(__builtin_frame_address(0)) < Local.TeardownStack &&
         isSameScheme(*Local.Teardown, Rule);
}

DEADBYTE_INLINE_IF_BARE void closeHistory(uintptr_t Key, Entry Ended) {
  strikeFromLedger(Key);
  if (Ended.hasLog())
    retire(Key, Ended.history());
}

void noteDeath(uintptr_t Key, intptr_t Count, const Block *Owner) {
  const RefRule *Rule = nullptr;
  Entry Ended{};
  if (IsHosted && !findEntry(Key))
    return;
  {
    Busy Guard;
    {
      HeldEntry Held(Key);
      if (!Held.Now || Held.Now.IsDead)
        return;
      Rule = ruleOf(Held.Now.history());
      // Some schemes free an object without storing its last count.
      if (Held.Now.IsDrained || !Rule || isImmortal(*Rule, Count))
        Count = 0;
      // References that an ignored function took are not judged.
      if (Count > 0 && isInTeardownOf(*Rule))
        Count = min(Count, netChange(Held.Now.history()));
      if (Count > 0)
        Held.append(stepOf(
            internOrigin({.Rule = Rule, .Action = RefAction::Destroy}), Count));
      else
        creditOrigins(Held.Now.history());
      Held.Now.IsDead = true;
      Ended = Held.Now;
    }
    closeHistory(Key, Ended);
  }
  if (isTracing() && Rule)
    TraceObservers.Object('F', {*Rule, Key, Owner, nullptr}, Count, Count);
  if (Count > 0 && isInTeardownOf(*Rule))
    reportCountedAtTeardown(Key, Count, Owner);
}

static void blockFreed(const Block &Dying) {
  if (endBlockQuickly(Dying.Address, Dying.Size))
    return;
  if (RefObservers.Allocated)
    TraceObservers.BlockFreed(Dying);
  if ((Dying.Flags & CountedBlock) && !Local.IsBusy)
    forEachEntry(
        Dying.Address, Dying.Address + max<size_t>(Dying.Size, 1),
        [&](uintptr_t Key, Entry Found) {
          if (Found.IsDead)
            return;
          const RefRule *Rule =
              Found.IsDrained ? nullptr : ruleOf(Found.history());
          noteDeath(Key, Rule && Rule->CountBytes ? readCount(*Rule, Key) : 0,
                    &Dying);
        });
}

void observeHeaps() {
  startSystem();
  RefObservers.Describe = describeBlock;
  if (IsHosted) {
    RefObservers.ExplainBadFree = reportFreeOfStatic;
    RefObservers.FreedQuickly = endBlockQuickly;
  }
  storeRelease(RefObservers.Freed, blockFreed);
}

/// Removes what earlier users of a block's memory left, before its first birth.
static DEADBYTE_INLINE_IF_BARE void claimBlock(const Subject &Of) {
  const Block &Owner = Of.Storage;
  forEachEntry(Owner.Address, Owner.end(),
               [Own = Of.Key](uintptr_t Key, Entry Found)
                   DEADBYTE_INLINE_IF_BARE {
                     if (Found.IsDead && Key != Own)
                       HeldEntry(Key).clear();
                   });
}

/// Starts a history. With no Where, the object is born where its block was
/// allocated.
static void beginLife(HeldEntry &Held, const Event &Made, const Subject &Of,
                      int32_t References, Site Where) {
  if (!IsHosted || !loadRelaxed(RefObservers.Freed)) [[unlikely]]
    observeHeaps();
  // Looking the block up for a report instead would take firmware more code.
  if (!IsHosted && !Where && Of.Owner)
    Where = Of.Owner->Allocated;
  if (Of.IsInNewBlock)
    flagBlock(Of.Storage, CountedBlock);
  if (Held.Now && !Held.Now.IsDead)
    strikeFromLedger(Of.Key);
  Held.clear();
  Held.append(stepOf(originOfBirth(Made, Where, References), 0));
}

/// A hooked function may accept tagged values that are no pointers.
static DEADBYTE_INLINE_IF_BARE bool mayBeObject(const Event &Made,
                                                const Subject &Of) {
  if (Of.Owner || findEntry(Of.Key))
    return true;
  const unsigned Bytes = max<unsigned>(Made.Rule.CountBytes, 1);
  return !(Of.Key & ((Bytes - 1) % sizeof(void *))) && canRead(Of.Key);
}

static void noteBirth(const Event &Made, const Subject &Of, intptr_t Count) {
  {
    Busy Guard;
    if (Of.IsInNewBlock)
      claimBlock(Of);
    HeldEntry Held(Of.Key, Of.spacing());
    beginLife(Held, Made, Of, min<intptr_t>(Count, INT32_MAX),
              Of.IsInNewBlock ? 0 : captureSite(Made.From));
  }
  if (isTracing())
    TraceObservers.Object('A', {Made.Rule, Of.Key, Of.Owner, &Made.From}, Count,
                          Count);
}

/// Whether zero means the end to this object: some schemes count from zero
/// without their rules saying so.
static DEADBYTE_INLINE_IF_BARE bool beganAboveZero(const RefRule &Rule,
                                                   Entry Known) {
  return Rule.Initial > 0 && (isFor(Rule, RefLibrary::CPython) ||
                              birthOf(Known.history()).Change > 0);
}

namespace {
enum class Verdict : uint8_t { Fine, IsNew, AfterFree, OverRelease };

/// Once the last reference has gone, the count's field is the program's to use
/// as it likes. Only what it then holds tells what has become of the object.
enum class Remains : int8_t {
  Junk = -2, ///< Such as a free list's link.
  Mark = -1, ///< The object is on a free list.
  Zero = 0,  ///< It has ended, or is a fresh one where counts start at zero.
  Count = 1, ///< A free list has handed it out again.
};
} // namespace

static Remains remainsOf(intptr_t Field) {
  return static_cast<Remains>(max<intptr_t>(min<intptr_t>(Field, 1), -2));
}

/// Where counts start at zero, Tcl's way of freeing a fresh object is to
/// release it. Only a watched count shows that an object is not fresh, and only
/// if its births are stores, and no memset.
static bool mayBeFresh(const RefRule &Rule, Entry Known) {
  if (Rule.Initial)
    return !beganAboveZero(Rule, Known);
  return (Rule.has(RefRule::MayEndFresh) && !birthOf(Known.history()).Where) ||
         isFor(Rule, RefLibrary::Tcl) ||
         !lineOf(Rule, RefRule::FunctionName).empty();
}

static Verdict judgeDrained(const Event &Made, Entry Known, intptr_t Field) {
  const RefRule &Rule = Made.Rule;
  const bool IsOwnCode = !Rule.has(RefRule::IsPrebuilt);
  switch (remainsOf(Field)) {
  case Remains::Junk:
    break;
  case Remains::Mark:
    if (IsHosted && IsOwnCode)
      return Verdict::AfterFree;
    break;
  case Remains::Zero:
    if (Made.realChange() < 0 && !mayBeFresh(Rule, Known))
      return Verdict::OverRelease;
    break;
  case Remains::Count:
    if (IsOwnCode && !Rule.has(RefRule::IsLate) &&
        Rule.Library != RefLibrary::SharedPtr)
      return Verdict::IsNew;
    break;
  }
  return Verdict::Fine;
}

static Verdict judge(const Event &Made, const Subject &Of, Entry Known,
                     intptr_t Count) {
  const RefRule &Rule = Made.Rule;
  if (!Known || Of.IsInNewBlock)
    return Verdict::IsNew;
  if (Count == Step::UnknownCount)
    return Known.IsDead && Made.Change > 0 ? Verdict::IsNew : Verdict::Fine;
  if (Rule.Action == RefAction::Receive && Count == 0 &&
      Rule.has(RefRule::IsPrebuilt))
    return Verdict::IsNew;
  if (Known.IsDead)
    return Count <= 0 && beganAboveZero(Rule, Known) ? Verdict::AfterFree
                                                     : Verdict::IsNew;
  return Known.IsDrained ? judgeDrained(Made, Known, Count) : Verdict::Fine;
}

void noteChange(const Event &Made) {
  if (isInterrupting() || !Made.Change || !prepareLibrary(Made.Rule))
    return;
  const RefRule &Rule = Made.Rule;
  Subject Of(Made);
  const bool IsLate = Rule.has(RefRule::IsLate);
  const bool MayHaveFreed = IsLate && Made.Change < 0;
  if (Of.isFreed() && !MayHaveFreed) {
    reportAfterFree(Made, Of.Owner);
    return;
  }
  if (MayHaveFreed ? !findEntry(Of.Key) : !mayBeObject(Made, Of))
    return;
  if (!MayHaveFreed && isDeadInLibrary(Rule, Made.Object)) {
    noteDeath(Of.Key, 0, nullptr);
    reportAfterFree(Made, nullptr);
    return;
  }
  intptr_t Count = Step::UnknownCount;
  if (Rule.CountBytes && !MayHaveFreed)
    Count = readCount(Rule, Of.Key) - (IsLate ? Made.Change : 0);
  bool IsKnown = Count != Step::UnknownCount;
  if (IsKnown && isImmortal(Rule, Count))
    return;
  bool Drains = IsKnown && Count > 0 && Count + Made.realChange() <= 0;

  bool EndsStatic = Drains && !Of.Owner && Rule.Initial > 0 &&
                    isStaticallyCounted(Rule, Of.Key);

  Verdict Found = Verdict::Fine;
  {
    Busy Guard;
    OriginId From = originOfEvent(Made);
    if (Of.IsInNewBlock)
      claimBlock(Of);
    HeldEntry Held(Of.Key, Of.spacing());
    // Another thread may have seen the object first in the meantime.
    if (IsHosted && Of.IsInNewBlock && Held.Now && !Held.Now.IsDead)
      Of.find();
    Found = MayHaveFreed ? Verdict::Fine : judge(Made, Of, Held.Now, Count);
    if (Found == Verdict::IsNew) {
      intptr_t Presumed = Rule.Action == RefAction::Receive ? 0 : Rule.Initial;
      beginLife(Held, Made, Of,
                firstReferences(Rule, IsKnown ? Count : Presumed), 0);
    }
    // An object that was never retained would now never be freed.
    if (Found <= Verdict::IsNew && Count == 0 && Of.Owner &&
        Rule.has(RefRule::EndsAtZero))
      Found = Verdict::OverRelease;
    // Firmware may have had no memory for the birth.
    if (Found <= Verdict::IsNew && !EndsStatic && (IsHosted || Held.Now)) {
      enterInLedger(Made, Held.Now.history());
      Held.append(stepOf(From, Count, Made.Holder));
      Held.Now.IsDrained = Drains;
    }
  }
  if (isTracing() && Found != Verdict::AfterFree)
    TraceObservers.Change(Made, Count, Found == Verdict::IsNew, Of.Owner);
  if (Found == Verdict::AfterFree)
    reportAfterFree(Made, nullptr);
  else if (Found == Verdict::OverRelease || EndsStatic)
    reportOverRelease(Made,
                      Found == Verdict::OverRelease
                          ? "an object whose count is already 0"
                          : "the last reference to a static object",
                      Of.Owner);
}

void noteStore(Event Made, uint64_t Bits) {
  if (isInterrupting())
    return;
  const RefRule &Rule = Made.Rule;
  Subject Of(Made);
  // The access check says more about a store to a freed block.
  if (Of.isFreed() || !mayBeObject(Made, Of))
    return;
  intptr_t Old = readCount(Rule, Of.Key);
  intptr_t New = countIn(Rule, Bits);
  Entry Known = findEntry(Of.Key);
  bool IsKnown = Known && !Known.IsDead && !Of.IsInNewBlock &&
                 !(Known.IsDrained && New == Rule.Initial);
  Made.Change = static_cast<intptr_t>(static_cast<uintptr_t>(New) - Old);
  bool IsStep = Old > 0 && (Made.Change == 1 || Made.Change == -1);
  if (isImmortal(Rule, New) ||
      (Known.IsDrained && remainsOf(New) == Remains::Junk))
    return;
  if (IsKnown || IsStep)
    noteChange(Made);
  // Otherwise the first change will do, by when the object has its type.
  else if (Of.IsInNewBlock ? New > 0 && Rule.has(RefRule::IsAudited)
                           : New > 0 || Known)
    noteBirth(Made, Of, New);
}

void noteCreate(const Event &Made) {
  Subject Of(Made);
  if (isInterrupting() || Of.isFreed() || !mayBeObject(Made, Of))
    return;
  const RefRule &Rule = Made.Rule;
  intptr_t Count = Rule.CountBytes ? readCount(Rule, Of.Key) : Rule.Initial;
  if (!isImmortal(Rule, Count))
    noteBirth(Made, Of, Count);
}

void noteDestroy(const Event &Made) {
  Entry Known = findEntry(Made.key());
  if (isInterrupting() || !Known || Known.IsDead)
    return;
  Subject Of(Made);
  intptr_t Count = 0;
  if (!Known.IsDrained && isInTeardownOf(Made.Rule))
    Count = netChange(Known.history());
  noteDeath(Of.Key, Count, Of.Owner);
  holdBack(Made);
}

} // namespace deadbyte::refs
