#include "runtime/record/Record.h"
#include "runtime/platform/FreshStack.h"
#include "runtime/platform/Thread.h"
#include "runtime/record/Sink.h"
#include "runtime/record/Turn.h"
#include "runtime/stack/Modules.h"

#include <stdarg.h>

namespace deadbyte {

Record::Record(Text Headline) : Title(Headline) { begin(nullptr); }

Record::Record(Kind Which, Text Headline)
    : Title(Headline), Which(Which), IsFinding(true) {
  beginFinding(Which, Headline);
  begin(nameOf(Which));
}

void Record::begin(const char *Kind) {
  add("{deadbyte#type$kind$pid#program$headline$", RecordVersion,
      Kind ? "finding" : "note", Kind, processId(), programPath(), Title);
}

static bool isOfKey(char Character) {
  return Character >= '_' && Character <= 'z';
}

Output &Record::beginValue(const char *Pattern) {
  if (NeedsComma)
    Line << ',';
  NeedsComma = true;
  if (!isOfKey(*Pattern))
    return Line;
  Line << '"';
  while (isOfKey(*Pattern))
    Line << *Pattern++;
  return Line << '"' << ':';
}

void Record::addFrames(const Frames &Stack) {
  NeedsComma = false;
  add("[");
  for (Frame Each : Stack) {
    int Index = 0;
    while (Index < ListedCount && Listed[Index] != Each.Module)
      ++Index;
    bool Known = Each.Module >= 0 && Index < MaxListed;
    if (Known && Index == ListedCount)
      Listed[ListedCount++] = Each.Module;
    if (!Known)
      Index = -1;
    add("[-#]", Index, uintptr_t{Each.Offset});
  }
  add("]");
}

Record &Record::addWords(const char *Pattern, ...) {
  va_list Words;
  va_start(Words, Pattern);
  while (*Pattern) {
    const char *Key = Pattern;
    while (isOfKey(*Pattern))
      ++Pattern;
    const char Mark = *Pattern++;
    if (Mark > 'Z') {
      const bool Closes = Mark == '}' || Mark == ']';
      (Closes ? Line : beginValue(Key)) << Mark;
      NeedsComma = Closes;
      continue;
    }
    const uintptr_t Word = va_arg(Words, uintptr_t);
    if (Mark == '$' && Argument::textOf(Word).empty())
      continue;
    beginValue(Key);
    if (Mark == '$')
      Line << Quoted{Argument::textOf(Word)};
    else if (Mark == '@')
      addFrames(*pointerTo<const Frames>(Word));
    else if (Mark == '?')
      Line << (Word ? "true" : "false");
    else if (Mark == '-')
      Line << static_cast<intptr_t>(Word);
    else
      Line << Word;
  }
  va_end(Words);
  return *this;
}

Record &Record::threadAt(uint32_t Thread, Frames Stack) {
  if (Thread == UnknownThread)
    return add("stack@", Stack);
  return add("thread#stack@", Thread, Stack);
}

Record &Record::site(Site Where) {
  return threadAt(threadOf(Where), framesOf(Where));
}

Record &Record::caller(const Caller &From) {
  return threadAt(thisThread().Number, FullStack(From).frames());
}

void Record::send() {
  add("modules[");
  for (int I = 0; I < ListedCount; ++I)
    beginValue("") << moduleAt(Listed[I]);
  add("]}");
  Line << '\n';
  if (IsFinding)
    sendFinding(Which, Title, Line.text());
  else
    sendNote(Title, Line.text());
}

void reportFinding(Kind Which, Text Headline,
                   FunctionRef<void(Record &)> Describe) {
  holdSignals();
  runOnFreshStack([&] {
    Record Finding(Which, Headline);
    Describe(Finding);
    Finding.send();
  });
  releaseSignals();
  // A debugger is to stop on the program's own stack.
  haltIfAsked();
}

} // namespace deadbyte
