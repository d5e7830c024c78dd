// A run as one page. Everything that comes from a record or a source file goes
// through escaped().
#include "tools/report/Diagrams.h"
#include "tools/report/Excerpt.h"
#include "tools/report/SourceFile.h"
#include "tools/report/Wording.h"
#include "tools/report/Writers.h"
#include "llvm/Support/Format.h"
#include <map>

using namespace llvm;

namespace deadbyte {

#include "tools/report/Page.inc"

static constexpr unsigned ContextLines = 2;
/// With more than this, findings and branches of trees start out closed.
static constexpr size_t MaxOpenFindings = 3;
static constexpr size_t MaxOpenChildren = 12;
/// Browsers stop nesting elements at a depth of a few hundred.
static constexpr unsigned MaxTreeDepth = 100;

/// Tint is the class that colours the line.
static void writeSource(raw_ostream &OS, const Twine &Role, StringRef Tint,
                        const Frame *At) {
  if (!At)
    return;
  OS << R"(<div class=")" << Tint << R"("><h3><b>)" << escaped(Role.str())
     << R"(</b> <code title=")" << escaped(At->File) << "\">"
     << escaped(At->str()) << "</code></h3>";
  if (At->Source && At->Source->line(At->Line)) {
    OS << "<pre>";
    for (unsigned Number = At->Line - std::min(At->Line - 1, ContextLines);
         Number <= At->Line + ContextLines; ++Number) {
      std::optional<StringRef> Line = At->Source->line(Number);
      if (!Line)
        break;
      bool Marked = Number == At->Line;
      OS << (Marked ? "<mark>" : "") << "<i>" << format_decimal(Number, 5)
         << "  </i>"
         << escaped(makeExcerpt(*Line, Marked ? At->Column : 0).Text)
         << (Marked ? "</mark>\n" : "\n");
    }
    OS << "</pre>";
  }
  OS << "</div>";
}

/// Writes a row of a tree. Returns whether its children are nested in it, in
/// which case "</details>" must follow them.
static bool writeRow(raw_ostream &OS, const Twine &Html, size_t Children,
                     bool Open, unsigned Depth) {
  bool Nests = Children > 0 && Depth < MaxTreeDepth;
  if (Nests)
    OS << (Open ? "<details open>" : "<details>") << "<summary>" << Html
       << "</summary>";
  else
    OS << "<div>" << Html << "</div>";
  return Nests;
}

static std::string netChange(const RefStory::Call &Made) {
  if (Made.Taken < Made.Dropped)
    return "-" + std::to_string(Made.Dropped - Made.Taken);
  return (Made.Taken > Made.Dropped ? "+" : "") +
         std::to_string(Made.Taken - Made.Dropped);
}

static void writeCalls(raw_ostream &OS, ArrayRef<RefStory::Call> Calls,
                       unsigned Depth) {
  for (const RefStory::Call &Each : Calls) {
    bool Balanced = Each.Taken == Each.Dropped;
    StringRef Class = Balanced ? "dim" : "";
    bool Nests = writeRow(
        OS,
        R"(<span class="sums"><span>)" + Twine(Each.Taken) + "</span><span>" +
            Twine(Each.Dropped) + "</span><b>" + netChange(Each) +
            R"(</b></span><span class=")" +
            (Each.IsSuspect ? "suspect" : Class) + "\">" + escaped(Each.Label) +
            "</span>",
        Each.Callees.size(), !Balanced || Each.IsSuspect || Depth == 0, Depth);
    writeCalls(OS, Each.Callees, Depth + 1);
    OS << (Nests ? "</details>" : "");
  }
}

static void writePictures(raw_ostream &OS, const RefStory &Story) {
  if (!Story.Cycle.empty()) {
    OS << "<div><h3><b>the cycle</b></h3>";
    drawCycle(OS, Story.Cycle);
    OS << "</div>";
  }
  if (!Story.Plot.empty()) {
    OS << "<div><h3><b>count over time</b></h3>";
    drawPlot(OS, Story.Plot);
    OS << "</div>";
  }
  if (!Story.Tree.empty()) {
    OS << R"(<div class="tree"><h3><span class="sums"><span>taken</span>)"
          "<span>dropped</span><span>net</span></span>"
          "<b>balance by caller</b></h3>";
    writeCalls(OS, Story.Tree, 0);
    OS << "</div>";
  }
}

static void writeSummary(raw_ostream &OS, const Run::Group &Group, bool Fails) {
  const Finding &Found = Group.Example;
  OS << R"(<summary><span class="where dim">)";
  if (!Group.Owner.empty())
    OS << R"(<span class="good">allowed by )" << escaped(Group.Owner)
       << "</span> ";
  if (Group.Count > 1)
    OS << counted(Group.Count, "time") << ' ';
  if (const Frame *Blamed = blamedFrame(Found.primaryStack()))
    OS << "<code>" << escaped(Blamed->place()) << "</code>";
  OS << R"(</span> <b class=")" << (Fails ? "bad" : "dim") << "\">"
     << kindName(Found) << "</b> " << escaped(Found.Headline) << "</summary>";
}

static void writeSuspects(raw_ostream &OS, const RefStory &Story) {
  for (const RefStory::Suspect &Suspect : Story.Suspects)
    OS << R"(<p><b class="suspect">suspect</b> )" << escaped(describe(Suspect))
       << "</p>";
  if (!Story.Caveat.empty())
    OS << R"(<p class="dim">)" << escaped(Story.Caveat) << "</p>";
}

