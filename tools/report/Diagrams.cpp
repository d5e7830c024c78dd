#include "tools/report/Diagrams.h"

#include "tools/report/Wording.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

using namespace llvm;

namespace deadbyte {

/// A little over the advance of the page's 12-pixel monospaced font.
static constexpr int CharacterWidth = 8;

static void openPicture(raw_ostream &OS, StringRef Name, int Width,
                        int Height) {
  OS << formatv(R"(<svg role="img" aria-label="{0}" width="{1}" )"
                R"(viewBox="0 0 {1} {2}">)",
                Name, Width, Height);
}

static void drawText(raw_ostream &OS, int X, int Y, StringRef Class,
                     StringRef Text) {
  OS << formatv(R"(<text x="{0}" y="{1}" class="{2}">{3}</text>)", X, Y, Class,
                escaped(Text));
}

void drawPlot(raw_ostream &OS, ArrayRef<RefStory::Point> Points) {
  constexpr int Width = 560, Height = 190;
  constexpr int Left = 56, Right = Width - 16, Top = 28, Bottom = Height - 30;
  int64_t Low = 0;
  int64_t High = 1;
  for (const RefStory::Point &Each : Points) {
    Low = std::min(Low, Each.Count);
    High = std::max(High, Each.Count);
  }
  auto XOf = [&](size_t Step) {
    return Left + 12 +
           static_cast<int>((Right - Left - 12) * Step / Points.size());
  };
  auto YOf = [&](int64_t Count) {
    double Span = static_cast<double>(High) - static_cast<double>(Low);
    double Above = static_cast<double>(Count) - static_cast<double>(Low);
    return Bottom - static_cast<int>((Bottom - Top) * Above / Span);
  };

  openPicture(OS, "The count over time", Width, Height);
  for (int64_t Level : std::set<int64_t>{Low, 0, High}) {
    OS << formatv(R"(<path class="axis" d="M{0} {1}H{2}"/>)", Left, YOf(Level),
                  Right);
    drawText(OS, Left - 6, YOf(Level) + 4, "dim end", std::to_string(Level));
  }
  OS << R"(<path class="line" d=")";
  for (auto [Step, Each] : enumerate(Points)) {
    if (Step == 0)
      OS << 'M' << XOf(0) << ' ' << YOf(Each.Count);
    OS << 'V' << YOf(Each.Count) << 'H' << XOf(Step + 1);
  }
  OS << "\"/>";

  // Centred on its place where there is room, and never cut off by an edge.
  auto DrawLabel = [&](int X, int Y, StringRef Class, std::string Text) {
    constexpr size_t Fits = Width / CharacterWidth;
    if (Text.size() > Fits)
      Text.replace(0, Text.size() - Fits + 3, "...");
    int Half = static_cast<int>(Text.size()) * CharacterWidth / 2;
    drawText(OS, std::clamp(X, Half, Width - Half), Y,
             (Class + " middle").str(), Text);
  };
  // Only the first label of each sort is printed, so that none overlap.
  bool NamedGap = false;
  bool NamedSuspect = false;
  for (auto [Step, Each] : enumerate(Points)) {
    int X = XOf(Step);
    if (Each.HiddenBefore) {
      OS << formatv(R"(<path class="gap" d="M{0} {1}V{2}"/>)", X - 5, Top,
                    Bottom + 8);
      if (!std::exchange(NamedGap, true))
        DrawLabel(X - 5, Bottom + 22, "dim",
                  counted(Each.HiddenBefore, "step") + " not shown");
    }
    if (Each.IsSuspect && !std::exchange(NamedSuspect, true)) {
      OS << formatv(R"(<path class="gap suspect" d="M{0} {1}V{2}"/>)", X,
                    Top - 10, YOf(Each.Count));
      DrawLabel(X, Top - 14, "suspect", Each.Label);
    }
    OS << formatv(R"(<circle cx="{0}" cy="{1}" {2}><title>{3}: {4}</title>)"
                  "</circle>",
                  X, YOf(Each.Count),
                  Each.IsSuspect ? R"(r="5" class="suspect")" : R"(r="3")",
                  Each.Count, escaped(Each.Label));
  }
  OS << "</svg>";
}

void drawCycle(raw_ostream &OS, ArrayRef<RefStory::Link> Ring) {
  constexpr int Left = 36, BoxHeight = 28, Pitch = 66, Stem = Left + 24;
  size_t Longest = 0;
  for (const RefStory::Link &Each : Ring)
    Longest = std::max({Longest, Each.Object.size(), Each.Edge.size()});
  int Height = static_cast<int>(Ring.size()) * Pitch;
  openPicture(OS, "The cycle",
              Stem + 24 + (static_cast<int>(Longest) * CharacterWidth),
              Height + 4);
  int Y = 1;
  for (const RefStory::Link &Each : Ring) {
    OS << formatv(R"(<rect x="{0}" y="{1}" width="{2}" height="{3}" rx="6"/>)",
                  Left, Y, (Each.Object.size() * CharacterWidth) + 40,
                  BoxHeight);
    drawText(OS, Left + 12, Y + 18, "", Each.Object);
    drawText(OS, Stem + 10, Y + BoxHeight + 22, "dim", Each.Edge);
    OS << formatv(R"(<path class="line" d="M{0} {1}V{2})", Stem, Y + BoxHeight,
                  Y + Pitch - 1);
    if (&Each == &Ring.back())
      OS << formatv("H12V{0}H{1}m-7-5l7 5l-7 5", 1 + (BoxHeight / 2), Left - 1);
    else
      OS << "m-5-7l5 7l5-7";
    OS << "\"/>";
    Y += Pitch;
  }
  OS << "</svg>";
}

} // namespace deadbyte
