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
  beginObject().number("deadbyte", RecordVersion).text("type", Type);
  if (IsFinding)
    text("kind", nameOf(Which));
  number("pid", processId()).text("program", programPath());
  text("headline", Headline);
}

Output &Record::value(Text Key) {
  if (NeedsComma)
    Line << ',';
  NeedsComma = true;
  return Key.empty() ? Line : Line << Quoted{Key} << ':';
}

Record &Record::text(Text Key, Text Value) {
  value(Key) << Quoted{Value};
  return *this;
}

Record &Record::number(Text Key, uint64_t Value) {
  value(Key) << Value;
  return *this;
}

Record &Record::signedNumber(Text Key, int64_t Value) {
  value(Key) << Value;
  return *this;
}

Record &Record::flag(Text Key, bool Value) {
  value(Key) << (Value ? "true" : "false");
  return *this;
}

Record &Record::beginObject(Text Key) {
  value(Key) << '{';
  NeedsComma = false;
  return *this;
}

Record &Record::endObject() {
  Line << '}';
  NeedsComma = true;
  return *this;
}

Record &Record::beginArray(Text Key) {
  value(Key) << '[';
  NeedsComma = false;
  return *this;
}

Record &Record::endArray() {
  Line << ']';
  NeedsComma = true;
  return *this;
}

Record &Record::stack(Text Key, Frames Stack) {
  beginArray(Key);
  for (Frame Each : Stack) {
    unsigned Index = 0;
    while (Index < ListedCount && Listed[Index] != Each.Module)
      ++Index;
    bool Known = Each.Module >= 0 && Index < MaxListed;
    if (Known && Index == ListedCount)
      Listed[ListedCount++] = Each.Module;
    value({}) << '[' << (Known ? static_cast<int>(Index) : -1) << ','
              << uint64_t{Each.Offset} << ']';
  }
  return endArray();
}

Record &Record::site(Site Where) {
  if (threadOf(Where) != UnknownThread)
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
  beginArray("modules");
  for (unsigned I = 0; I < ListedCount; ++I)
    value({}) << moduleAt(Listed[I]);
  endArray();
}

void Record::send() {
  listModules();
  endObject();
  Line << '\n';
  if (IsFinding)
    sendFinding(Which, Headline, Line.text());
  else
    sendNote(Headline, Line.text());
}

} // namespace deadbyte
