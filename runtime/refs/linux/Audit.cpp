#include "runtime/refs/linux/Audit.h"
#include "runtime/block/Serial.h"
#include "runtime/heap/Span.h"
#include "runtime/platform/Containers.h"
#include "runtime/record/Sink.h"
#include "runtime/refs/Reports.h"
#include "runtime/refs/System.h"
#include "runtime/refs/linux/Ledger.h"
#include "runtime/refs/linux/Libraries.h"
#include "runtime/refs/linux/Rings.h"
#include "runtime/stack/Depot.h"
#include "runtime/stack/Modules.h"

namespace deadbyte::refs {

namespace {

struct Candidate {
  const RefRule *Rule;
  uintptr_t Key;
  /// The references that need a pointer each.
  int64_t Count;
  int64_t Pointers;
  int64_t Temporaries;
  /// Those of Pointers that are in instrumented modules' variables.
  int64_t Variables;
  bool IsListed;
};

struct Noted {
  enum FaultKind : uint8_t { Excess, Debt, TouchedAfterDeath };
  FaultKind Fault;
  uintptr_t Key;
  int64_t Count;
  int64_t Owners;
  /// How many objects with a history like this one's have the same fault.
  size_t Alike;
};

struct Request {
  const RefRule *Rule;
  bool IsMade;
  bool isCrash() const { return IsMade && !Rule; }
};

class Auditor {
public:
  Auditor(const HeapGraph &Graph, Request Asked) : Graph(Graph), Asked(Asked) {}
  ~Auditor() {
    Objects.release();
    SoleObject.release();
    Groups.release();
  }
  Auditor(const Auditor &) = delete;
  Auditor &operator=(const Auditor &) = delete;
  void run();

private:
  bool isWanted(const RefRule &Rule) const;
  void consider(uintptr_t Key, Entry Found);
  void count(const HeapPointer &Pointer, const Block &Target);
  void discountListHead();
  void judge(const Candidate &Object);

