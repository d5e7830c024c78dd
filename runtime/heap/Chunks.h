// The memory that slots are made of. Spans are cut from chunks of one huge page
// each, in which every byte outside a live block is poison.
//
// When all the slots of a chunk are in quarantine, their poison is verified and
// its pages go to a new chunk, or back to the kernel. A stale access then
// faults, and the fault handler puts the poison back, so nothing else can tell
// the difference.
#ifndef DEADBYTE_RUNTIME_HEAP_CHUNKS_H
#define DEADBYTE_RUNTIME_HEAP_CHUNKS_H

#include "runtime/heap/List.h"
#include "runtime/heap/Span.h"

namespace deadbyte {

struct Chunk;

struct SlottedSpan : Span {
  Chunk *Home;
  SlottedSpan *NextInChunk;
  /// It is in its class's list exactly while it has available slots.
  SlottedSpan *Next;
  SlottedSpan *Previous;
  uint32_t AvailableCount;
  /// Whether any of its slots has come back from the quarantine.
  bool Reused;
  uint64_t Available[MaxSlotsInSpan / 64];
};

struct Chunk {
  enum Phase : unsigned char {
    /// Spans are still being cut from it.
    Open,
    Closed,
    /// It has no slot in use, and its pages wait to be moved to a new chunk.
    Idle,
    /// A thread is verifying it and taking its pages, outside the lock.
    Leaving,
    GivenBack,
    /// It was given back, and then a stale access brought the poison back.
    Restored,
  };

  uintptr_t Base;
  size_t Cut;
  SlottedSpan *Spans;
  /// Slots that threads have: reserved, live, or freed and not yet handed in.
  uint32_t Out;
  uint32_t Quarantined;
  Phase Now;
  /// Its memory came all at once, and maybe in small pages even so.
  bool Huge;
  bool InSmallPages;
  bool Moved;
  /// What is not cut yet holds another chunk's poison, and not only pad bytes.
  bool Inherited;
  Chunk *Next;
  Chunk *Previous;
  Chunk *NextOfAll;
};

/// Taken before InternalMemoryLock.
extern constinit Mutex ChunkLock;

/// Puts the poison back if Address is in a chunk that was given back.
bool restoreChunkAt(uintptr_t Address);

// The rest needs ChunkLock. What changes the chunks may drop it on the way.

extern constinit List<SlottedSpan> AvailableSpans[ClassCount];

/// Takes one step towards a new span. Fails when there is no memory.
bool growClass(unsigned Class);
void noteQuarantined(Chunk &Home, unsigned Slots);
/// False if the slots cannot be used again by themselves: the whole chunk will.
bool noteEvicted(Chunk &Home, unsigned Slots);
/// Gives back the idle chunks that are too many to keep.
void trimChunks();
/// Unmaps every chunk that has nothing in use or in quarantine.
void drainChunks();

/// Calls Visit with each span whose memory is there.
void forEachSlottedSpan(FunctionRef<void(Span &)> Visit);

} // namespace deadbyte

#endif
