#include "runtime/record/Record.h"
#include "runtime/platform/Thread.h"
#include "runtime/record/Sink.h"
#include "runtime/stack/Modules.h"

namespace deadbyte {

Record::Record(Text Headline) : Headline(Headline) { begin("note"); }

Record::Record(Kind Which, Text Headline)
    : Headline(Headline), Which(Which), IsFinding(true) {
  beginFinding(Which, Headline);
  begin("finding");
}

void Record::begin(Text Type) {
  // With no sink to hold the record, its headline has to go out first.
  const Text Title = IsFinding ? nameOf(Which) : Type;
  if (!IsHosted)
    announce(Line, Title, Headline);
  beginObject().number("deadbyte", RecordVersion).text("type", Type);
  if (IsFinding)
    text("kind", Title);
#ifdef __linux__
  number("pid", processId()).text("program", programPath());
#endif
  text("headline", Headline);
}

Output &Record::value(Name Key) {
  if (NeedsComma)
    Line << ',';
  NeedsComma = true;
  return Text(Key).empty() ? Line : Line << Quoted{Key} << ':';
}

Record &Record::text(Name Key, Text Value) {
  value(Key) << Quoted{Value};
  return *this;
}

Record &Record::number(Name Key, uintptr_t Value) {
  value(Key) << Value;
  return *this;
}

Record &Record::signedNumber(Name Key, intptr_t Value) {
  value(Key) << Value;
  return *this;
}

Record &Record::flag(Name Key, bool Value) {
  value(Key) << (Value ? "true" : "false");
  return *this;
}

Record &Record::beginObject(Name Key) {
  value(Key) << '{';
  NeedsComma = false;
  return *this;
}

Record &Record::endObject() {
  Line << '}';
  NeedsComma = true;
  return *this;
}

Record &Record::beginArray(Name Key) {
  value(Key) << '[';
  NeedsComma = false;
  return *this;
}

Record &Record::endArray() {
  Line << ']';
  NeedsComma = true;
  return *this;
}

Record &Record::stack(Name Key, Frames Stack) {
  beginArray(Key);
  for (Frame Each : Stack) {
#ifdef __linux__
    int Index = 0;
    while (Index < ListedCount && Listed[Index] != Each.Module)
      ++Index;
    bool Known = Each.Module >= 0 && Index < MaxListed;
    if (Known && Index == ListedCount)
      Listed[ListedCount++] = Each.Module;
    if (!Known)
      Index = -1;
    value({}) << '[' << Index << ',' << uintptr_t{Each.Offset} << ']';
#else
    value({}) << "[0," << Each.Offset << ']';
#endif
  }
  return endArray();
}

Record &Record::site(Site Where) {
  if (!IsHosted || threadOf(Where) != UnknownThread)
    number("thread", threadOf(Where));
  return stack("stack", framesOf(Where));
}

Record &Record::thisThreadAt(Frames Stack) {
  return number("thread", thisThread().Number).stack("stack", Stack);
}

Record &Record::caller(const Caller &From) {
  return thisThreadAt(FullStack(From).frames());
}

void Record::listModules() {
#ifdef __linux__
  beginArray("modules");
  for (int I = 0; I < ListedCount; ++I)
    value({}) << moduleAt(Listed[I]);
  endArray();
#else
  value("modules") << "[{}]";
#endif
}

void Record::send() {
  listModules();
  endObject();
  Line << '\n';
  if (!IsHosted)
    return;
  if (IsFinding)
    sendFinding(Which, Headline, Line.text());
  else
    sendNote(Headline, Line.text());
}

} // namespace deadbyte
