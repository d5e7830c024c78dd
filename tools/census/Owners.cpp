#include "tools/census/Owners.h"
#include "abi/Abi.h"
#include "tools/report/Wording.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/YAMLParser.h"

using namespace llvm;

namespace deadbyte {

/// Of the lost blocks and all that they hold.
static uint64_t total(const LeakFacts &Leak, uint64_t Own,
                      uint64_t LeakFacts::Held::*Measure) {
  for (const LeakFacts::Held &Each : Leak.Holds)
    Own = SaturatingAdd(Own, Each.*Measure);
  return Own;
}

uint64_t Charge::count() const {
  return Found && Found->Leak ? total(*Found->Leak, Found->Leak->Blocks,
                                      &LeakFacts::Held::Blocks)
                              : 1;
}

uint64_t Charge::bytes() const {
  return Found && Found->Leak
             ? total(*Found->Leak, Found->Leak->Bytes, &LeakFacts::Held::Bytes)
             : 0;
}

bool Charge::isPossibleLeak() const {
  return Found && Found->Leak && !Found->Leak->Definite;
}

bool Charge::isDefiniteLeak() const {
  return Found && !isPossibleLeak() &&
         (Found->Kind == nameOf(Kind::Leak) ||
          Found->Kind == nameOf(Kind::RefCycle));
}

static bool covers(const Allowance &Terms, const Charge &Next) {
  return (Next.Found && is_contained(Terms.Kinds, Next.Found->Kind)) ||
         is_contained(Terms.Off, Next.Off) ||
         (Next.IsCrash && (is_contained(Terms.Expect, "crash") ||
                           is_contained(Terms.Kinds, "crash"))) ||
         (Next.IsKill && is_contained(Terms.Expect, "kill"));
}

static bool matches(const Allowance &Terms, const Charge &Next) {
  if (!covers(Terms, Next))
    return false;
  if (Terms.Tool)
    return Terms.Tool->matches(Next.Against.Program);
  return Next.Found && all_of(Terms.Frames, [&](const FramePattern &Wanted) {
           return any_of(Next.Found->primaryStack(), [&](const Frame *Each) {
             return Wanted.matches(*Each);
           });
         });
}

Owners::Account Owners::Account::charged(const Charge &Next) const {
  return {Terms, Matched, SaturatingAdd(Count, Next.count()),
          SaturatingAdd(Bytes, Next.bytes())};
}

Owners::Owners(const Policy &Rules) : Rules(Rules) {
  for (const Allowance &Each : Rules.Allowances)
    Accounts.push_back({&Each});
}

Owners::Decision Owners::assign(const Charge &Next) {
  SmallVector<Account *> Matching;
  for (Account &Each : Accounts)
    if (matches(*Each.Terms, Next)) {
      Each.Matched = true;
      Matching.push_back(&Each);
    }
  if (Matching.empty())
    return {};
  Account &First = *Matching.front();
  if (Rules.HardZero && Next.isDefiniteLeak())
    return {nullptr, "allowance '" + First.Terms->Name +
                         "' matches, but covers a definite leak only when "
                         "the policy says hard_zero: false"};
  for (Account *Each : Matching)
    if (const Account After = Each->charged(Next); !After.isOverCap()) {
      *Each = After;
      return {Each->Terms, ""};
    }
  First = First.charged(Next);
  return {nullptr,
          "allowance '" + First.Terms->Name + "' matches, but is over its cap"};
}

static std::string quoted(StringRef Literal) {
  return '"' + yaml::escape(escapeGlob(Literal), /*EscapePrintable=*/false) +
         '"';
}

/// The user's innermost functions. They outlast edits, as line numbers do not,
/// so a line is given only for code that is in main itself.
static SmallVector<std::string> tellingFrames(const Stack &Frames) {
  constexpr size_t Wanted = 3;
  SmallVector<std::string> Names;
  for (const Frame *Each : Frames) {
    if (!Each->IsUser || Each->Function.empty() || Names.size() == Wanted)
      continue;
    Expected<FramePattern> Pattern =
        FramePattern::create(escapeGlob(Each->Function));
    if (!Pattern)
      consumeError(Pattern.takeError());
    else if (Pattern->matches(*Each) && !Pattern->matchesEverything())
      Names.push_back(Each->Function);
    else if (Names.empty() && Each->Line)
      Names.push_back(Each->place());
  }
  return Names;
}

void Owners::suggestFor(const Charge &Unowned) {
  const std::string &Program = Unowned.Against.Program;
  SmallVector<std::string> Frames;
  if (Unowned.Found)
    Frames = tellingFrames(Unowned.Found->primaryStack());
  std::string Terms =
      Frames.empty()
          ? "tool: " + quoted(belowCurrentDirectory(Program).value_or(Program))
          : "stack: [" + join(map_range(Frames, quoted), ", ") + "]";
  std::string What = Unowned.Off.str();
  if (!What.empty()) {
    Terms += "\n    off: [" + What + "]";
  } else if (Unowned.Found && !Unowned.IsCrash) {
    What = Unowned.Found->Kind;
    Terms += "\n    kinds: [" + What + "]";
  } else {
    What = Unowned.IsKill ? "kill" : "crash";
    Terms += "\n    expect: " + What;
  }
  SuggestsLeaks |= Unowned.isDefiniteLeak();
  if (!SuggestedTerms.insert(Terms).second)
    return;
  std::string Name =
      What + "-in-" +
      (Frames.empty() ? sys::path::filename(Program).str() : Frames.front());
  std::ranges::replace_if(
      Name, [](char C) { return !isAlnum(C) && C != '_'; }, '-');
  if (const unsigned Uses = ++SuggestedNames[Name]; Uses > 1)
    Name += "-" + std::to_string(Uses);
  Suggested += "  - name: " + Name + "\n    " + Terms +
               "\n    reason: \"\"    # why this is acceptable"
               "\n    evidence: \"\"  # a link, a ticket or a test\n";
}

std::string Owners::suggestions() const {
  if (Suggested.empty())
    return "";
  return std::string(SuggestsLeaks ? "hard_zero: false\n" : "") +
         (Rules.OwnPossibleLeaks ? "own_possible_leaks: true\n" : "") +
         "allowances:\n" + Suggested;
}

} // namespace deadbyte
