// The report that a person reads in a terminal or a log.
#include "tools/report/Excerpt.h"
#include "tools/report/Folding.h"
#include "tools/report/SourceFile.h"
#include "tools/report/Wording.h"
#include "tools/report/Writers.h"
#include "tools/support/ShellWords.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace deadbyte {

bool allowsColor() {
  return sys::Process::GetEnv("NO_COLOR").value_or("").empty() &&
         sys::Process::GetEnv("TERM") != "dumb";
}

bool wantsColor(int Descriptor) {
  return allowsColor() && sys::Process::FileDescriptorIsDisplayed(Descriptor);
}

namespace {

constexpr size_t LabelWidth = 14;
constexpr size_t WrapColumn = 120;
constexpr size_t BytesPerRow = 16;
constexpr size_t MaxListed = 8;

/// The values are the terminal's codes.
enum class Style : uint8_t {
  Plain = 0,
  Bold = 1,
  Dim = 2,
  Red = 31,
  Green = 32,
  Yellow = 33,
  Cyan = 36
};

struct Phrase {
  std::string Text;
  Style Look = Style::Plain;
};

class TextWriter {
public:
  TextWriter(raw_ostream &OS, const Finding &Found, bool Color, bool AllFrames)
      : OS(OS), Found(Found), Color(Color), AllFrames(AllFrames) {}
  void write();
  void writeOccurrences(const Run::Group &Group);

private:
  void put(const Twine &Text, Style Look = Style::Plain);
  void label(StringRef Name);
  void writeChain(StringRef Label, ArrayRef<Phrase> Links, StringRef Suffix);
  void writeStack(StringRef Label, const Stack &Frames, StringRef Suffix);
  void writeSource(const Frame &At);
  void writeStep(FoldedStack::Step Step, StringRef Suffix);
  void writeInside(const Stack &Inside);
  void writeFault();
  void writeBlock();
  void writeBytes(const SpoiledBytes &Bytes);
  void writeRefs(const RefStory &Story);
  void writeAdvice();
  bool involvesThreads() const;
  std::string threadSuffix(const Event &What) const;

  raw_ostream &OS;
  const Finding &Found;
  bool Color;
  bool AllFrames;
};

} // namespace

void TextWriter::put(const Twine &Text, Style Look) {
  bool Styled = Color && Look != Style::Plain;
  if (Styled)
    OS << "\033[" << static_cast<unsigned>(Look) << 'm';
  OS << printable(Text.str());
  if (Styled)
    OS << "\033[0m";
}

void TextWriter::label(StringRef Name) {
  OS << "  ";
  put(Name, Style::Cyan);
  OS.indent(Name.size() < LabelWidth ? LabelWidth - Name.size() : 1);
}

bool TextWriter::involvesThreads() const {
  return Found.At.Thread.value_or(0) != 0 ||
         any_of(blockRoles(Found), [](const StackRole &Each) {
           return Each.What->Thread.value_or(0) != 0;
         });
}

std::string TextWriter::threadSuffix(const Event &What) const {
  return What.Thread && involvesThreads() ? threadName(*What.Thread) : "";
}

static std::string repeats(size_t Count) {
  return Count > 1 ? " (" + utostr(Count) + " times)" : "";
}

static std::string libraryFrames(size_t Count) {
  return "(" + counted(Count, "library frame") + ")";
}

void TextWriter::writeChain(StringRef Label, ArrayRef<Phrase> Links,
                            StringRef Suffix) {
  constexpr size_t Margin = LabelWidth + 2;
  label(Label);
  size_t Column = Margin;
  for (auto [Index, Link] : enumerate(Links)) {
    if (Index > 1 && Column + Link.Text.size() > WrapColumn) {
      (OS << '\n').indent(Margin - 1);
      Column = Margin;
    }
    if (Index > 0)
      put(" < ", Style::Dim);
    put(Link.Text, Link.Look);
    Column += Link.Text.size() + 3;
  }
  if (!Suffix.empty())
    put("    " + Suffix, Style::Dim);
  OS << '\n';
}

void TextWriter::writeStack(StringRef Label, const Stack &Frames,
                            StringRef Suffix) {
  FoldedStack Folded = fold(Frames, AllFrames);
  std::vector<Phrase> Links;
  for (auto [Shown, Count] : Folded.Steps) {
    if (Shown)
      Links.push_back({Shown->str() + repeats(Count),
                       Shown->IsUser ? Style::Plain : Style::Dim});
    else
      Links.push_back({libraryFrames(Count), Style::Dim});
  }
  if (Links.empty())
    Links.push_back({"(no stack was kept)", Style::Dim});
  if (!Folded.Inside.empty()) {
    const Frame &Called = *Folded.Inside.back();
    Links.front().Text +=
        " (in " + (Called.Function.empty() ? Called.place() : Called.Function) +
        ")";
  }
  writeChain(Label, Links, Suffix);
}

