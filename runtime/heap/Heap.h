// The debug heap. All of it is thread-safe, and none of it changes errno.
#ifndef DEADBYTE_RUNTIME_HEAP_HEAP_H
#define DEADBYTE_RUNTIME_HEAP_HEAP_H

#include "runtime/block/Verify.h"
#include "runtime/heap/Span.h"

namespace deadbyte {

/// Stands for a size or an alignment that the freeing call does not state.
constexpr size_t Unstated = SIZE_MAX;

/// These return null when there is no memory. Alignment is a power of two.
void *allocate(size_t Size, Family From, const Caller &By);
void *allocateAligned(size_t Size, size_t Alignment, Family From,
                      const Caller &By);
void *allocateCleared(size_t Size, Family From, const Caller &By);

/// Gives a block from malloc a new size, address and serial. On failure the old
/// block stays as it was.
void *reallocate(void *Pointer, size_t Size, const Caller &By);

/// A bad call is reported, and then ignored. Pointer is not null.
void release(void *Pointer, Family From, const Caller &By,
             size_t Size = Unstated, size_t Alignment = Unstated);

/// The same, for one of many blocks that one call frees.
void releaseAt(void *Pointer, Family From, Site Where, const Caller &By);

/// Set once a library may have bound to the C++ library's own new and delete,
/// which call malloc and free.
inline constinit bool SomeNewIsMalloc = false;

/// The size that was asked for, or 0 if no live block starts at Pointer.
size_t sizeOfBlock(const void *Pointer);

/// Checks the pads and poison of every block, those of pools too.
void verifyHeap(const Occasion &When);
/// The same, but of the spans with slots only for those that Wanted picks.
void verifyHeap(const Occasion &When, FunctionRef<bool(const Span &)> Wanted);

/// To be called first on a fault. True if Address is in freed memory that was
/// given back to the kernel: it holds poison again, and the access can resume.
bool restorePoisonAt(uintptr_t Address);

/// While the heap is locked, no span comes or goes. Threads can still allocate
/// and free the slots that they have.
void lockHeap();
bool tryLockHeap();
void unlockHeap();
/// Needs the heap locked. Visits at least every span with a live block.
void forEachSpan(FunctionRef<void(Span &)> Visit);

} // namespace deadbyte

#endif
