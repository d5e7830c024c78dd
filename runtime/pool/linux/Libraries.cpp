// What rules cannot say about three libraries: the `runtime` of a heap.
#include "runtime/platform/Linux.h"
#include "runtime/pool/Surroundings.h"
#include "runtime/pool/linux/CPython.h"

namespace deadbyte::pool {

static uintptr_t wordAt(uintptr_t Object, ptrdiff_t Index = 0) {
  return pointerTo<const uintptr_t>(Object)[Index];
}

/// The mangled name of an object's class, or nothing if it has no type_info.
static __attribute__((noinline)) Text classOf(uintptr_t Object) {
  uintptr_t TypeInfo = wordAt(wordAt(Object), -1);
  return TypeInfo ? pointerTo<const char>(wordAt(TypeInfo, 1)) : nullptr;
}

void startLibrary(Heap &Of) {
  if (Of.Traits.Library == HeapLibrary::CPython)
    watchInterpreter(Of);
}

/// All memory resources share one pair of functions. The program's own may
/// count their bytes, or walk their free lists with no rule to say so.
void adaptToLibrary(Pool &Made) {
  if (Made.Of->Traits.Library != HeapLibrary::Pmr || Made.Key == NoKey)
    return;
  Text Class = classOf(Made.Key);
  Made.Signature = wordAt(Made.Key);
  Made.FreesNothing = Class.contains("3pmr25monotonic_buffer_resourceE");
  Made.IsIgnored =
      !Class.startsWith("NSt") ||
      !(Made.FreesNothing || Class.contains("synchronized_pool_resourceE"));
}

DEADBYTE_HOT bool isSamePool(const Pool &Known) {
  return !Known.Signature || Known.Signature == wordAt(Known.Key);
}

/// The members of libstdc++'s monotonic_buffer_resource, fixed by its ABI.
enum { Current = 1, Available = 2, Upstream = 4 };

static DEADBYTE_COLD bool hasNullUpstream(uintptr_t Object) {
  return classOf(Object).startsWith("NSt3pmr") &&
         classOf(wordAt(Object, Upstream)).contains("10null_res_t");
}

DEADBYTE_HOT bool wouldThrow(const Pool &Asked, size_t Size, size_t Alignment) {
  uintptr_t Object = Asked.Key;
  if (!Asked.FreesNothing)
    return false;
  size_t Skipped = -wordAt(Object, Current) & (max<size_t>(Alignment, 1) - 1);
  return Size + Skipped > wordAt(Object, Available) && hasNullUpstream(Object);
}

/// A destructor can refuse a free, and a reference can keep a child alive.
static Verdict askTalloc(const Entry &Doubtful) {
  constexpr size_t HeaderBytes = 96;
  constexpr uint32_t FreeFlag = 1;
  uintptr_t Header = Doubtful.Address - HeaderBytes;
  return *pointerTo<const uint32_t>(Header) & FreeFlag ? Verdict::Freed
                                                       : Verdict::InUse;
}

DEADBYTE_HOT Verdict askLibraryAbout(const Entry &Doubtful) {
  switch (Doubtful.Owner->Of->Traits.Library) {
  case HeapLibrary::Talloc:
    return canStillRead(Doubtful) ? askTalloc(Doubtful) : Verdict::Unknown;
  case HeapLibrary::CPython:
    return Doubtful.State == Life::Live || canWatchPythonBlock(Doubtful)
               ? Verdict::Unknown
               : Verdict::InUse;
  default:
    return Verdict::Unknown;
  }
}

} // namespace deadbyte::pool
