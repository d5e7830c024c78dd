#include "tools/report/Excerpt.h"
#include "tools/report/Folding.h"
#include "tools/report/Names.h"
#include "tools/report/Wording.h"

#include "gtest/gtest.h"
#include <random>

using namespace deadbyte;

namespace {

TEST(Names, ShortensFunctions) {
  const char *Cases[][2] = {
      {"main", "main"},
      {"parse.llvm.123", "parse"},
      {"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector::push_back"},
      {"_ZN12_GLOBAL__N_14nameB5cxx11Ev.cold", "name"},
      {"_ZlsIiEvR3BoxIT_Ei", "operator<<"},
      {"_ZNK3PtrIiEptEv", "Ptr::operator->"},
      {"make<std::pair<int, int> >", "make"},
      {"operator<<int>", "operator<"},
      {"operator>=", "operator>="}};
  for (auto [Symbol, Short] : Cases)
    EXPECT_EQ(shortFunctionName(Symbol), Short);
}

TEST(Names, TellsTheSystemsFilesFromTheUsers) {
  EXPECT_TRUE(isSystemSource("/usr/include/boost/intrusive_ptr.hpp"));
  EXPECT_TRUE(isSystemSource("/opt/gcc/include/c++/14/vector"));
  EXPECT_FALSE(isSystemSource("/usr/src/app/main.c"));
  EXPECT_FALSE(isSystemSource("/home/me/lib/include/list.h"));
  EXPECT_TRUE(isSystemModule("/usr/aarch64-linux-gnu/lib/libm.so.6"));
  EXPECT_FALSE(isSystemModule("/usr/src/app/libapp.so"));
}

TEST(Excerpt, TheCaretStaysUnderItsCharacter) {
  Excerpt Tabs = makeExcerpt("\tx =\t*p;", 6);
  EXPECT_EQ(Tabs.Text.substr(Tabs.CaretIndent), "*p;");
  EXPECT_EQ(Tabs.CaretIndent, 16U);
  EXPECT_EQ(makeExcerpt("f(\"\u00e9\u4e16\", *p);", 12).CaretIndent, 9U);

  Excerpt Long =
      makeExcerpt(std::string(5000, 'a') + "*" + std::string(5000, 'b'), 5001);
  EXPECT_EQ(Long.Text[Long.CaretIndent], '*');
  EXPECT_LT(Long.Text.size(), 200U);
}

TEST(Wording, TextCannotSteerATerminalOrBreakMarkup) {
  EXPECT_EQ(printable("a\033[2Jb\xC2\x9B\n\u00e9"), "a?[2Jb? \u00e9");
  EXPECT_EQ(escaped("<a b=\"&\">\x01\uFFFF\n"),
            "&lt;a b=&quot;&amp;&quot;&gt;??\n");
}

TEST(Folding, AccountsForEveryFrameAndShowsAllOfTheUsers) {
  Frame Pool[4];
  Pool[0].IsUser = Pool[1].IsUser = true;
  std::mt19937 Random(1);
  for (int Round = 0; Round < 1000; ++Round) {
    Stack Frames(Random() % 12);
    for (const Frame *&Each : Frames)
      Each = &Pool[Random() % 4];
    FoldedStack Folded = fold(Frames, /*AllFrames=*/false);
    Stack Unfolded = Folded.Inside;
    for (auto [Shown, Count] : Folded.Steps)
      Unfolded.insert(Unfolded.end(), Count, Shown);
    ASSERT_EQ(Unfolded.size(), Frames.size());
    for (auto [Before, After] : llvm::zip(Frames, Unfolded))
      EXPECT_TRUE(After == Before || (!After && !Before->IsUser));
  }
}

} // namespace
