// Builds one record: a line of JSON, described in docs/records.md.
#ifndef DEADBYTE_RUNTIME_RECORD_RECORD_H
#define DEADBYTE_RUNTIME_RECORD_RECORD_H

#include "abi/Abi.h"
#include "runtime/stack/Stack.h"

#ifdef __linux__
#include "runtime/platform/Linux.h"
#endif

namespace deadbyte {

/// Keys are of small letters and underscores. Inside an array, give none.
class Record {
public:
  /// A note, which is no finding.
  explicit Record(Text Headline);
  /// A finding, which must be sent before this thread begins another.
  Record(Kind Which, Text Headline);

  /// Adds several fields in little code, which firmware needs. Pattern has each
  /// key, then a mark: # for a number, - for a signed one, ? for a flag, $ for
  /// a text that is left out if empty, or a bracket: "block{size#heap$}".
  template <typename... Types>
  DEADBYTE_ALWAYS_INLINE Record &add(const char *Pattern, Types... Values) {
    return addWords(Pattern, Argument(Values).Word...);
  }
  Record &text(const char *Key, Text Value);
  Record &number(const char *Key, uintptr_t Value);
  Record &signedNumber(const char *Key, intptr_t Value);
  Record &flag(const char *Key, bool Value);
  Record &beginObject(const char *Key = nullptr);
  Record &endObject();
  Record &beginArray(const char *Key);
  Record &endArray();
  Record &stack(const char *Key, Frames Stack);
  /// Adds "thread" and "stack" to the open object.
  Record &site(Site Where);
  /// The same, for the thread that is running.
  Record &caller(const Caller &From);
  Record &thisThreadAt(Frames Stack);
  /// Starts a value that the caller writes itself.
  Output &value(const char *Key);

  /// Ends the record and hands it to the sink. A finding is counted; whether it
  /// ends the process is up to haltIfAsked().
  void send();
  void sendAndHaltIfAsked();

private:
  Record &addWords(const char *Pattern, ...);
  Record &threadAt(uint32_t Thread, Frames Stack);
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

using Headline = FixedOutput<IsHosted ? 200 : 128>;

} // namespace deadbyte

#endif
