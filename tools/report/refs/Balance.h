// Finds the retains and releases of one object that cancel each other, from the
// surest evidence to the weakest, so that what is left explains its count.
#ifndef DEADBYTE_TOOLS_REPORT_REFS_BALANCE_H
#define DEADBYTE_TOOLS_REPORT_REFS_BALANCE_H

#include "tools/report/refs/Counted.h"

namespace deadbyte {

struct Balance {
  /// The first two are taken for sure. Holder is a smart pointer's address, and
  /// Field is what the source says of where a reference is kept.
  enum class Evidence : uint8_t {
    Holder,
    Function,
    Field,
    Subtree,
    EqualTimes
  };

  struct Fold {
    Evidence Because = Evidence::Holder;
    std::string Scope; ///< Follows "balance", as in "in peek".
    int64_t Pairs = 0;
  };
  /// What became of one site.
  struct Entry {
    /// The part of its change that nothing cancels.
    int64_t Open = 0;
    /// The fold that cancelled the last of it, once Open is 0.
    size_t FoldIndex = 0;
    /// Its steps that name a holder, and that no step there answers.
    int64_t Unanswered = 0;
    /// Those of them that no move of a reference within its memory explains.
    int64_t Unmoved = 0;
    /// Its steps at addresses where every step is answered.
    int64_t Uncontested = 0;
  };

  /// Whether there is no doubt that a site is cancelled.
  bool isSettled(size_t Index) const {
    return Entries[Index].Open == 0 &&
           Folds[Entries[Index].FoldIndex].Because <= Evidence::Function;
  }
  /// The references that were put in such holders and not taken out.
  int64_t referencesIn(const Holder &Kept, const Counted &Object) const;

  /// Those that were put in such memory and not taken out, less the pointers
  /// that seem to hold one there still.
  int64_t spareIn(const Counted::Memory &In, const Counted &Object) const;
  /// How many of these pointers are at an address where the latest change was
  /// a retain, or a release.
  int64_t pointersAfter(bool Retain, const Counted::Pointer &Found) const;

  /// For each holder, whether its latest change was a retain.
  std::map<uint64_t, bool> IsFilled;
  std::vector<Entry> Entries; ///< One for each site of the object.
  std::vector<Fold> Folds;
};

Balance balance(const Counted &Object);

} // namespace deadbyte

#endif
