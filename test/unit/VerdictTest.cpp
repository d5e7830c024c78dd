// The verdict on records that a live run gives only by rare chance.
#include "tools/census/Journal.h"
#include "tools/census/Judge.h"

#include "llvm/ADT/StringExtras.h"
#include "gtest/gtest.h"
#include <random>

using namespace llvm;
using namespace deadbyte;

namespace {

using Lines = std::vector<std::string>;
using json::Object;

Lines started(int Number, int Pid, int Birth = 1, int Namespace = 1) {
  return {makeRecord("start", Object{{"process", Number},
                                     {"pid", Pid},
                                     {"birth", Birth},
                                     {"namespace", Namespace},
                                     {"program", "/bin/app"}}),
          makeRecord("module", Object{{"process", Number}, {"checks", 7}})};
}

Lines ended(int Number) {
  return {makeRecord("end", Object{{"process", Number},
                                   {"findings", 0},
                                   {"allocations", 1},
                                   {"status", 0}})};
}

Lines rules(int Number, StringRef Text) {
  return {makeRecord(
      "module", Object{{"process", Number}, {"checks", 7}, {"rules", Text}})};
}

Lines runOf(std::initializer_list<Lines> Parts) {
  Lines All = {makeRecord("run", Object{{"arguments", json::Array{"test"}}})};
  for (const Lines &Each : Parts)
    append_range(All, Each);
  All.push_back(
      makeRecord("done", Object{{"records", All.size() + 1}, {"status", 0}}));
  return All;
}

Verdict verdictOn(const Lines &Records, StringRef PolicyText = "") {
  Symbolizer Symbols;
  return judge(parseLedger(join(Records, "\n"), "out", Symbols),
               cantFail(parsePolicy(PolicyText, "policy")), Extent::Whole);
}

TEST(Verdict, AReusedPidHidesNoDeath) {
  EXPECT_EQ(verdictOn(runOf({started(1, 9, 100), started(2, 9, 200), ended(2)}))
                .Whole.Cause,
            "vanished");
  EXPECT_EQ(
      verdictOn(runOf({started(1, 9, 100, 1), started(2, 9, 100, 2), ended(2)}))
          .Whole.Cause,
      "vanished");
  EXPECT_TRUE(
      verdictOn(runOf({started(1, 9, 100), started(2, 9, 100), ended(2)}))
          .Whole.Passed);
}

TEST(Verdict, ATornRecordCanBeOwnedByItsSender) {
  const Lines Records =
      runOf({started(1, 9),
             ended(1),
             {makeRecord("torn", Object{{"process", 1}, {"why", "halfway"}})}});
  EXPECT_FALSE(verdictOn(Records).Whole.Passed);
  EXPECT_TRUE(verdictOn(Records, "allowances: [{name: n, tool: app, off: "
                                 "torn_record, reason: r, evidence: e}]")
                  .Whole.Passed);
}

TEST(Verdict, ARuleMustMatchInSomeProcess) {
  const Lines Unmatched =
      rules(1, "rule\tr.yaml:3\tgrab\nmacro\tr.yaml:3\tgrab\n");
  const Verdict Alone = verdictOn(runOf({started(1, 9), Unmatched, ended(1)}));
  ASSERT_EQ(Alone.Whole.Cause, "unmatched-rule");
  EXPECT_TRUE(
      StringRef(Alone.Whole.Problems[0].Message).contains("is a macro"));
  EXPECT_TRUE(
      verdictOn(runOf({started(1, 9), Unmatched, ended(1), started(2, 10),
                       rules(2, "matched\tr.yaml:3\tgrab\n"), ended(2)}))
          .Whole.Passed);
}

TEST(Verdict, NoRecordCanBeLostOrCutUnnoticed) {
  const Lines Whole =
      runOf({started(1, 9), started(2, 10), ended(2), ended(1)});
  ASSERT_TRUE(verdictOn(Whole).Whole.Passed);
  std::mt19937 Random(5);
  for (int Round = 0; Round < 300; ++Round) {
    Lines Damaged = Whole;
    std::string &Victim = Damaged[Random() % Damaged.size()];
    Victim.resize(Round % 4 == 0 ? 0 : Random() % Victim.size());
    EXPECT_FALSE(verdictOn(Damaged).Whole.Passed) << join(Damaged, "\n");
  }
}

} // namespace
