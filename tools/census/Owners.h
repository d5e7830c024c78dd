// Finds an owner among a policy's allowances for each thing that needs one, and
// writes the allowance that an unowned one would need.
#ifndef DEADBYTE_TOOLS_CENSUS_OWNERS_H
#define DEADBYTE_TOOLS_CENSUS_OWNERS_H

#include "tools/census/Ledger.h"
#include "tools/census/Policy.h"
#include "llvm/ADT/StringSet.h"

namespace deadbyte {

/// Something that fails the run unless it is owned. It is a finding, a check
/// that is off or a death; a crash can be both the first and the last.
struct Charge {
  const Image &Against;
  const Finding *Found = nullptr;
  llvm::StringRef Off = "";
  bool IsCrash = false;
  bool IsKill = false;

  /// A leak's blocks and bytes, with all that it holds; else one and none.
  uint64_t count() const;
  uint64_t bytes() const;
  bool isDefiniteLeak() const;
  bool isPossibleLeak() const;
};

class Owners {
public:
  struct Account {
    const Allowance *Terms;
    bool Matched = false;
    uint64_t Count = 0;
    uint64_t Bytes = 0;

    Account charged(const Charge &Next) const;
    bool isOverCap() const {
      return Count > Terms->MaxCount || Bytes > Terms->MaxBytes;
    }
  };
  struct Decision {
    const Allowance *Owner = nullptr;
    /// Why an allowance that matches does not own it, or "".
    std::string Refusal;
  };

  explicit Owners(const Policy &Rules);

  /// Books a charge to the first allowance that matches and has room.
  Decision assign(const Charge &Next);
  llvm::ArrayRef<Account> accounts() const { return Accounts; }

  void suggestFor(const Charge &Unowned);
  /// A policy that would own all of those, once reasons and evidence are in it.
  std::string suggestions() const;

private:
  const Policy &Rules;
  std::vector<Account> Accounts;
  llvm::StringSet<> SuggestedTerms;
  llvm::StringMap<unsigned> SuggestedNames;
  std::string Suggested;
  bool SuggestsLeaks = false;
};

} // namespace deadbyte

#endif
