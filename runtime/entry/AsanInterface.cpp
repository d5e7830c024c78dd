// The calls of compiler-rt's <sanitizer/asan_interface.h> and of the header
// that it includes, other than those for manual poisoning.
#include "runtime/block/Faults.h"
#include "runtime/leak/LeakCheck.h"
#include "runtime/record/Sink.h"
#include "runtime/stack/Modules.h"

#include <pthread.h>

using namespace deadbyte;
using leak::Range;

static constinit thread_local Range NextFiber;
static constinit thread_local Range ThreadsOwnStack;

static Range ownStack() {
  pthread_attr_t Attributes;
  if (ThreadsOwnStack.empty() &&
      pthread_getattr_np(pthread_self(), &Attributes) == 0) {
    void *Begin = nullptr;
    size_t Size = 0;
    pthread_attr_getstack(&Attributes, &Begin, &Size);
    pthread_attr_destroy(&Attributes);
    ThreadsOwnStack = {addressOf(Begin), addressOf(Begin) + Size};
  }
  return ThreadsOwnStack;
}

static size_t copyStack(void *Address, Site Block::*Which, void **Trace,
                        size_t Room, int *Thread) {
  Block Near;
  if (!findNearestBlock(addressOf(Address), Near))
    return 0;
  const Site Where = Near.*Which;
  size_t Count = 0;
  for (Frame Each : framesOf(Where))
    if (Count < Room)
      Trace[Count++] = pointerTo(
          Each.Offset + (Each.Module < 0 ? 0 : moduleAt(Each.Module).LoadBias));
  if (Thread)
    *Thread = static_cast<int>(threadOf(Where));
  return Count;
}

static const char *LastKind;
static void (*ReportCallback)(const char *);

// NOLINTBEGIN(readability-identifier-naming)
DEADBYTE_REPLACEABLE void __asan_on_error();

static void tellProgram(Kind Which, Text Headline) {
  LastKind = nameOf(Which);
  if (__asan_on_error)
    __asan_on_error();
  FixedOutput<300> Line;
  Line << "deadbyte: " << LastKind << ": " << Headline << '\n';
  if (auto *Callback = loadAcquire(ReportCallback))
    Callback(Line.terminated());
}

__attribute__((constructor(101))) static void watchFindings() {
  AfterMemoryError = tellProgram;
}

DEADBYTE_REPLACEABLE void
__asan_set_error_report_callback(void (*Callback)(const char *)) {
  storeRelease(ReportCallback, Callback);
}
DEADBYTE_REPLACEABLE int __asan_report_present() { return LastKind != nullptr; }
DEADBYTE_REPLACEABLE const char *__asan_get_report_description() {
  return LastKind ? LastKind : "";
}

DEADBYTE_REPLACEABLE void __asan_set_death_callback(void (*Callback)()) {
  setDeathCallback(Callback);
}
DEADBYTE_REPLACEABLE void __sanitizer_set_death_callback(void (*Callback)()) {
  setDeathCallback(Callback);
}
/// UBSan's runtime, which libFuzzer brings along, takes the plain name. The
/// link arguments send calls here, so that both it and we get the callback.
DEADBYTE_EXPORT void __wrap___sanitizer_set_death_callback(void (*Callback)()) {
  setDeathCallback(Callback);
#ifndef DEADBYTE_STATIC
  __sanitizer_set_death_callback(Callback);
#endif
}

DEADBYTE_REPLACEABLE void __asan_describe_address(void *Address) {
  describeAddress(addressOf(Address));
}

DEADBYTE_REPLACEABLE const char *
__asan_locate_address(void *Address, char *Name, size_t NameSize, void **Begin,
                      size_t *Size) {
  Block Near;
  const bool InHeap = findNearestBlock(addressOf(Address), Near);
  if (Name && NameSize)
    *Name = 0;
  if (Begin)
    *Begin = InHeap ? pointerTo(Near.Address) : nullptr;
  if (Size)
    *Size = InHeap ? Near.Size : 0;
  return InHeap ? "heap" : "heap-invalid";
}

DEADBYTE_REPLACEABLE size_t __asan_get_alloc_stack(void *Address, void **Trace,
                                                   size_t Room, int *Thread) {
  return copyStack(Address, &Block::Allocated, Trace, Room, Thread);
}

DEADBYTE_REPLACEABLE size_t __asan_get_free_stack(void *Address, void **Trace,
                                                  size_t Room, int *Thread) {
  return copyStack(Address, &Block::Freed, Trace, Room, Thread);
}

DEADBYTE_REPLACEABLE void __sanitizer_print_stack_trace() {
  Record("the program asked for this stack")
      .caller(DEADBYTE_FOREIGN_CALLER)
      .send();
}

DEADBYTE_REPLACEABLE void
__sanitizer_print_memory_profile(size_t /*TopPercent*/, size_t MostStacks) {
  leak::reportLiveSince(0, MostStacks);
}

DEADBYTE_REPLACEABLE void __sanitizer_start_switch_fiber(void **FakeStack,
                                                         const void *Begin,
                                                         size_t Size) {
  if (FakeStack)
    *FakeStack = nullptr;
  NextFiber = {addressOf(Begin), addressOf(Begin) + Size};
}

DEADBYTE_REPLACEABLE void __sanitizer_finish_switch_fiber(void * /*FakeStack*/,
                                                          const void **OldBegin,
                                                          size_t *OldSize) {
  Range &Current = leak::AnnouncedFiber;
  const Range Old =
      Current.empty() && (OldBegin || OldSize) ? ownStack() : Current;
  if (OldBegin)
    *OldBegin = pointerTo(Old.Begin);
  if (OldSize)
    *OldSize = Old.size();
  Current = NextFiber.Begin == ThreadsOwnStack.Begin ? Range{} : NextFiber;
}

// Variables stay on the real stack, which has no poison to clear.
DEADBYTE_REPLACEABLE void __asan_handle_no_return() {}
DEADBYTE_REPLACEABLE void *__asan_get_current_fake_stack() { return nullptr; }
DEADBYTE_REPLACEABLE void *__asan_addr_is_in_fake_stack(void *, void *, void **,
                                                        void **) {
  return nullptr;
}

/// A container's spare capacity counts as valid.
DEADBYTE_REPLACEABLE void
__sanitizer_annotate_contiguous_container(const void *, const void *,
                                          const void *, const void *) {}
// NOLINTEND(readability-identifier-naming)
