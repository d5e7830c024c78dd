// Pools: a word index in std::pmr containers. Each document is cut into words
// in a monotonic buffer, and the index of recent ones lives in a pool resource.
// FLAGS: -std=c++17
// RULES: pmr
#include "Random.h"
#include <algorithm>
#include <cstdio>
#include <list>
#include <map>
#include <memory_resource>
#include <string>
#include <vector>

namespace pmr = std::pmr;
using Index = pmr::map<pmr::string, pmr::list<int>, std::less<>>;

static std::string makeDocument(uint64_t Seed) {
  std::string Text;
  for (int I = 0; I < 200; ++I) {
    uint64_t Word = nextRandom(&Seed) % (1 + (nextRandom(&Seed) % 5000));
    for (uint32_t Letters = 3 + (nextRandom(&Word) % 20); Letters; --Letters)
      Text += static_cast<char>('a' + (nextRandom(&Word) % 26));
    Text += ' ';
  }
  return Text;
}

static pmr::vector<pmr::string> wordsOf(std::string_view Text,
                                        pmr::memory_resource &Scratch) {
  pmr::vector<pmr::string> Words(&Scratch);
  for (size_t End = 0; (End = Text.find(' ')) != Text.npos;
       Text.remove_prefix(End + 1))
    Words.emplace_back(Text.substr(0, End));
  std::sort(Words.begin(), Words.end());
  Words.erase(std::unique(Words.begin(), Words.end()), Words.end());
  return Words;
}

int main() {
  constexpr int Window = 50;
  std::vector<std::string> Documents;
  for (uint64_t Seed = 0; Documents.size() < 500; ++Seed)
    Documents.push_back(makeDocument(Seed));

  pmr::unsynchronized_pool_resource Pool;
  Index Recent(&Pool);
  size_t Sum = 0;
  for (int Number = 0; Number < 8500; ++Number) {
    pmr::monotonic_buffer_resource Scratch;
    for (const auto &Word : wordsOf(Documents[Number % 500], Scratch))
      Recent[Word].push_back(Number);
    if (Number < Window)
      continue;
    for (const auto &Word :
         wordsOf(Documents[(Number - Window) % 500], Scratch)) {
      auto Found = Recent.find(Word);
      Found->second.pop_front();
      if (Found->second.empty())
        Recent.erase(Found);
    }
    Sum += Recent.size();
  }
  std::printf("%zu\n", Sum);
}
