#include "tools/census/Tree.h"
#include "tools/report/Wording.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace deadbyte {

constexpr size_t MaxUnfolded = 40;
/// Past this many lines, only those that lead to a failure are drawn.
constexpr size_t MaxLines = 80;
constexpr unsigned MaxDepth = 16;
constexpr size_t MaxCommandWidth = 100;

namespace {
struct Line {
  const Run::Process *Example = nullptr;
  size_t Parent = 0;
  unsigned Depth = 0;
  uint64_t Count = 0;
  bool LeadsToFailure = false;
  std::vector<size_t> Children;
};
} // namespace

static StringRef programOf(const Run::Process &Each) {
  const StringRef Command = Each.Command;
  return Command.starts_with("'")
             ? Command.take_front(Command.find('\'', 1) + 1)
             : Command.split(' ').first;
}

/// Line 0 stands for the census itself.
static std::vector<Line> arrange(ArrayRef<Run::Process> Processes) {
  std::vector<Line> Lines(1);
  std::vector<size_t> LineOf;
  StringMap<size_t> Alike;
  for (const Run::Process &Each : Processes) {
    size_t Parent = Each.Parent ? LineOf[*Each.Parent] : 0;
    if (Lines[Parent].Depth == MaxDepth)
      Parent = Lines[Parent].Parent;
    size_t Index = Lines.size();
    if (Processes.size() > MaxUnfolded)
      Index = Alike
                  .try_emplace((Twine(Parent) + " " + Twine(Each.Checked) +
                                Twine(Each.Failed) + Each.Outcome + " " +
                                programOf(Each))
                                   .str(),
                               Index)
                  .first->second;
    if (Index == Lines.size()) {
      Lines.push_back({&Each, Parent, Lines[Parent].Depth + 1, 0, false, {}});
      Lines[Parent].Children.push_back(Index);
    }
    ++Lines[Index].Count;
    LineOf.push_back(Index);
    for (size_t Up = Index; Each.Failed && Up != 0; Up = Lines[Up].Parent)
      Lines[Up].LeadsToFailure = true;
  }
  return Lines;
}

static void printLine(raw_ostream &OS, const Line &Shown) {
  const Run::Process &Each = *Shown.Example;
  const StringRef Mark = Each.Checked ? "checked" : "-";
  OS << "  " << left_justify(Each.Failed ? "FAILED" : Mark, 8);
  OS.indent(2 * (Shown.Depth - 1));
  if (Shown.Count > 1)
    OS << Shown.Count << " x " << programOf(Each);
  else
    OS << Each.Pid << ' ' << abridged(Each.Command, MaxCommandWidth);
  if (!Each.Outcome.empty())
    OS << "  (" << Each.Outcome << ')';
  OS << '\n';
}

void printTree(raw_ostream &OS, ArrayRef<Run::Process> Processes) {
  if (Processes.empty())
    return;
  OS << "processes (- was not checked):\n";
  const std::vector<Line> Lines = arrange(Processes);
  std::vector<size_t> Pending(Lines[0].Children.rbegin(),
                              Lines[0].Children.rend());
  size_t Drawn = 0;
  uint64_t Hidden = 0;
  while (!Pending.empty()) {
    const Line &Next = Lines[Pending.back()];
    Pending.pop_back();
    append_range(Pending, reverse(Next.Children));
    if (Drawn++ < MaxLines || Next.LeadsToFailure)
      printLine(OS, Next);
    else
      Hidden += Next.Count;
  }
  if (Hidden != 0)
    OS << "  and " << Hidden << " more, which --out keeps\n";
}

} // namespace deadbyte
