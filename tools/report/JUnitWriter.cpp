// A run as JUnit XML: a test case for the verdict, and one for each distinct
// finding and each other cause of failure.
#include "tools/report/Wording.h"
#include "tools/report/Writers.h"

using namespace llvm;

namespace deadbyte {
namespace {

struct TestCase {
  enum Outcome : uint8_t { Passed, Skipped, Failed };
  std::string Type;
  std::string Name;
  Outcome Result;
  std::string Message;
  std::string Details;
  const Frame *At = nullptr;
};

} // namespace

static std::vector<TestCase> listCases(const Run &Whole) {
  std::vector<TestCase> Cases;
  Cases.push_back({"verdict", "verdict",
                   Whole.Passed ? TestCase::Passed : TestCase::Failed,
                   Whole.Cause, Whole.Command});
  for (const Run::Problem &Each : Whole.Problems)
    Cases.push_back(
        {Each.Rule, Each.Rule, TestCase::Failed, Each.Message, Each.Message});
  for (const Run::Group &Each : Whole.Groups) {
    const Finding &Found = Each.Example;
    if (Found.isNote())
      continue;
    Cases.push_back(
        {Found.Kind, title(Found),
         Whole.fails(Each) ? TestCase::Failed : TestCase::Skipped,
         Each.Owner.empty() ? Found.Headline : "allowed by " + Each.Owner,
         plainText(Each), blamedFrame(Found.primaryStack())});
  }
  // CI systems keep only one of the cases that share a name.
  StringMap<unsigned> Uses;
  for (TestCase &Each : Cases)
    if (unsigned Use = ++Uses[Each.Name]; Use > 1)
      Each.Name += " (" + std::to_string(Use) + ")";
  return Cases;
}

static void writeCase(raw_ostream &OS, const TestCase &Case) {
  OS << "    <testcase classname=\"deadbyte." << escaped(Case.Type)
     << "\" name=\"" << escaped(Case.Name) << '"';
  if (Case.At && Case.At->Line)
    OS << " file=\""
       << escaped(belowCurrentDirectory(Case.At->File).value_or(Case.At->File))
       << "\" line=\"" << Case.At->Line << '"';
  OS << " time=\"0\">\n";
  if (Case.Result == TestCase::Failed) {
    OS << "      <failure type=\"" << escaped(Case.Type) << "\" message=\""
       << escaped(Case.Message) << "\">" << escaped(Case.Details)
       << "</failure>\n";
  } else {
    if (Case.Result == TestCase::Skipped)
      OS << "      <skipped message=\"" << escaped(Case.Message) << "\"/>\n";
    OS << "      <system-out>" << escaped(Case.Details) << "</system-out>\n";
  }
  OS << "    </testcase>\n";
}

void writeJUnit(raw_ostream &OS, const Run &Whole) {
  std::vector<TestCase> Cases = listCases(Whole);
  auto Count = [&](TestCase::Outcome Result) {
    return count_if(
        Cases, [&](const TestCase &Each) { return Each.Result == Result; });
  };
  std::string Totals =
      ("name=\"deadbyte\" tests=\"" + Twine(Cases.size()) + "\" failures=\"" +
       Twine(Count(TestCase::Failed)) + "\" errors=\"0\"")
          .str();
  OS << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites " << Totals
     << ">\n  <testsuite " << Totals << " skipped=\""
     << Count(TestCase::Skipped) << "\" time=\"0\">\n    <properties>\n";
  for (const auto &[Name, Value] : Whole.Counters)
    OS << "      <property name=\"" << escaped(Name) << "\" value=\"" << Value
       << "\"/>\n";
  OS << "    </properties>\n";
  for (const TestCase &Each : Cases)
    writeCase(OS, Each);
  OS << "  </testsuite>\n</testsuites>\n";
}

} // namespace deadbyte
