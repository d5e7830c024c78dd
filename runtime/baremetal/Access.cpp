// The access checks, and the look-ups of block/Block.h. They ask the entries
// alone and never read the memory in question, which may be a device's.
#include "runtime/baremetal/Store.h"
#include "runtime/block/Faults.h"
#include "runtime/block/PoolObservers.h"
#include "runtime/platform/Guard.h"
#include "runtime/pool/Blocks.h"
#include "runtime/pool/Lookup.h"

using namespace deadbyte::bare;
using namespace deadbyte::pool;

namespace deadbyte {

bool isValidRange(uintptr_t Address, size_t Size) {
  return !lowestAtFault({Address, Size, false}, nullptr);
}

bool findNearestBlock(uintptr_t Address, Block &Found) {
  if (PoolObservers.Find && PoolObservers.Find(Address, Found))
    return true;
  const Entry *Own = searchEntries(Address, Address + 1, [](const Entry &Each) {
    return !Each.Owner->Of->HasRules;
  });
  if (Own)
    getFacts(*Own, Found);
  return Own;
}

bool findBlock(uintptr_t Address, Block &Found) {
  return findNearestBlock(Address, Found) &&
         (Found.contains(Address) || Found.Address == Address);
}

void flagBlock(const Block &Owner, BlockFlag Flag) {
  *Owner.StoredFlags |= Flag;
}

/// Needs the Guard.
static void judge(const Access &Made) {
  const Caller From;
  // Only the pool layer can excuse a fault, and malloc's blocks have no excuse.
  if (const Entry *Suspect = lowestAtFault(Made, nullptr)) {
    Block Blamed = factsOf(*Suspect);
    if (!PoolObservers.Blame || PoolObservers.Blame(Made, From, Blamed))
      reportBadAccess(Made, Blamed, From);
  } else if (const FillPointer *Fill = asFillPointer(Made.Address)) {
    // There is no fault handler of ours to explain this afterwards.
    Headline Line;
    Line.format("%s through ", Made.verb()) << *Fill;
    reportFault(Fill->Which, Line, Made.Address, nullptr, From, Made.Function);
  }
}

void checkAccess(const Access &Made, const FrameRecord &From) {
  if (const Guard Hold(From); !Hold.isNested() && Made.Size)
    judge(Made);
}

static __attribute__((noinline)) void
check(uintptr_t Address, size_t Size, bool IsWrite, const FrameRecord &From) {
  // No fill pointer is below this, and little else is above it.
  constexpr uintptr_t HighAddresses = 0xC0000000;
  if (Address < HighestEntry
          ? Address >= LowestEntry || Size > LowestEntry - Address
          : Address >= HighAddresses)
    checkAccess({Address, Size, IsWrite}, From);
}

#define DEADBYTE_CHECK(Name, IsWrite, Size, ...)                               \
  DEADBYTE_EXPORT __attribute__((disable_tail_calls)) void __deadbyte_##Name(  \
      uintptr_t Address __VA_OPT__(, ) __VA_ARGS__) {                          \
    check(Address, Size, IsWrite, DEADBYTE_THIN_FRAME_RECORD);                 \
  }
#include "abi/AccessChecks.def"

} // namespace deadbyte
