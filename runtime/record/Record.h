// Builds one record: a line of JSON, described in docs/records.md.
#ifndef DEADBYTE_RUNTIME_RECORD_RECORD_H
#define DEADBYTE_RUNTIME_RECORD_RECORD_H

#include "abi/Abi.h"
#include "runtime/stack/Stack.h"

#ifdef __linux__
#include "runtime/platform/Linux.h"
#else
#include "abi/RawRecord.h"
#include "runtime/platform/Interned.h"
#endif

namespace deadbyte {

using Headline = FixedOutput<200>;

#ifdef __linux__
class Record {
public:
  /// A note, which is no finding.
  explicit Record(Text Headline);
  /// A finding, which must be sent before this thread begins another.
  Record(Kind Which, Text Headline);

  /// Adds fields. Pattern has each key, of small letters and underscores, and
  /// then a mark: # for a number, - for a signed one, ? for a flag, $ for a
  /// text that is left out if empty, @ for Frames, or a bracket. Inside an
  /// array there are no keys: "block{size#heap$}latest[##]".
  template <typename... Types>
  DEADBYTE_ALWAYS_INLINE Record &add(const char *Pattern, Types... Values) {
    return addWords(Pattern, Argument(Values).Word...);
  }
  Record &address(uintptr_t Address) { return add("address#", Address); }
  Record &function(Text Name) { return add("function$", Name); }
  Record &found(Text When) { return add("found$", When); }
  /// These add "thread" and "stack" to the open object.
  Record &threadAt(uint32_t Thread, Frames Stack);
  Record &site(Site Where);
  Record &caller(const Caller &From);

  /// Ends the record and hands it to the sink. A finding is counted; whether it
  /// ends the process is up to haltIfAsked().
  void send();

private:
  Record &addWords(const char *Pattern, ...);
  /// Starts a value, after the key that Pattern starts with, if any.
  Output &beginValue(const char *Pattern);
  void addFrames(const Frames &Stack);
  /// Kind is null for a note.
  void begin(const char *Kind);

  Text Title;
  Kind Which = Kind::Crash;
  bool IsFinding = false;
  GrowingOutput Line;
  static constexpr int MaxListed = 256;
  int16_t Listed[MaxListed];
  int ListedCount = 0;
  bool NeedsComma = false;
};

/// Sends a finding whose fields Describe adds, and halts if asked to. It takes
/// little of the caller's stack, which may be a fiber's or a signal handler's.
void reportFinding(Kind Which, Text Headline,
                   FunctionRef<void(Record &)> Describe);
#else
/// Firmware's is raw: it has the bytes of the facts, and the tool makes fields
/// of them. It goes out while it is being made.
class Record {
public:
  explicit Record(Text Headline);
  Record(Kind Which, Text Headline);

  Record &add(RawItem Item, const void *Bytes, size_t Size);
  Record &add(RawItem Item, uintptr_t Word);
  Record &add(RawItem Item, Text Characters);
  Record &add(RawItem Item, const Interned &List, unsigned Number);
  Record &address(uintptr_t Address) { return add(RawItem::Address, Address); }
  Record &function(Text Name) { return add(RawItem::Function, Name); }
  Record &found(Text When) { return add(RawItem::Found, When); }
  Record &site(RawItem Item, Site Where);
  Record &caller(const Caller &From);

  static void send();
  static void sendAndHaltIfAsked();

private:
  void begin(Text Kind, Text Headline);
};

template <typename Describer>
DEADBYTE_ALWAYS_INLINE void reportFinding(Kind Which, Text Headline,
                                          Describer Describe) {
  Record Finding(Which, Headline);
  Describe(Finding);
  Record::sendAndHaltIfAsked();
}
#endif

} // namespace deadbyte

#endif