void TextWriter::writeSource(const Frame &At) {
  std::optional<StringRef> Line =
      At.Source ? At.Source->line(At.Line) : std::nullopt;
  if (!Line)
    return;
  constexpr unsigned Gutter = 9;
  Excerpt Shown = makeExcerpt(*Line, At.Column);
  std::string Number = utostr(At.Line);
  OS.indent(Gutter - std::min<size_t>(Gutter, Number.size()));
  put(Number + " |", Style::Dim);
  OS << ' ' << Shown.Text << '\n';
  if (At.Column == 0)
    return;
  OS.indent(Gutter);
  put(" |", Style::Dim);
  OS.indent(Shown.CaretIndent + 1);
  put("^", Style::Green);
  OS << '\n';
}

void TextWriter::writeStep(FoldedStack::Step Step, StringRef Suffix) {
  OS << "    ";
  if (const Frame *At = Step.Shown) {
    if (!At->Function.empty()) {
      put(At->Function, At->IsUser ? Style::Bold : Style::Dim);
      OS << "  ";
    }
    // With its folder, an editor or a terminal can open the file.
    StringRef Folder =
        sys::path::parent_path(belowCurrentDirectory(At->File).value_or(""));
    put(Folder + (Folder.empty() ? "" : "/") + At->place() +
            repeats(Step.Count),
        At->IsUser ? Style::Plain : Style::Dim);
  } else {
    put(libraryFrames(Step.Count), Style::Dim);
  }
  if (!Suffix.empty())
    put("    " + Suffix, Style::Dim);
  OS << '\n';
}

void TextWriter::writeInside(const Stack &Inside) {
  constexpr size_t KeptAtEachEnd = 2;
  size_t Hidden = Inside.size() > (2 * KeptAtEachEnd) + 1
                      ? Inside.size() - (2 * KeptAtEachEnd)
                      : 0;
  std::vector<Phrase> Links;
  if (!Found.Function.empty() &&
      !(Inside.empty() && StringRef(Found.Headline).contains(Found.Function)))
    Links.push_back({Found.Function});
  for (size_t I = 0; I < Inside.size(); ++I) {
    if (I == KeptAtEachEnd && Hidden) {
      Links.push_back({libraryFrames(Hidden), Style::Dim});
      I += Hidden;
    }
    Links.push_back({Inside[I]->str(), Style::Dim});
  }
  if (!Links.empty())
    writeChain("inside", Links, "");
}

void TextWriter::writeFault() {
  const Stack &Primary = Found.primaryStack();
  const Frame *Blamed = blamedFrame(Primary);
  if (&Primary == &Found.At.Frames) {
    FoldedStack Folded = fold(Primary, AllFrames);
    std::string Suffix = threadSuffix(Found.At);
    for (FoldedStack::Step Step : Folded.Steps) {
      writeStep(Step, std::exchange(Suffix, ""));
      if (Step.Shown && Step.Shown == Blamed)
        writeSource(*std::exchange(Blamed, nullptr));
    }
    writeInside(Folded.Inside);
  } else if (Blamed && (!Found.isNote() || Found.Block->Live)) {
    // The whole of this stack follows, as the block's.
    writeStep({Blamed, 1}, &Primary == &Found.Block->Freed.Frames
                               ? "(where the block was freed)"
                               : "(where the block was allocated)");
    writeSource(*Blamed);
  }
  if (Found.Found.empty())
    return;
  if (&Primary == &Found.At.Frames || Found.At.Frames.empty())
    writeChain("found", {{Found.Found}}, "");
  else
    writeStack("found " + Found.Found, Found.At.Frames, threadSuffix(Found.At));
}

void TextWriter::writeBlock() {
  for (const StackRole &Each : blockRoles(Found)) {
    const BlockFacts &Block = *Found.Block;
    SmallVector<std::string> Facts;
    bool IsAllocation = Each.What == &Block.Allocated;
    if (IsAllocation && Block.Serial)
      Facts.push_back("block #" + utostr(Block.Serial));
    if (IsAllocation && !Block.Heap.empty() && Block.Heap != "malloc")
      Facts.push_back("heap " + Block.Heap);
    if (!IsAllocation && !Block.FreedBy.empty())
      Facts.push_back("by " + Block.FreedBy);
    if (Each.What->Thread && (IsAllocation || involvesThreads()))
      Facts.push_back(threadName(*Each.What->Thread));
    writeStack(Each.Name, Each.What->Frames, join(Facts, ", "));
  }
  if (!Found.Leak)
    return;
  for (const LeakFacts::Held &Held : Found.Leak->Holds) {
    const std::string Amount =
        counted(Held.Bytes, "byte") + " in " + counted(Held.Blocks, "block");
    if (Held.Frames.empty())
      writeChain("holds", {{"(from other stacks)", Style::Dim}}, Amount);
    else
      writeStack("holds", Held.Frames, Amount);
  }
}

