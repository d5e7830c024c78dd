// Keeps one heap, and true stacks, as libraries come and go.
#ifndef DEADBYTE_STATIC
#include "runtime/block/Faults.h"
#include "runtime/entry/Malloc.h"
#include "runtime/heap/Heap.h"
#include "runtime/libc/Next.h"
#include "runtime/libc/Symbols.h"
#include "runtime/platform/Linux.h"
#include "runtime/stack/Modules.h"

#include <dlfcn.h>

using namespace deadbyte;

/// RTLD_DEEPBIND, and dlsym with a handle, find the C library's allocator ahead
/// of ours. Changing its symbols takes effect before any constructor of the new
/// library runs, and leaves all other names to bind as they would.
static bool shareHeapThroughLibc() {
  enum Progress : unsigned char { Untried, Running, Shared, Refused };
  static Progress State;
  Progress Seen = Untried;
  if (!__atomic_compare_exchange_n(&State, &Seen, Running, false,
                                   __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
    // A forked child could wait for ever, and this takes microseconds.
    for (int Tries = 0; Seen == Running && Tries < 10000; ++Tries) {
      systemCall(SYS_sched_yield);
      Seen = loadAcquire(State);
    }
    return Seen != Refused;
  }
  bool Done = true;
  forEachAllocator([&](const char *Name, uintptr_t Own) {
    Done &= libc::redirectInLibc(Name, Own);
  });
  storeRelease(State, Done ? Shared : Refused);
  return Done;
}

static __attribute__((noinline)) void prepareToOpen(const char *Path,
                                                    int Flags) {
  if (!Path || !ownsMalloc())
    return;
  bool Shared = shareHeapThroughLibc();
  if (!(Flags & RTLD_DEEPBIND))
    return;
  storeRelaxed(SomeNewIsMalloc, true);
  if (!Shared)
    ErrorOutput() << "deadbyte: warning: " << Path
                  << " is opened with RTLD_DEEPBIND, and this system does not "
                     "let it share the heap; open it without that flag\n";
}

// The assembler name keeps this apart from the declaration, which says that it
// cannot throw.
DEADBYTE_REPLACEABLE void *openLibrary(const char *Path,
                                       int Flags) asm("dlopen");

/// The loader searches by the return address, which the jump keeps.
void *openLibrary(const char *Path, int Flags) {
  static decltype(openLibrary) *Next;
  prepareToOpen(Path, Flags);
  [[clang::musttail]] return libc::findNextOnce(Next, "dlopen")(Path, Flags);
}

DEADBYTE_REPLACEABLE void *openApart(Lmid_t Space, const char *Path,
                                     int Flags) asm("dlmopen");

void *openApart(Lmid_t Space, const char *Path, int Flags) {
  static decltype(openApart) *Next;
  if (Space == LM_ID_BASE)
    prepareToOpen(Path, Flags);
  else
    storeRelaxed(OtherHeap, "a library opened by dlmopen");
  [[clang::musttail]] return libc::findNextOnce(Next, "dlmopen")(Space, Path,
                                                                 Flags);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
DEADBYTE_REPLACEABLE int dlclose(void *Library) noexcept {
  static decltype(dlclose) *Next;
  int Result = libc::findNextOnce(Next, "dlclose")(Library);
  forgetCodeAddresses();
  return Result;
}
#endif
