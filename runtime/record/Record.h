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
#ifdef __linux__
  using Name = Text;
#else
  /// One register at each call, not two.
  using Name = const char *;
#endif

  /// A note, which is no finding.
  explicit Record(Text Headline);
  /// A finding, which must be sent before this thread begins another.
  Record(Kind Which, Text Headline);

  Record &text(Name Key, Text Value);
  Record &number(Name Key, uintptr_t Value);
  Record &signedNumber(Name Key, intptr_t Value);
  Record &flag(Name Key, bool Value);
  Record &beginObject(Name Key = {});
  Record &endObject();
  Record &beginArray(Name Key);
  Record &endArray();
  Record &stack(Name Key, Frames Stack);
  /// Adds "thread" and "stack" to the open object.
  Record &site(Site Where);
  /// The same, for the thread that is running.
  Record &caller(const Caller &From);
  Record &thisThreadAt(Frames Stack);
  /// Starts a value that the caller writes itself.
  Output &value(Name Key);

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
  static constexpr int MaxListed = 256;
  int16_t Listed[MaxListed];
  int ListedCount = 0;
#else
  ErrorOutput Line;
#endif
};

using Headline = FixedOutput<IsHosted ? 200 : 128>;

} // namespace deadbyte

#endif
