// How much a census checked, and whether that was enough: the sixth law.
#ifndef DEADBYTE_TOOLS_CENSUS_WORK_H
#define DEADBYTE_TOOLS_CENSUS_WORK_H

#include "tools/census/Judge.h"

namespace deadbyte {

struct Work {
  uint64_t CheckedProcesses = 0;
  uint64_t UncheckedProcesses = 0;
  uint64_t Allocations = 0;
  std::map<std::string, uint64_t> Counters;
};

/// Totals the runs, and adds to Problems wherever they fall short.
Work auditWork(llvm::ArrayRef<Ledger> Runs, const Policy &Rules, Extent Judged,
               std::vector<Run::Problem> &Problems);

} // namespace deadbyte

#endif
