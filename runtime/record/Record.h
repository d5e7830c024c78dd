// Builds one record: a line of JSON, described in docs/records.md.
#ifndef DEADBYTE_RUNTIME_RECORD_RECORD_H
#define DEADBYTE_RUNTIME_RECORD_RECORD_H

#include "abi/Abi.h"
#include "runtime/stack/Stack.h"

#ifdef __linux__
#include "runtime/platform/Linux.h"
#endif

namespace deadbyte {

class Record {
public:
  /// A note, which is no finding.
  explicit Record(Text Headline);
  /// A finding, which must be sent before this thread begins another.
  Record(Kind Which, Text Headline);

  /// Adds fields, in the little code that firmware can afford. Pattern has each
  /// key, of small letters and underscores, and then a mark: # for a number,
  /// - for a signed one, ? for a flag, $ for a text that is left out if empty,
  /// @ for Frames, or a bracket. Inside an array there are no keys:
  /// "block{size#heap$}latest[##]".
  template <typename... Types>
  DEADBYTE_ALWAYS_INLINE Record &add(const char *Pattern, Types... Values) {
    return addWords(Pattern, Argument(Values).Word...);
  }
  /// These add "thread" and "stack" to the open object.
  Record &threadAt(uint32_t Thread, Frames Stack);
  Record &site(Site Where);
  Record &caller(const Caller &From);

  /// Ends the record and hands it to the sink. A finding is counted; whether it
  /// ends the process is up to haltIfAsked().
  void send();
#ifndef __linux__
  void sendAndHaltIfAsked();
#endif

private:
  Record &addWords(const char *Pattern, ...);
  /// Starts a value, after the key that Pattern starts with, if any.
  Output &beginValue(const char *Pattern);
  void addFrames(const Frames &Stack);
  /// Kind is null for a note.
  void begin(const char *Kind, Text Headline);

#ifdef __linux__
  Text Title;
  Kind Which = Kind::Crash;
  bool IsFinding = false;
  GrowingOutput Line;
  static constexpr int MaxListed = 256;
  int16_t Listed[MaxListed];
  int ListedCount = 0;
#else
  ErrorBuffer Line;
#endif
  bool NeedsComma = false;
};

#ifdef __linux__
/// Sends a finding whose fields Describe adds, and halts if asked to. It takes
/// little of the caller's stack, which may be a fiber's or a signal handler's.
void reportFinding(Kind Which, Text Headline,
                   FunctionRef<void(Record &)> Describe);
#else
template <typename Describer>
DEADBYTE_ALWAYS_INLINE void reportFinding(Kind Which, Text Headline,
                                          Describer Describe) {
  Record Finding(Which, Headline);
  Describe(Finding);
  Finding.sendAndHaltIfAsked();
}
#endif

#ifdef __linux__
using Headline = FixedOutput<200>;
#else
/// It spares every task's stack. Nothing that could report, such as an
/// allocation, may come between its making and its record.
class Headline : public Output {
public:
  DEADBYTE_OUTLINE_IF_BARE Headline() : Output(Storage, sizeof(Storage) - 1) {}

private:
  static inline constinit char Storage[129] = {};
};
#endif

} // namespace deadbyte

#endif