static void writeFinding(raw_ostream &OS, const Run::Group &Group, bool Fails,
                         bool Open) {
  const Finding &Found = Group.Example;
  OS << R"(<details class="finding" data-kind=")" << kindName(Found)
     << (Open ? "\" open>" : "\">");
  writeSummary(OS, Group, Fails);
  if (Found.Refs)
    writeSuspects(OS, *Found.Refs);
  OS << R"(<div class="columns">)";
  writeSource(OS, Found.Found.empty() ? "in" : "found " + Found.Found + " by",
              Found.Found.empty() && !Found.isNote() ? "faulty" : "plain",
              blamedFrame(Found.At.Frames));
  if (Found.Refs && !Found.Refs->Suspects.empty())
    writeSource(OS, "first suspect", "suspected",
                Found.Refs->Suspects.front().At);
  for (const StackRole &Each : blockRoles(Found))
    writeSource(OS, Each.Name, "plain", blamedFrame(Each.What->Frames));
  OS << R"(</div><div class="columns">)";
  if (Found.Refs)
    writePictures(OS, *Found.Refs);
  OS << R"(</div><details class="more")" << (Found.Refs ? ">" : " open>")
     << R"(<summary class="dim">The whole report</summary><pre>)"
     << escaped(plainText(Group)) << "</pre></details></details>\n";
}

/// Hidden until the page's script, which makes them work, has run.
static void writeFilters(raw_ostream &OS, ArrayRef<Run::Group> Groups) {
  std::map<StringRef, size_t> Kinds;
  for (const Run::Group &Each : Groups)
    ++Kinds[kindName(Each.Example)];
  OS << R"(<div id="filters" hidden><input type="search" aria-label="Filter" )"
        R"(placeholder="Filter by function, file or any text">)";
  for (auto [Kind, Count] : Kinds)
    OS << R"(<button aria-pressed="false" value=")" << Kind << "\">" << Kind
       << R"( <span class="dim">)" << Count << "</span></button>";
  OS << R"(<output class="dim"></output></div>)";
}

static void writeFindings(raw_ostream &OS, const Run &Whole) {
  OS << "<h2>Findings";
  if (Whole.Groups.size() > MaxOpenFindings && !Whole.Processes.empty())
    OS << R"( <a href="#processes">Skip to the processes</a>)";
  OS << "</h2>";
  if (Whole.Groups.size() > MaxOpenFindings)
    writeFilters(OS, Whole.Groups);
  for (bool Fails : {true, false})
    for (const Run::Group &Each : Whole.Groups)
      if (Whole.fails(Each) == Fails)
        writeFinding(OS, Each, Fails, Whole.Groups.size() <= MaxOpenFindings);
}

static StringRef standing(const Run::Process &Process) {
  if (Process.Failed)
    return R"(<b class="bad">failed</b>)";
  return Process.Checked ? R"(<b class="good">checked</b>)"
                         : R"(<b class="dim">not checked</b>)";
}

static void writeProcesses(raw_ostream &OS, ArrayRef<Run::Process> Processes) {
  std::vector<size_t> Roots;
  std::vector<std::vector<size_t>> Children(Processes.size());
  std::vector<bool> HoldsFailure(Processes.size());
  for (size_t I = Processes.size(); I-- > 0;) {
    const Run::Process &Each = Processes[I];
    (Each.Parent ? Children[*Each.Parent] : Roots).push_back(I);
    if (Each.Parent && (Each.Failed || HoldsFailure[I]))
      HoldsFailure[*Each.Parent] = true;
  }
  OS << R"(<h2 id="processes">Processes</h2><div class="tree">)";
  // A work list, as a chain of forks can be as deep as it likes.
  constexpr size_t Close = ~size_t{0};
  std::vector<size_t> Pending = std::move(Roots);
  unsigned Depth = 0;
  while (!Pending.empty()) {
    size_t I = Pending.back();
    Pending.pop_back();
    if (I == Close) {
      OS << "</details>";
      --Depth;
      continue;
    }
    const Run::Process &Each = Processes[I];
    std::string Row = R"(<span class="dim">)" + std::to_string(Each.Pid) +
                      "</span> " + escaped(Each.Command) + " " +
                      standing(Each).str() + R"( <span class="dim">()" +
                      escaped(Each.Outcome) + ")</span>";
    if (writeRow(OS, Row, Children[I].size(),
                 HoldsFailure[I] || Children[I].size() <= MaxOpenChildren,
                 Depth)) {
      Pending.push_back(Close);
      ++Depth;
    }
    append_range(Pending, Children[I]);
  }
  OS << "</div>\n";
}

static void writeVerdict(raw_ostream &OS, const Run &Whole) {
  StringRef Verdict = Whole.Passed ? "passed" : "failed";
  OS << "<title>deadbyte: " << Verdict << "</title></head><body>\n"
     << R"(<header class=")" << Verdict << R"("><h1>deadbyte: <span>)"
     << Verdict << "</span></h1><p>" << escaped(Whole.Cause) << "</p><p><code>"
     << escaped(Whole.Command) << R"(</code></p><p class="counters dim">)";
  for (const auto &[Name, Count] : Whole.Counters)
    OS << "<code>" << escaped(Name) << '=' << Count << "</code> ";
  OS << "</p></header>\n";
  if (!Whole.Problems.empty())
    OS << "<h2>Problems with the run</h2>";
  for (const Run::Problem &Each : Whole.Problems)
    OS << R"(<p class="problem"><b class="bad">)" << escaped(Each.Rule)
       << "</b> " << escaped(Each.Message) << "</p>\n";
}

void writeHtml(raw_ostream &OS, const Run &Whole) {
  OS << PageHead;
  writeVerdict(OS, Whole);
  if (!Whole.Groups.empty())
    writeFindings(OS, Whole);
  if (!Whole.Processes.empty())
    writeProcesses(OS, Whole.Processes);
  OS << PageFoot;
}

} // namespace deadbyte