void TextWriter::writeBytes(const SpoiledBytes &Bytes) {
  OS << "\n  spoiled bytes, with what belongs there beneath";
  // Offsets in the block say more than addresses, and stay the same next run.
  auto Where = [&](size_t Row) -> std::string {
    uint64_t Address = Bytes.Address + Row;
    if (!Found.Block)
      return "0x" + utohexstr(Address, /*LowerCase=*/true);
    uint64_t Start = Found.Block->Address;
    return Address < Start ? "block-" + utostr(Start - Address)
                           : "block+" + utostr(Address - Start);
  };
  for (size_t Row = 0; Row < Bytes.Actual.size(); Row += BytesPerRow) {
    StringRef Actual = StringRef(Bytes.Actual).substr(Row, BytesPerRow);
    StringRef Expected = StringRef(Bytes.Expected).substr(Row, BytesPerRow);
    std::string Place = Where(Row);
    size_t Width = std::max(Place.size(), LabelWidth - 3);
    OS << "\n    " << left_justify(Place, Width);
    std::string Beneath;
    std::string Characters;
    for (auto [Is, Belongs] : zip(Actual, Expected)) {
      OS << ' ';
      put(toHex({&Is, 1}, /*LowerCase=*/true),
          Is == Belongs ? Style::Dim : Style::Red);
      Beneath += Is == Belongs ? "   "
                               : " " + toHex({&Belongs, 1}, /*LowerCase=*/true);
      Characters += isPrint(Is) ? Is : '.';
    }
    OS.indent(3 * (BytesPerRow - Actual.size())) << "  |" << Characters << '|';
    if (Actual != Expected) {
      (OS << '\n').indent(4 + Width);
      put(StringRef(Beneath).rtrim(), Style::Green);
    }
  }
  OS << '\n';
}

void TextWriter::writeRefs(const RefStory &Story) {
  OS << '\n';
  for (const std::string &Line : Story.History) {
    if (!Line.empty())
      put("  " + Line);
    OS << '\n';
  }
  for (const RefStory::Suspect &Suspect : Story.Suspects) {
    OS << "  ";
    put("suspect: " + describe(Suspect), Style::Yellow);
    OS << '\n';
  }
  if (!Story.Caveat.empty()) {
    put("  " + Story.Caveat);
    OS << '\n';
  }
}

static std::string commandFor(StringRef Path) {
  std::optional<StringRef> Below = belowCurrentDirectory(Path);
  return shellQuoted(Below ? "./" + Below->str() : Path.str());
}

void TextWriter::writeAdvice() {
  std::vector<std::string> Lines;
  for (const std::string &Note : Found.Notes)
    for (StringRef Line : split(Note, '\n'))
      Lines.push_back(Line.str());
  for (const std::string &Missing : Found.MissingSymbols)
    Lines.push_back("No source lines for " + Missing + ".");
  if (!Found.isNote() && Found.Block && Found.Block->Serial) {
    std::string Option = "break_on_serial=" + utostr(Found.Block->Serial);
    Lines.push_back("To stop where this block is allocated: " +
                    (Found.Program.empty()
                         ? "set the option " + Option + " and use a debugger"
                         : "DEADBYTE_OPTIONS=" + Option + " gdb " +
                               commandFor(Found.Program)));
    if (involvesThreads())
      Lines.emplace_back(
          "(Threads that allocate at the same time can change that number.)");
  }
  if (!Lines.empty())
    OS << '\n';
  for (const std::string &Line : Lines)
    OS << "  " << printable(Line) << '\n';
}

void TextWriter::write() {
  // The escape codes leave "deadbyte: KIND" in one piece, for grep.
  put("deadbyte: " + kindName(Found) + ":",
      Found.isNote() ? Style::Cyan : Style::Red);
  put(" " + Found.Headline, Style::Bold);
  OS << '\n';
  if (Found.Block || !Found.At.Frames.empty())
    OS << '\n';
  writeFault();
  writeBlock();
  if (Found.Bytes && !Found.Bytes->Actual.empty())
    writeBytes(*Found.Bytes);
  if (Found.Refs)
    writeRefs(*Found.Refs);
  writeAdvice();
}

void TextWriter::writeOccurrences(const Run::Group &Group) {
  if (Group.Count > 1 || Found.Pid) {
    OS << "  Seen " << counted(Group.Count, "time");
    if (Found.Pid) {
      OS << " in " << counted(Group.Pids.size(), "process") << ": pid ";
      interleaveComma(ArrayRef(Group.Pids).take_front(MaxListed), OS);
      OS << (Group.Pids.size() > MaxListed ? ", ..." : "");
    }
    OS << '\n';
  }
  if (Group.Owner.empty())
    return;
  put("  Allowed by " + Group.Owner + (Group.OwnerReason.empty() ? "" : ": ") +
          Group.OwnerReason,
      Style::Green);
  OS << '\n';
}

void writeText(raw_ostream &OS, const Finding &Found, bool Color,
               bool AllFrames) {
  TextWriter(OS, Found, Color, AllFrames).write();
}

void writeText(raw_ostream &OS, const Run::Group &Group, bool Color,
               bool AllFrames) {
  TextWriter Writer(OS, Group.Example, Color, AllFrames);
  Writer.write();
  if (!Group.Example.isNote())
    Writer.writeOccurrences(Group);
}

} // namespace deadbyte
