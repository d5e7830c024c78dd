// Needs only calls and fields that every CPython 3 has had.
#include "abi/Abi.h"
#include "runtime/base/Bytes.h"
#include "runtime/block/RefObservers.h"
#include "runtime/census/Census.h"
#include "runtime/platform/Linux.h"
#include "runtime/refs/linux/Libraries.h"

namespace {
struct Type;
struct Object {
  intptr_t Count;
  Type *Of;
  /// Only in a tuple or a list.
  intptr_t Size;
};
using Destructor = void (*)(Object *);
struct Type {
  Object Header;
  const char *Name;
  intptr_t Sizes[2];
  Destructor Destroy;
};
struct Allocator {
  void *Members[5];
};
enum Domain : uint32_t { RawDomain, MemoryDomain, ObjectDomain };
} // namespace

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
#pragma clang attribute push(__attribute__((weak)),                            \
                             apply_to = any(function, variable(is_global)))
extern "C" {
extern Type PyFloat_Type, PyLong_Type, PyTuple_Type, PyList_Type, PyDict_Type,
    PyUnicode_Type;
extern const unsigned long Py_Version;
int Py_IsInitialized();
void PyMem_GetAllocator(Domain Which, Allocator *Into);
void PyMem_SetAllocator(Domain Which, Allocator *From);
Object *PyFloat_FromDouble(double Value);
Object *PyLong_FromLong(long Value);
Object *PyTuple_New(intptr_t Size);
Object *PyList_New(intptr_t Size);
Object *PyDict_New();
void Py_DecRef(Object *Released);
void _Py_DecRefShared(Object *Released);
void PyObject_Free(void *Memory);
void PyObject_GC_UnTrack(void *Memory);
void PyObject_GC_Del(void *Memory);
}
#pragma clang attribute pop
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

namespace deadbyte::refs::cpython {

static bool isAtLeast(unsigned Minor) {
  return &Py_Version && Py_Version >= (3U << 24 | Minor << 16);
}

bool hasImmortals() { return isAtLeast(12); }

bool isFreeThreaded() { return _Py_DecRefShared; }

static void sayCountsAreUnchecked() {
  const Text Why = "a free-threaded CPython's counts cannot be read";
  if (census::active())
    census::noteSwitchedOff("refs", Why);
  else
    ErrorOutput() << "deadbyte: warning: " << Why
                  << ", so its references go unchecked\n";
}

void useMalloc() {
  if (!Py_IsInitialized || !PyMem_SetAllocator || Py_IsInitialized() ||
      isFreeThreaded())
    return;
  Allocator Raw = {};
  PyMem_GetAllocator(RawDomain, &Raw);
  PyMem_SetAllocator(MemoryDomain, &Raw);
  PyMem_SetAllocator(ObjectDomain, &Raw);
}

bool isImmortalString(uintptr_t Begin, size_t Size) {
  const auto *Lost = pointerTo<const Object>(Begin);
  return Size >= sizeof(Object) && Lost->Of == &PyUnicode_Type &&
         static_cast<int32_t>(Lost->Count) < 0;
}

/// What the interpreter puts in a block before its object.
constexpr size_t LargestHeader = 64;

/// Poison reads as an immortal count, which the interpreter would leave as it
/// is. It does lower this one, and so spoils the poison.
constexpr auto DeadCount = repeated<uint32_t>(DeadByte);
constexpr uint32_t MortalCount = DeadCount / 8;

static void baitPoison(uintptr_t Begin, size_t Size) {
  forEachEntry(Begin, Begin + min(Size, LargestHeader + 1),
               [&](uintptr_t Key, Entry Ended) {
                 const RefRule *Rule = ruleOf(Ended.history());
                 if (Rule && Rule->Library == RefLibrary::CPython &&
                     Key % alignof(Object) == 0 &&
                     Key + sizeof(MortalCount) <= Begin + Size)
                   *pointerTo<uint32_t>(Key) = MortalCount;
               });
}

/// The directory may have forgotten the object by now.
static void restorePoison(uintptr_t Begin, size_t Size) {
  for (size_t At = 0; At <= LargestHeader && At + sizeof(DeadCount) <= Size;
       At += alignof(Object))
    if (auto &Count = *pointerTo<uint32_t>(Begin + At); Count == MortalCount)
      Count = DeadCount;
}

/// The serial of the live block that is the object's own, or 0.
static uint64_t serialOf(const Object *Of) {
  Block Owner;
  return findBlock(addressOf(Of), Owner) && Owner.Live && !Owner.InPool &&
                 addressOf(Of) - Owner.Address <= LargestHeader
             ? Owner.Serial
             : 0;
}

static bool isNumber(const Type &Of) {
  return &Of == &PyFloat_Type || &Of == &PyLong_Type;
}

/// A free list hands out first what it got last, so making an object of the
/// same type takes the dead one back.
static void freeForGood(Object *Dead, const Type &Of, intptr_t Size) {
  constexpr long NotShared = 1 << 20;
  Object *Made = &Of == &PyFloat_Type   ? PyFloat_FromDouble(0)
                 : &Of == &PyLong_Type  ? PyLong_FromLong(NotShared)
                 : &Of == &PyTuple_Type ? PyTuple_New(Size)
                 : &Of == &PyList_Type  ? PyList_New(0)
                                        : PyDict_New();
  if (Made != Dead) {
    Py_DecRef(Made);
    return;
  }
  Dead->Count = 0;
  if (isNumber(Of)) {
    PyObject_Free(Dead);
    return;
  }
  PyObject_GC_UnTrack(Dead);
  PyObject_GC_Del(Dead);
}

template <Type &Of> static Destructor Original;

template <Type &Of> static void destroy(Object *Dying) {
  uint64_t Serial =
      Dying->Of == &Of && findEntry(addressOf(Dying)) ? serialOf(Dying) : 0;
  intptr_t Size = &Of == &PyTuple_Type ? Dying->Size : 0;
  // A container's destructor bounds its recursion only if it is its type's own.
  if (!isNumber(Of))
    Of.Destroy = Original<Of>;
  Original<Of>(Dying);
  Of.Destroy = destroy<Of>;
  if (Serial && serialOf(Dying) == Serial)
    freeForGood(Dying, Of, Size);
}

template <Type &Of> static void wrap() {
  Original<Of> = Of.Destroy;
  Of.Destroy = destroy<Of>;
}

void exposeDeaths() {
  static bool IsDone;
  if (IsDone)
    return;
  IsDone = true;
  if (isFreeThreaded())
    return sayCountsAreUnchecked();
  if (hasImmortals()) {
    RefObservers.RestorePoison = restorePoison;
    storeRelease(RefObservers.BaitPoison, baitPoison);
  }
  if (!PyFloat_FromDouble)
    return;
  wrap<PyFloat_Type>();
  if (isAtLeast(14))
    wrap<PyLong_Type>();
  wrap<PyTuple_Type>();
  wrap<PyList_Type>();
  wrap<PyDict_Type>();
}

} // namespace deadbyte::refs::cpython
