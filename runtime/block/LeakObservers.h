// How the leak check and the exit path reach the layers of pools and reference
// counts. Each entry is null until its layer is first used.
//
// A check goes: Lock (pools, then counts, then the heap's own locks), stop the
// other threads, ForEachLive, Inspect, resume, Unlock, and then the reports.
// While threads are stopped, internal memory may be allocated, but no lock may
// be taken, no site captured and no record sent.
#ifndef DEADBYTE_RUNTIME_BLOCK_LEAKOBSERVERS_H
#define DEADBYTE_RUNTIME_BLOCK_LEAKOBSERVERS_H

#include "runtime/block/Block.h"

namespace deadbyte {

class Record;

struct LivePoolBlock {
  Block Facts;
  /// Whether it is a leak once nothing points to it. An arena's block is not.
  bool NeedsFree = false;
  /// It is freed, but kept from its allocator. So the memory around it is no
  /// leak of the program's.
  bool Held = false;
  /// The pool's own object, and a bit for each of its words that pointed at the
  /// block before the program had it. Those do not keep it alive.
  uintptr_t Pool = 0;
  uint32_t PoolsPointers = 0;
};

struct PoolLeakObserverTable {
  /// These also go round fork.
  void (*Lock)();
  void (*Unlock)();
  /// In any order, nested blocks and those served from the main heap included.
  void (*ForEachLive)(FunctionRef<void(const LivePoolBlock &)> Visit);
};

inline constinit PoolLeakObserverTable PoolLeakObservers{};

enum class Reach : unsigned char { Reachable, PossiblyLost, Lost };

/// A word that holds an address in a live block.
struct HeapPointer {
  uintptr_t Holder;
  uintptr_t Value;
  /// On a stack or in a register, so it may be stale, borrowed or a copy.
  bool IsTemporary;
};

/// The result of a scan, which is valid while the threads are stopped.
struct HeapGraph {
  bool AtExit;
  /// Earlier blocks are a forked child's parent's, or before a checkpoint.
  uint64_t FirstSerial;
  FunctionRef<Reach(const Block &Live)> ReachOf;
  /// Scans all roots and live blocks again, lost ones too, and calls Visit once
  /// for each word that points into a live CountedBlock.
  FunctionRef<void(FunctionRef<void(const HeapPointer &, const Block &Target)>)>
      ForEachPointerToCounted;
};

/// A block of a ring, counted or not, and the pointer to it from the one
/// before.
struct RingLink {
  Block Member;
  HeapPointer HeldBy;
};

enum class Ownership : unsigned char { None, Possible, Sure };

struct RefLeakObserverTable {
  /// These also go round fork.
  void (*Lock)();
  void (*Unlock)();
  /// Whether a pointer into a CountedBlock stands for one of its references.
  /// Threads are stopped. Rings are made of such pointers only.
  Ownership (*Owns)(const HeapPointer &Pointer, const Block &Target);
  /// Asked of each unreached CountedBlock, with threads stopped. True makes it
  /// a root: its cycle collector has yet to run, say.
  bool (*Excuses)(const Block &Counted);
  /// Notes the objects that are over-counted. Those that are lost need no note:
  /// the leak check reports them, through addBlock.
  void (*Inspect)(const HeapGraph &Graph);
  /// Reports what Inspect noted, without halting, and returns how many.
  size_t (*ReportInspected)();
  /// Whether references, and not mere pointers, close a ring.
  bool (*IsCycle)(const RingLink *Ring, size_t Count);
  /// Stands in for RefObservers.Describe in a ref-cycle, whose block is the
  /// first member of Ring.
  void (*DescribeRing)(Record &Into, const RingLink *Ring, size_t Count);

  /// The program takes a checkpoint, or asks what has changed since. The second
  /// lists the counts that have drifted, and returns how many.
  void (*Checkpoint)(uint64_t Serial);
  size_t (*ReportDrift)(uint64_t Serial);

  /// The process is about to die of a signal, abort included. This runs in the
  /// handler, where the thread may hold any lock but the runtime's.
  void (*Dying)(int Signal, const Caller &From);
};

inline constinit RefLeakObserverTable RefLeakObservers{};

/// Runs a check that calls only Inspect and ReportInspected. The layer of the
/// leak check defines it. The caller holds no lock.
void inspectCounts();

} // namespace deadbyte

#endif
