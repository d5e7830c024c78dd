#include "tools/report/Excerpt.h"

#include "tools/report/Wording.h"
#include "llvm/Support/Unicode.h"

using namespace llvm;

namespace deadbyte {

static constexpr size_t MaxBytesEachSide = 80;
static constexpr size_t TabStop = 8;

static size_t displayWidth(StringRef Text) {
  int Width = sys::unicode::columnWidthUTF8(Text);
  return Width < 0 ? Text.size() : Width;
}

static void appendExpanded(std::string &To, StringRef Text) {
  for (size_t Tab = Text.find('\t'); Tab != StringRef::npos;
       Tab = Text.find('\t')) {
    To += printable(Text.take_front(Tab));
    To.append(TabStop - (displayWidth(To) % TabStop), ' ');
    Text = Text.drop_front(Tab + 1);
  }
  To += printable(Text);
}

Excerpt makeExcerpt(StringRef Line, unsigned Column) {
  StringRef Before = Line.take_front(Column ? Column - 1 : 0);
  StringRef After = Line.drop_front(Before.size());
  Before.consume_front("\uFEFF");
  After.consume_front("\uFEFF");
  bool TooLong = Line.size() > 2 * MaxBytesEachSide;
  Excerpt Result;
  if (TooLong && Before.size() > MaxBytesEachSide) {
    Before = Before.take_back(MaxBytesEachSide);
    Result.Text = "...";
  }
  appendExpanded(Result.Text, Before);
  Result.CaretIndent = displayWidth(Result.Text);
  appendExpanded(Result.Text,
                 TooLong ? After.take_front(MaxBytesEachSide) : After);
  if (TooLong && After.size() > MaxBytesEachSide)
    Result.Text += "...";
  return Result;
}

} // namespace deadbyte