  const HeapGraph &Graph;
  Request Asked;
  /// By the object's address.
  Map<Candidate> Objects;
  /// From a block's address to its object's, or to 1 if it holds several.
  Map<uintptr_t> SoleObject;
  /// From a hash of a history to one more than its index in Findings.
  Map<size_t> Groups;
};

} // namespace

static constexpr size_t MostFindings = 20;
static constexpr size_t MostCrashNotes = 3;

static constinit thread_local Request Pending{};
static constinit Vector<Noted> Findings;
static bool FindingsAreFromCrash;
static uint64_t SerialAtCollection;

static bool hasOwnLedger(const RefRule &Rule) {
  return Rule.Library == RefLibrary::CPython || Rule.Library == RefLibrary::Tcl;
}

bool isObservable(uintptr_t Key, const Block *Owner) {
  return Owner ? Owner->Live && (Owner->Flags & CountedBlock)
               : findModule(Key) >= 0 && canRead(Key);
}

void requestAudit(const RefRule *Rule) { Pending = {Rule, true}; }

void noteCollection() { storeRelaxed(SerialAtCollection, serialCheckpoint()); }

bool excuses(const Block &Counted) {
  uintptr_t Key = keyInBlock(Counted);
  const RefRule *Rule = ruleOf(findEntry(Key).history());
  if (!Rule)
    return false;
  if (Rule->Library == RefLibrary::CPython)
    return ownedReferences(Key) == 0;
  return Rule->Library == RefLibrary::Tcl ||
         (Rule->has(RefRule::HasCollector) &&
          Counted.Serial >= loadRelaxed(SerialAtCollection));
}

bool Auditor::isWanted(const RefRule &Rule) const {
  if (!Rule.CountBytes || Rule.Library == RefLibrary::SharedPtr)
    return false;
  if (Asked.Rule)
    return isSameScheme(*Asked.Rule, Rule);
  return hasOwnLedger(Rule) || Rule.WeakLinkCount || Asked.isCrash();
}

void Auditor::consider(uintptr_t Key, Entry Found) {
  const RefRule *Rule = ruleOf(Found.history());
  Block Owner;
  if (!Rule || !isWanted(*Rule) || !findBlock(Key, Owner) ||
      !isObservable(Key, &Owner) || (Owner.Flags & IgnoredBlock))
    return;
  uintptr_t Object = objectOf(*Rule, Key);
  bool IsTcl = Rule->Library == RefLibrary::Tcl;
  if (IsTcl && !tcl::isStillValue(Object))
    return;
  if (IsTcl && Graph.AtExit && tcl::isTouchedAfterDeath(Object))
    Findings.push({Noted::TouchedAfterDeath, Key, 0, -1, 1});
  if (Found.IsDead || Owner.Serial < Graph.FirstSerial)
    return;
  // The leak check reports a lost block itself.
  if (!Asked.IsMade && Graph.ReachOf(Owner) == Reach::Lost && !excuses(Owner))
    return;
  int64_t Count = readCount(*Rule, Key);
  if (isImmortal(*Rule, Count))
    return;
  // After its last release, a fresh value there is another one.
  if (IsTcl && Count == 0)
    Count = !Found.IsDrained && tcl::isSurelyAlive(Object);
  else if (!hasOwnLedger(*Rule))
    Count = min(Count, netChange(Found.history()));
  else if (ownedReferences(Key) == 0)
    return;
  Objects[Object] = {Rule, Key, Count, 0, 0, 0, false};
  uintptr_t &Sole = SoleObject[Owner.Address];
  Sole = Sole ? 1 : Object;
}

/// Duktape's closures share one buffer of constants, and each takes a reference
/// for every pointer in it.
static bool isSharedByOwners(const RefRule &Rule, uintptr_t Holder) {
  Block Around;
  return Rule.Library == RefLibrary::Duktape && findBlock(Holder, Around) &&
         (Around.Flags & CountedBlock) &&
         libraryTypeName(Rule, Around.Address) == "buffer";
}

void Auditor::count(const HeapPointer &Pointer, const Block &Target) {
  // The low bits of a pointer may be a tag.
  Candidate *Object = Objects.find(roundDown(Pointer.Value, sizeof(void *)));
  if (const uintptr_t *Sole = SoleObject.find(Target.Address);
      !Object && Sole && !Target.contains(Pointer.Holder)) {
    Object = Objects.find(*Sole);
    // Only some schemes may own an object through a pointer to a part of it.
    if (Object && Object->Rule->Library != RefLibrary::None)
      return;
  }
  if (!Object)
    return;
  if (int Link = weakLinkAt(*Object->Rule, Pointer.Holder); Link >= 0) {
    Object->IsListed |= Link == 0;
    return;
  }
  if (isSharedByOwners(*Object->Rule, Pointer.Holder))
    Object->Count = 0;
  int Module = Pointer.IsTemporary ? -1 : findModule(Pointer.Holder);
  bool InVariable = Module >= 0 && moduleAt(Module).Instrumented;
  // CPython's own variables hold free lists and caches, full of stale pointers.
  if (Module >= 0 && !InVariable &&
      Object->Rule->Library == RefLibrary::CPython)
    return;
  Object->Variables += InVariable;
  // A crash leaves copies of the registers on stacks of its own.
  bool IsTemporary = Pointer.IsTemporary ||
                     (Asked.isCrash() && Module < 0 && !spanAt(Pointer.Holder));
  ++(IsTemporary ? Object->Temporaries : Object->Pointers);
}

/// The one object that no other lists is the first of the list, and the pointer
/// that leads to it owns it no more than the links do.
void Auditor::discountListHead() {
  Candidate *Head = nullptr;
  size_t Heads = 0;
  Objects.forEach([&](uintptr_t, Candidate &Each) {
    if (Each.Rule->has(RefRule::HasList) && !Each.IsListed && Each.Pointers) {
      Head = &Each;
      ++Heads;
    }
  });
  if (Heads == 1 && Head->Rule->Library == RefLibrary::None)
    --Head->Pointers;
}

void Auditor::judge(const Candidate &Object) {
  // In a crash the stack is full of borrowed pointers.
  int64_t Owners = Object.Pointers + (Asked.isCrash() ? 0 : Object.Temporaries);
  if (Object.Count <= Owners ||
      (Object.Variables && hasOwnLedger(*Object.Rule) &&
       ownedReferences(Object.Key) <= Object.Variables))
    return;
  size_t &Group = Groups[hashOfRetains(findEntry(Object.Key).history())];
  if (!Group) {
    Findings.push({Noted::Excess, Object.Key, Object.Count, Owners, 0});
    Group = Findings.size();
  }
  Noted &Shown = Findings[Group - 1];
  ++Shown.Alike;
  // A log knows more than a trail.
  if (!findEntry(Shown.Key).IsLog && findEntry(Object.Key).IsLog)
    Shown = {Noted::Excess, Object.Key, Object.Count, Owners, Shown.Alike};
}

void Auditor::run() {
  if (Graph.AtExit)
    forEachDebt(
        [](uintptr_t Key) { Findings.push({Noted::Debt, Key, 0, -1, 1}); });
  forEachEntry(0, UINTPTR_MAX,
               [&](uintptr_t Key, Entry Found) { consider(Key, Found); });
  if (!Objects.size())
    return;
  Graph.ForEachPointerToCounted(
      [&](const HeapPointer &Pointer, const Block &Target) {
        count(Pointer, Target);
      });
  discountListHead();
  Objects.forEach([&](uintptr_t, const Candidate &Each) { judge(Each); });
}

void inspect(const HeapGraph &Graph) {
  FindingsAreFromCrash = Pending.isCrash();
  Auditor(Graph, Pending).run();
  Pending = {};
}

static void send(Record &&Report, uintptr_t Key, const Judgement &Known) {
  Block Owner;
  bool HasBlock = findBlock(Key, Owner);
  // The block may be from a free list, and then says nothing about the object.
  if (const RefRule *Rule = ruleOf(findEntry(Key).history()))
    HasBlock &= !hasOwnLedger(*Rule);
  addObject(Report, Key, HasBlock ? &Owner : nullptr, Known);
  Report.send();
}

static void reportExcess(const Noted &Found) {
  Headline Line;
  nameObject(Line, Found.Key)
      << " has " << Found.Count
      << (Found.Count == 1 ? " reference" : " references") << " but ";
  if (Found.Owners)
    Line << "only " << Found.Owners;
  else
    Line << "no";
  Line << (Found.Owners > 1 ? " owning pointers" : " owning pointer");
  if (FindingsAreFromCrash)
    Line << " outside the stack";
  if (Found.Alike > 1)
    Line << "; " << Found.Alike - 1 << " more like it";
  Judgement Known{.Drift = 1, .Owners = Found.Owners};
  if (FindingsAreFromCrash)
    send(Record(Line.text()), Found.Key, Known);
  else
    send(Record(Kind::Leak, Line.text()), Found.Key, Known);
}

static void reportShortfall(Kind Which, uintptr_t Key, Text What) {
  Headline Line;
  nameObject(Line, Key) << What;
  send(Record(Which, Line.text()), Key, {.Drift = -1});
}

size_t reportInspected() {
  Vector<Noted> Taken;
  {
    Locked Hold(TablesLock);
    Taken = Findings;
    Findings = {};
  }
  size_t Sent = 0;
  for (const Noted &Each : Taken) {
    if (Sent == (FindingsAreFromCrash ? MostCrashNotes : MostFindings))
      break;
    ++Sent;
    if (Each.Fault == Noted::Excess)
      reportExcess(Each);
    else if (Each.Fault == Noted::Debt)
      reportShortfall(Kind::OverRelease, Each.Key,
                      " in static storage lost a reference that was never "
                      "taken");
    else
      reportShortfall(Kind::ReleaseAfterFree, Each.Key,
                      " was freed, and then prebuilt code changed its count");
  }
  Taken.release();
  return FindingsAreFromCrash ? 0 : Sent;
}

void reportDrainedAtCrash() {
  size_t Sent = 0;
  // First what is certain, then the objects that were released too often.
  for (bool WantsProof : (const bool[]){true, false})
    forEachEntry(0, UINTPTR_MAX, [&](uintptr_t Key, Entry Found) {
      const RefRule *Rule = ruleOf(Found.history());
      if (Sent == MostCrashNotes || !Rule || !Rule->CountBytes ||
          Rule->Library == RefLibrary::SharedPtr)
        return;
      Block Owner;
      bool InBlock = findBlock(Key, Owner);
      if (InBlock ? !(Owner.Flags & CountedBlock) : !isObservable(Key, nullptr))
        return;
      bool IsDrainedStatic = !InBlock && readCount(*Rule, Key) <= 0 &&
                             isStaticallyCounted(*Rule, Key);
      if (WantsProof && IsDrainedStatic) {
        ++Sent;
        reportShortfall(Kind::OverRelease, Key,
                        " in static storage lost its last reference");
      }
      if (WantsProof || IsDrainedStatic || (InBlock && !Found.IsDead) ||
          netChange(Found.history()) >= 0)
        return;
      ++Sent;
      Headline Line;
      nameObject(Line, Key) << " was released more often than retained";
      send(Record(Line.text()), Key, {.Drift = -1});
    });
}

} // namespace deadbyte::refs
