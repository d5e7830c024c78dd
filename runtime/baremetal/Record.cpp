// record/Record.h, and the block of block/Faults.h, as raw items.
#include "deadbyte_firmware.h"
#include "runtime/baremetal/Platform.h"
#include "runtime/baremetal/Stack.h"
#include "runtime/block/Faults.h"
#include "runtime/platform/Thread.h"
#include "runtime/record/Sink.h"

namespace deadbyte {

Record::Record(Text Headline) { begin("note", Headline); }

Record::Record(Kind Which, Text Headline) {
  beginFinding(Which, Headline);
#define DEADBYTE_KIND(Enumerator, Name, Meaning) Name "\0"
  constexpr const char *Names =
#include "abi/Kinds.def"
      ;
#undef DEADBYTE_KIND
  begin(nthText(Names, static_cast<unsigned>(Which)), Headline);
}

DEADBYTE_INLINE_IF_BARE void Record::begin(Text Kind, Text Headline) {
  static_assert(RecordVersion == 1);
  bare::announce(Kind, Headline);
  writeError(R"({"deadbyte":1,"kind":")");
  writeError(Kind);
  writeError(R"(","raw":")");
  add(RawItem::Headline, Headline);
}

static DEADBYTE_OUTLINE_IF_BARE void writeLetter(char Letter) {
  deadbyte_write(&Letter, 1);
}

Record &Record::add(RawItem Item, const void *Bytes, size_t Size) {
  writeLetter(static_cast<char>(Item));
  for (const auto *Each = static_cast<const unsigned char *>(Bytes); Size--;) {
    writeLetter(HexDigits[*Each / 16]);
    writeLetter(HexDigits[*Each++ % 16]);
  }
  return *this;
}

Record &Record::add(RawItem Item, uintptr_t Word) {
  return add(Item, &Word, sizeof(Word));
}

Record &Record::add(RawItem Item, Text Characters) {
  return add(Item, Characters.data(), Characters.size());
}

DEADBYTE_INLINE_IF_BARE Record &Record::add(RawItem Item, const Interned &List,
                                            unsigned Number) {
  const Interned &Value = List[Number];
  return add(Item, Value.as<uintptr_t>() - 1, sizeof(uintptr_t) + Value.size());
}

Record &Record::site(RawItem Item, Site Where) {
  return add(Item, bare::Sites, Where);
}

Record &Record::caller(const Caller &From) {
  const FullStack Seen(From);
  return add(RawItem::Stack, Seen.frames().Data,
             Seen.frames().Size * sizeof(Frame))
      .add(RawItem::Thread, thisThread().Number);
}

void Record::send() { writeError("\"}\n"); }

void Record::sendAndHaltIfAsked() {
  send();
  haltIfAsked();
}

void addBareBlock(Record &Into, const Block &Subject) {
  static_assert(offsetof(Block, Size) == 4 && offsetof(Block, Serial) == 8);
  Into.add(RawItem::Block, &Subject, 3 * sizeof(uintptr_t))
      .add(RawItem::Heap, Subject.Heap)
      .add(RawItem::FreedBy, Subject.FreedBy)
      .site(RawItem::Allocated, Subject.Allocated);
  if (!Subject.Live)
    Into.site(RawItem::Freed, Subject.Freed);
}

} // namespace deadbyte
