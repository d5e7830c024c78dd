#include "runtime/refs/Trace.h"
#include "runtime/block/RefObservers.h"
#include "runtime/refs/Describe.h"
#include "runtime/refs/System.h"

#ifdef __linux__
#include "runtime/stack/Modules.h"
#endif

namespace deadbyte::refs {

struct TraceLine {
  char Letter;
  uintptr_t Address;
  intptr_t Count;
  intptr_t HighestCount;
  Text Scheme;
  Text Type;
  const Block *Owner;
  Site Where;
};

bool isWanted(const TraceLine &Line) {
  const Options &Want = Settings;
  const Block *Owner = Line.Owner;
  return (!Want.TraceAddress || Want.TraceAddress == Line.Address ||
          (Owner && Want.TraceAddress == Owner->Address)) &&
         (!Want.TraceSerial || (Owner && Want.TraceSerial == Owner->Serial)) &&
         (Want.TraceScheme.empty() || Want.TraceScheme == Line.Scheme ||
          Want.TraceScheme == Line.Type) &&
         static_cast<uintptr_t>(max<intptr_t>(Line.HighestCount, 0)) >=
             Want.TraceMinCount;
}

static void printFrame(Output &Out, Frame At) {
#ifdef __linux__
  if (At.Module >= 0) {
    Text Path = moduleAt(At.Module).Path;
    while (Path.contains("/"))
      Path.takeUntil('/');
    Out << Path << '+';
  }
#endif
  Out << Hex{At.Offset};
}

static void print(const TraceLine &Line) {
  if (TraceObservers.IsWanted && !TraceObservers.IsWanted(Line))
    return;
  FixedOutput<1024> Out;
  Out.format("objtrace %c %x %d %s", Line.Letter, Line.Address, Line.Count,
             Line.Scheme);
  if (!Line.Type.empty())
    Out << ':';
  for (char Each : Line.Type)
    Out << (Each >= 0 && Each <= ' ' ? '_' : Each);
  Out.format(" #%u", Line.Owner ? Line.Owner->Serial : 0);
  Frames Stack = framesOf(Line.Where);
  for (unsigned I = 0; I < min(Stack.Size, 3U); ++I)
    printFrame(Out << ' ', Stack.Data[I]);
  writeTrace((Out << '\n').text());
}

void traceObject(char Letter, const Traced &Object, intptr_t Before,
                 intptr_t After) {
  const auto &[Rule, Key, Owner, From] = Object;
  Site Where = From ? captureSite(*From) : 0;
  if (Owner && Letter == 'F')
    Where = Owner->Freed;
  if (Owner && Letter == 'A' && !(Owner->Flags & CountedBlock)) {
    // trace=heap has announced the block already.
    if (RefObservers.Allocated)
      return;
    Where = Owner->Allocated;
  }
  print({Letter, objectOf(Rule, Key), After, max(Before, After),
         lineOf(Rule, RefRule::SchemeName),
         labelAt(birthOf(findEntry(Key).history()).Labelled).Name, Owner,
         Where});
}

void traceChange(const Event &Made, intptr_t Before, bool IsFirst,
                 const Block *Owner) {
  const Traced Object{Made.Rule, Made.key(), Owner, &Made.From};
  if (Before == Step::UnknownCount)
    Before = netChange(findEntry(Object.Key).history()) - Made.Change;
  intptr_t After = Before + Made.realChange();
  bool IsBirth =
      IsFirst && Made.Rule.Action == RefAction::Receive && Before == 0;
  intptr_t First = IsBirth ? After : Before;
  if (IsFirst)
    traceObject('A', Object, First, First);
  if (After != Before && !IsBirth)
    traceObject(After > Before ? 'R' : 'r', Object, Before, After);
}

static void traceBlock(char Letter, const Block &Subject) {
  print({Letter,
         Subject.Address,
         0,
         0,
         Subject.Heap,
         {},
         &Subject,
         Letter == 'A' ? Subject.Allocated : Subject.Freed});
}

/// A counted object gets a line of its own instead.
static void traceFreedBlock(const Block &Dying) {
  if (!(Dying.Flags & CountedBlock) || Local.IsBusy || !keyInBlock(Dying))
    traceBlock('F', Dying);
}

void traceCounts() {
  TraceObservers.Object = traceObject;
  TraceObservers.Change = traceChange;
}

void startTrace() {
  static constexpr Text Modes[] = {"refs", "heap"};
  checkTraceFile();
  if (Settings.Trace.empty())
    return;
  if (!IsHosted)
    traceCounts();
  if (Settings.Trace == Modes[0])
    return;
  if (Settings.Trace != Modes[1]) {
#ifdef __linux__
    FixedOutput<200> Error;
    suggestNearest(Settings.Trace, Modes, 2,
                   Error << "DEADBYTE_OPTIONS: bad value for trace: ");
    fatal(Error.text());
#else
    fatal("bad value for trace: give refs or heap");
#endif
  }
  observeHeaps();
  TraceObservers.BlockFreed = traceFreedBlock;
  RefObservers.Allocated = [](const Block &Fresh) { traceBlock('A', Fresh); };
}

} // namespace deadbyte::refs
