#include "runtime/census/Counters.h"
#include "runtime/base/Bytes.h"
#include "runtime/census/Census.h"
#include "runtime/census/Channel.h"

namespace deadbyte::census {
namespace {
/// Two threads may each add a row for one name; the collector sums them.
struct Counter {
  uint64_t Amount;
  size_t NameSize; ///< Set last, and never changed.
  char Name[48];
};
} // namespace

constexpr size_t MaxCounters = 64;
static Counter Counters[MaxCounters];
static size_t RowsTaken;

static Text nameOf(const Counter &Row) {
  return {Row.Name, loadAcquire(Row.NameSize)};
}

static void sendCounter(Text Name, uint64_t Amount) {
  Message Record("counter");
  Record.field("name") << Quoted{Name};
  Record.field("amount") << min<uint64_t>(Amount, INT64_MAX);
}

static Counter *findOrAddRow(Text Name) {
  for (size_t I = 0; I < min(loadRelaxed(RowsTaken), MaxCounters); ++I)
    if (nameOf(Counters[I]) == Name)
      return &Counters[I];
  if (Name.size() > sizeof(Counter::Name))
    return nullptr;
  const size_t Index = fetchAdd(RowsTaken, 1);
  if (Index >= MaxCounters)
    return nullptr;
  copyBytes(Counters[Index].Name, Name.data(), Name.size());
  storeRelease(Counters[Index].NameSize, Name.size());
  return &Counters[Index];
}

void count(Text Name, uint64_t Amount) {
  if (!isConnected() || Name.empty())
    return;
  if (Counter *Row = findOrAddRow(Name))
    fetchAdd(Row->Amount, Amount);
  else
    sendCounter(Name, Amount);
}

void sendCounters() {
  for (size_t I = 0; I < min(loadRelaxed(RowsTaken), MaxCounters); ++I)
    if (uint64_t Amount =
            __atomic_exchange_n(&Counters[I].Amount, 0, __ATOMIC_ACQUIRE))
      sendCounter(nameOf(Counters[I]), Amount);
}

void forgetCounters() {
  for (size_t I = 0; I < min(RowsTaken, MaxCounters); ++I)
    Counters[I].Amount = 0;
}

} // namespace deadbyte::census
