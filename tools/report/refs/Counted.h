// The "refs" object of a record: one counted object and all that was seen to
// change its count, with stacks in source terms.
#ifndef DEADBYTE_TOOLS_REPORT_REFS_COUNTED_H
#define DEADBYTE_TOOLS_REPORT_REFS_COUNTED_H

#include "abi/RefHooks.h"
#include "tools/report/Symbolizer.h"
#include "tools/report/refs/HolderTable.h"
#include "llvm/Support/GlobPattern.h"
#include <optional>

namespace deadbyte {

struct Counted {
  /// A kind of block, by a function that allocates it. Empty for all that is
  /// outside the heap.
  using Memory = std::string;

  /// The changes made from one call stack in one context.
  struct Site {
    RefAction Op = RefAction::Retain;
    /// What the program called: the hooked function or its outermost wrapper.
    std::string Callee;
    std::string Context;
    /// The frames inside the responsible line.
    Stack Inner;
    /// From the responsible line outwards: wrappers are left off.
    Stack Frames;
    /// Where a retain keeps its reference, or where a release gets it from.
    std::vector<const Holder *> Holders;
    /// The kind of block in which it was seen to keep one; see Memory.
    std::optional<Memory> KeptIn;
    /// As in HolderTable::Change.
    std::string Lender;
    std::string Stealer;
    int64_t Each = 0; ///< The change made each time.
    int64_t Times = 0;
    /// How often it acted on other objects that have since died properly.
    int64_t Clean = 0;
    /// Rises with the time at which the process first came this way.
    uint64_t Order = 0;
    /// A write to a watched count, whose holder the plugin has had to guess.
    bool IsWatched = false;
    /// The change was stopped, since the object had no reference left.
    bool IsRefused = false;
    /// The runtime knows this to be the wrong change.
    bool IsCulprit = false;

    int64_t change() const { return Each * Times; }
    /// Unlike a refused release, it leaves nothing to be answered.
    bool isRefusedRetain() const { return IsRefused && Each > 0; }
    const Frame *at() const { return Frames.empty() ? nullptr : Frames[0]; }
    /// The responsible function, or a phrase for an unknown one.
    std::string function() const;
    bool touches(const Holder &Kept) const {
      return llvm::is_contained(Holders, &Kept);
    }
    /// Whether it took a reference inside a call whose result goes there.
    bool isStoredIn(const Holder &Kept) const;
  };

  struct Step {
    size_t SiteIndex = 0;
    int64_t CountBefore = 0;
    /// The low bits of a smart pointer's address, in words; or 0.
    uint64_t Holder = 0;
  };

  /// A release that has read other objects' pointers from some kind of block.
  struct Emptier {
    const Frame *At = nullptr;
    uint64_t Size = 0;
    uint64_t Offset = 0;
    int64_t Times = 0;
    bool OffsetVaries = false;
    /// Whether any of those objects was of this one's type.
    bool HasSameType = false;
  };

  /// The live blocks from one stack that still point to an object which is
  /// dead, or whose count is too low.
  struct Pointer {
    Stack Allocated; ///< From outside the allocator's wrappers.
    /// The container that such blocks belong to, if the source says.
    const Holder *Container = nullptr;
    Memory In;
    /// The addresses of a few, as in a Step.
    std::vector<uint64_t> Holders;
    std::vector<Emptier> Emptiers;
    uint64_t Size = 0;
    uint64_t Offset = 0;
    int64_t Times = 0;
  };

  std::string Scheme;
  std::string Type;
  uint64_t Address = 0;
  bool IsDead = false;
  /// No hook saw it while it lived. Without a Scheme it may not be counted at
  /// all.
  bool IsUnseen = false;
  /// Whether the process has started a thread.
  bool HasThreads = false;
  /// Whether the sites cover only the time since a checkpoint.
  bool IsSinceCheckpoint = false;
  /// The real count now, or at death. Schemes with no readable count give none.
  std::optional<int64_t> Count;
  /// How many owning pointers to the object were found, if they were counted.
  std::optional<int64_t> Owners;
  /// Above 0 if the runtime knows the count to be too high, below if too low.
  int64_t Drift = 0;
  std::vector<Site> Sites;  ///< The birth first, and then roughly in order.
  std::vector<Step> Latest; ///< Oldest first.
  uint64_t EarlierSteps = 0;
  /// The holder of the refused change, as in a Step.
  uint64_t RefusedHolder = 0;
  /// In a cycle, where the previous object keeps its pointer to this one.
  uint64_t HeldAt = 0;
  std::vector<Pointer> Pointers;
  /// These point into the record.
  std::vector<llvm::GlobPattern> Wrappers;
  /// One for each module of the record.
  std::vector<const HolderTable *> Tables;

  /// Whether it matters that a reference is kept there. Every one passes
  /// through a smart pointer's own field.
  bool isTelling(const Holder &Kept) const;
  /// How many references were put in such holders.
  int64_t timesFilled(const Holder &Kept) const;
  /// The site that took the first reference, or null.
  const Site *firstTaker() const;
  int64_t countAfter(const Step &Made) const;
};

llvm::Expected<Counted> readCounted(const Record &From,
                                    const llvm::json::Value &Value,
                                    Symbolizer &Symbols);

} // namespace deadbyte

#endif
