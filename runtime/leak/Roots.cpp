// The layout of the C library's thread descriptor is private, so the few fields
// that matter are recognised by their values. When one is not, more memory is
// scanned: that can hide a leak, but not invent one.
#include "runtime/leak/Roots.h"
#include "runtime/base/Sort.h"
#include "runtime/heap/Span.h"
#include "runtime/leak/KernelPointers.h"
#include "runtime/platform/Linux.h"
#include "runtime/stack/Modules.h"

#include <pthread.h>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void *__libc_stack_end;

namespace deadbyte::leak {

/// Every thread gets a copy of this, and keeps it after its end.
static constexpr uintptr_t ThreadMark = 0x7EAD'57AC'DEAD'B17E;
/// A library that dlopen loads may ask for no more.
static constexpr size_t MarkAlignment = 16;
alignas(MarkAlignment) static constinit thread_local volatile uintptr_t
    MarkOfThread = ThreadMark;

/// The fields looked for lie in this many bytes of a descriptor.
static constexpr size_t DescriptorBytes = 2 * KiB;

static uintptr_t MainDescriptor;

void noteMainThread() { MainDescriptor = pthread_self(); }

const Mapping *Roots::mappingAt(uintptr_t Address) const {
  const Mapping *Found =
      partitionPoint(Mappings.begin(), Mappings.end(),
                     [&](const Mapping &Each) { return Each.End <= Address; });
  return Found != Mappings.end() && Found->contains(Address) && Found->Readable
             ? Found
             : nullptr;
}

/// Finds the start, size and guard size of the stack that holds a descriptor.
/// A link to another thread and then the thread's id can pass for the first
/// two, but a pointer follows those.
static const uintptr_t *findStackFields(uintptr_t Descriptor,
                                        const Mapping &Home) {
  const uintptr_t End = min(Descriptor + DescriptorBytes, Home.End);
  for (uintptr_t At = Descriptor; At + (3 * WordBytes) <= End;
       At += WordBytes) {
    const auto *Fields = pointerTo<const uintptr_t>(At);
    if (Fields[2] < Fields[1] && Fields[1] < Fields[0] &&
        Fields[0] < Descriptor &&
        Range{Descriptor + 1, Home.End + 1}.contains(Fields[0] + Fields[1]))
      return Fields;
  }
  return nullptr;
}

Range Roots::stackOf(uintptr_t Descriptor) const {
  if (Descriptor == MainDescriptor) {
    const Mapping *First = mappingAt(addressOf(__libc_stack_end));
    return First ? Range(*First) : Range{};
  }
  const Mapping *Home = mappingAt(Descriptor);
  if (const uintptr_t *Fields =
          Home ? findStackFields(Descriptor, *Home) : nullptr)
    return {max(Fields[0], Home->Begin), Fields[0] + Fields[1]};
  return {};
}

static bool holdsWord(Range Words, uintptr_t Wanted) {
  for (uintptr_t At = roundUp(Words.Begin, WordBytes);
       At + WordBytes <= Words.End; At += WordBytes)
    if (wordAt(At) == Wanted)
      return true;
  return false;
}

static Root tlsVectorOf(uintptr_t Descriptor) {
  const uintptr_t At = Descriptor + offsetOfTlsVector();
  return {{At, At + WordBytes}, RootKind::Anchor};
}

void Roots::addThread(const ThreadView &Thread) {
  Running[Thread.Descriptor] = true;
  for (Range Registers : Thread.Registers.Parts)
    List.push({Registers, RootKind::Temporary});
  // The stack may itself be a block.
  List.push({rangeOf(Thread.StackPointer), RootKind::Anchor});
  List.push({rangeOf(Thread.Descriptor), RootKind::Anchor});
  List.push(tlsVectorOf(Thread.Descriptor));

  const uintptr_t Top = Thread.StackPointer;
  const Range Own = stackOf(Thread.Descriptor);
  Range Live = Own;
  if (!Thread.SideStack.empty()) {
    if (!Own.contains(Top) && !spanAt(Top)) {
      Excluded.push(Thread.SideStack);
      List.push({{Top, Thread.SideStack.End}, RootKind::Temporary});
    }
  } else if (Own.contains(Top)) {
    // Under a fiber whose stack is a local array, there are live frames.
    bool OnFiber = false;
    const uintptr_t FiberBase = fiberReturnAddress();
    Reader.forEachPiece({Top, Own.End}, [&](const Piece &Part) {
      return !(OnFiber = !Part.Shift && holdsWord(Part, FiberBase));
    });
    if (!OnFiber)
      Live.Begin = Top;
  }
  if (!Own.empty() && !spanAt(Own.Begin)) {
    Excluded.push(Own);
    List.push({Live, RootKind::Temporary});
  }
}

/// Where descriptors have the thread's id, or 0 if that cannot be told.
static size_t offsetOfThreadId() {
  const int Id = threadId();
  // It starts a word. The upper half of a pointer can equal it too.
  for (size_t Offset = 0; Offset < DescriptorBytes / 2; Offset += WordBytes)
    if (*pointerTo<const int>(pthread_self() + Offset) == Id)
      return Offset;
  return 0;
}

/// The C library keeps the stack until the thread is joined, and then caches
/// it.
void Roots::addEndedThread(uintptr_t Descriptor) {
  const Mapping *Home = mappingAt(Descriptor);
  const uintptr_t *Fields = Home ? findStackFields(Descriptor, *Home) : nullptr;
  const size_t IdOffset = offsetOfThreadId();
  // A stack without a guard may be the program's, and in other use by now.
  if (!Fields || !IdOffset || !Fields[2] || Fields[2] % pageSize() ||
      isReadable(Fields[0]))
    return;
  // The kernel clears the id when the thread ends, and a join makes it -1.
  const int Id = *pointerTo<const int>(Descriptor + IdOffset);
  if (Id > 0)
    return;
  const Range Whole = stackOf(Descriptor);
  Excluded.push(Whole);
  List.push(tlsVectorOf(Descriptor));
  if (Id == 0)
    List.push({{Descriptor, min(Descriptor + DescriptorBytes, Whole.End)},
               RootKind::Data});
}

void Roots::addEndedThreads() {
  const uintptr_t Distance = pthread_self() - addressOf(&MarkOfThread);
  Vector<uintptr_t> Found;
  forEachRemainder([&](Range Part, const Mapping &Home) {
    if (!Home.Anonymous || !Home.Readable)
      return;
    Reader.forEachPiece(Part, [&](const Piece &Page) {
      for (uintptr_t At = roundUp(Page.Begin, MarkAlignment);
           At + WordBytes <= Page.End; At += MarkAlignment)
        if (wordAt(At + Page.Shift) == ThreadMark)
          Found.push(At + Distance);
      return true;
    });
  });
  for (uintptr_t Descriptor : Found)
    if (!Running.find(Descriptor))
      addEndedThread(Descriptor);
  Found.release();
}

/// A large block that is being moved is in no list, and counts as a root.
static bool belongsToHeap(uintptr_t Address) {
  const Span *Owner = spanAt(Address);
  return Owner && !(Owner->IsLarge && Owner->Metas->load().State == BusySlot);
}

static void splitAtHeap(Range Whole, FunctionRef<void(Range)> Visit) {
  uintptr_t Begin = Whole.Begin;
  for (uintptr_t At = Begin, Next = 0; At < min(Whole.End, AddressLimit);
       At = Next) {
    Next = SpanMap.nextAfter(At);
    if (!belongsToHeap(At))
      continue;
    if (Begin < At)
      Visit({Begin, At});
    Begin = Next;
  }
  if (Begin < Whole.End)
    Visit({Begin, Whole.End});
}

void Roots::forEachRemainder(FunctionRef<void(Range, const Mapping &)> Visit) {
  sort(Excluded.begin(), Excluded.end(),
       [](Range A, Range B) { return A.Begin < B.Begin; });
  const Range *Gap = Excluded.begin();
  uintptr_t Done = 0;
  for (const Mapping &Each : Mappings) {
    auto VisitUpTo = [&](uintptr_t End) {
      if (Each.MayHoldPointers)
        splitAtHeap({max(Done, Each.Begin), End},
                    [&](Range Part) { Visit(Part, Each); });
    };
    for (; Gap != Excluded.end() && Gap->Begin < Each.End; ++Gap) {
      VisitUpTo(Gap->Begin);
      Done = max(Done, Gap->End);
    }
    VisitUpTo(Each.End);
  }
}

Roots::Roots(const StoppedWorld &World, const ThreadView &Self,
             Range CheckStack, MemoryReader &Reader)
    : Reader(Reader) {
  listMappings(Mappings);
  if (Mappings.empty())
    return;
  // The list of internal mappings must not change while it is walked.
  size_t Internal = 0;
  forEachInternalMapping([&](uintptr_t, size_t) { ++Internal; });
  Excluded.reserve(Internal + 1);
  forEachInternalMapping([&](uintptr_t Begin, size_t Size) {
    Excluded.push({Begin, Begin + Size});
  });
  Excluded.push(CheckStack);
#ifndef DEADBYTE_STATIC
  if (const int Ours = findModule(addressOf(&SpanMap)); Ours >= 0)
    Excluded.push({moduleAt(Ours).Begin, moduleAt(Ours).End});
#endif
  addThread(Self);
  World.forEachThread([&](const ThreadView &Each) { addThread(Each); });
  if (!isSingleThreaded())
    addEndedThreads();
  forEachRemainder([&](Range Part, const Mapping &Home) {
    List.push({Part, Home.Readable ? RootKind::Data : RootKind::Protected});
  });
  sort(List.begin(), List.end(), [](const Root &A, const Root &B) {
    return A.Kind != B.Kind ? A.Kind < B.Kind : A.size() < B.size();
  });
}

Root Roots::addKernelPointers() {
  listKernelPointers(KernelPointers);
  return List.push(
      {{addressOf(KernelPointers.begin()), addressOf(KernelPointers.end())},
       RootKind::Temporary});
}

Roots::~Roots() {
  KernelPointers.release();
  Mappings.release();
  Excluded.release();
  List.release();
  Running.release();
}

} // namespace deadbyte::leak
