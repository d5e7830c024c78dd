#include "tools/report/Writers.h"

#include "llvm/ADT/StringExtras.h"
#include "gtest/gtest.h"
#include <random>

using namespace llvm;
using namespace deadbyte;

namespace {

const std::string Sample =
    R"({"deadbyte":1,"type":"finding","kind":"overflow","pid":7,)"
    R"("headline":"write of 1 byte {\"","stack":[[0,16],[-1,32]],)"
    R"("block":{"address":18446744073709551000,"size":8,"serial":3,)"
    R"("allocated":{"thread":0,"stack":[[0,48]]}},)"
    R"("bytes":{"address":18446744073709551008,"hex":"00fd","expected":"fdfd"},)"
    R"("modules":[{"path":"/missing/app","build_id":"AB12"}]})";

/// The reports and errors that a log gives, one after another.
std::string render(StringRef Log) {
  std::string Text;
  raw_string_ostream OS(Text);
  Symbolizer Symbols;
  parseRecords(Log, "log", [&](Expected<Record> From) {
    Expected<Finding> Found = From ? readFinding(*From, Symbols)
                                   : Expected<Finding>(From.takeError());
    if (Found)
      writeText(OS, *Found, /*Color=*/false);
    else
      OS << toString(Found.takeError()) << '\n';
  });
  return Text;
}

std::string changed(StringRef From, StringRef To) {
  std::string Text = Sample;
  return Text.replace(Text.find(From), From.size(), To);
}

TEST(Record, ReadsTheSameHoweverItWasSaved) {
  std::string Clean = render(Sample + "\n");
  ASSERT_TRUE(StringRef(Clean).starts_with("deadbyte: overflow: write of 1"));
  std::string Wide = "\xFF\xFE";
  for (char Each : Sample + "\r\n")
    Wide += {Each, '\0'};
  for (const std::string &Log :
       {Sample, "\xEF\xBB\xBF" + Sample + "\r\n", "\n\n" + Sample + "\r\r",
        std::string("\0\xFF", 2) + "boot {\n[ 1.5] " + Sample + "\033[0m }\n",
        Sample.substr(0, 80) + "\r\n" + Sample.substr(80),
        changed("{", "{\n  "), Wide})
    EXPECT_EQ(render(Log), Clean) << Log;
}

TEST(Record, ATornRecordIsNamedAndCostsNoOther) {
  std::string Clean = render(Sample);
  for (size_t Kept = strlen(R"({"deadbyte":)"); Kept < Sample.size(); ++Kept)
    for (StringRef Between : {"", "\n", "\nrebooting\n"})
      EXPECT_EQ(render("\n" + Sample.substr(0, Kept) + Between.str() + Sample),
                "log:2: the record is cut short\n" + Clean);
}

TEST(Record, ErrorsNameTheCause) {
  const char *Cases[][3] = {
      {":1,", ":2,", "has version 2, and this deadbyte reads version 1"},
      {":8,", ":\"8\",", "\"block.size\" should be a whole number"},
      {":8,", ":-8,", "\"block.size\" should be a whole number"},
      {"overflow", "overflo", "\"kind\" is not a kind of finding: overflo"},
      {"headline", "title", "\"headline\" is missing"},
      {"[0,16]", "[1,16]", "names module 1, which the record does not list"},
      {"[0,16]", "[0]", "a list of [module index, offset] pairs"},
      {"00fd", "00", "\"bytes.expected\" should be as many hex digits"},
      {"AB12", "../x", "\"modules.build_id\" should be hex digits"},
      {":7,", ":7,,", "not valid JSON"}};
  for (auto [From, To, Cause] : Cases) {
    std::string Text = render(changed(From, To));
    EXPECT_TRUE(StringRef(Text).starts_with("log:1: ")) << Text;
    EXPECT_TRUE(StringRef(Text).contains(Cause)) << Text;
  }
}

TEST(Record, RefusesWhatIsPastTheLimits) {
  EXPECT_EQ(render(changed(":7", ":" + std::string(100000, '['))),
            "log:1: the record nests deeper than 64 levels\n");
  EXPECT_EQ(render(changed("write", std::string(MaxRecordBytes, 'x'))),
            "log:1: the record is longer than 16 MiB\n");
}

TEST(Record, DamageGivesAReportOrAnErrorInPrintableText) {
  std::mt19937 Random(1);
  for (int Round = 0; Round < 3000; ++Round) {
    std::string Log = Sample;
    constexpr size_t Opening = 12;
    Log[Opening + (Random() % (Log.size() - Opening))] =
        static_cast<char>(Random());
    std::string Text = render(Log);
    EXPECT_TRUE(StringRef(Text).starts_with("log:1: ") ||
                StringRef(Text).starts_with("deadbyte: overflow: "))
        << Log;
    EXPECT_TRUE(json::isUTF8(Text)) << Log;
  }
}

TEST(Record, RestoresTheBytesOfAPathThatIsNotUtf8) {
  std::string Path;
  parseRecords(changed("app", R"(caf\uf7e9\u00e9)"), "log",
               [&](Expected<Record> From) {
                 Path = cantFail(std::move(From)).Modules.front().Path;
               });
  EXPECT_EQ(Path, "/missing/caf\xE9\xC3\xA9");
}

} // namespace
