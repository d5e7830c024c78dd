// Decides which accesses need a check, and which bytes each check looks at.
//
// It rests on two facts. Valid bytes stay valid until something may free them.
// And at least MinPadBytes of pad lie between a block and any other, live or
// freed. So two valid bytes that close have only valid bytes between them, and
// a byte that close to a valid one is valid unless it is a pad byte.
#ifndef DEADBYTE_PLUGIN_ACCESS_PLAN_H
#define DEADBYTE_PLUGIN_ACCESS_PLAN_H

#include "plugin/access/Accesses.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace llvm {
class Loop;
class LoopInfo;
} // namespace llvm

namespace deadbyte {

struct Probe {
  /// From the Place::Base that the check's accesses share.
  int64_t Offset;
  /// The byte is too near a valid one to be part of a freed block.
  bool PadOnly;
};

struct PlannedCheck {
  /// What the runtime is asked about, in order, when a probe hits. With no
  /// probes it is always asked.
  AccessList Members;
  llvm::SmallVector<Probe, 2> Probes;
  llvm::Instruction *Before = nullptr;
  /// The only member is a load, whose own result is probed after it is made.
  bool ProbesResult = false;
  /// If set, where it remembers the block in which a probe last hit.
  llvm::Value *LastHit = nullptr;

  /// The bytes that its members cover, from their Place::Base.
  std::pair<int64_t, int64_t> bounds() const;
};

using LoopSet = llvm::SmallPtrSet<const llvm::Loop *, 8>;
LoopSet loopsThatMayFree(const llvm::Function &F, const llvm::LoopInfo &Loops);

/// The checks of one basic block come in their order there.
std::vector<PlannedCheck> planChecks(llvm::Function &F, AccessFinder &Finder,
                                     const llvm::LoopInfo &Loops,
                                     const LoopSet &Freeing);

} // namespace deadbyte

#endif
