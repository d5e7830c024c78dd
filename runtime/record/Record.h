// Builds one record: a line of JSON, described in docs/records.md.
#ifndef DEADBYTE_RUNTIME_RECORD_RECORD_H
#define DEADBYTE_RUNTIME_RECORD_RECORD_H

#include "abi/Abi.h"
#include "runtime/stack/Stack.h"

#ifdef __linux__
#include "runtime/platform/Linux.h"
#endif

namespace deadbyte {

/// Inside an array, give an empty key.
class Record {
public:
  /// A note, which is no finding.
  explicit Record(Text Headline);
  /// A finding, which must be sent before this thread begins another.
  Record(Kind Which, Text Headline);

  Record &text(Text Key, Text Value);
  Record &number(Text Key, uint64_t Value);
  Record &signedNumber(Text Key, int64_t Value);
  Record &flag(Text Key, bool Value);
  Record &beginObject(Text Key = {});
  Record &endObject();
  Record &beginArray(Text Key);
  Record &endArray();
  Record &stack(Text Key, Frames Stack);
  /// Adds "thread" and "stack" to the open object.
  Record &site(Site Where);
  /// The same, for the thread that is running.
  Record &caller(const Caller &From);
  Record &thisThreadAt(Frames Stack);
  /// Starts a value that the caller writes itself.
  Output &value(Text Key);

  /// Ends the record and hands it to the sink. A finding is counted; whether it
  /// ends the process is up to haltIfAsked().
  void send();

private:
  void begin(Text Type);
  void listModules();

  Text Headline;
  Kind Which = Kind::Crash;
  bool IsFinding = false;
  bool NeedsComma = false;
#ifdef __linux__
  GrowingOutput Line;
  static constexpr unsigned MaxListed = 256;
  int16_t Listed[MaxListed];
  unsigned ListedCount = 0;
#else
  ErrorOutput Line;
#endif
};

using Headline = FixedOutput<200>;

} // namespace deadbyte

#endif
