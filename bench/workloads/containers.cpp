// Trees, hash tables, lists and sorting in the C++ library.
#include "Random.h"
#include <algorithm>
#include <cstdio>
#include <deque>
#include <list>
#include <map>
#include <unordered_map>
#include <vector>

int main() {
  uint64_t Seed = 1;
  uint64_t Sum = 0;
  for (int Round = 0; Round < 28; ++Round) {
    std::map<uint32_t, uint32_t> Tree;
    std::unordered_map<uint32_t, std::vector<uint32_t>> Table;
    std::list<uint32_t> Recent;
    std::deque<uint32_t> Queue;
    for (uint32_t I = 0; I < 100000; ++I) {
      uint32_t Key = nextRandom(&Seed);
      Tree[Key % 60000] += I;
      Tree.erase(nextRandom(&Seed) % 60000);
      Table[Key % 20000].push_back(I);
      Recent.push_back(Key);
      Queue.push_back(Key);
      if (Recent.size() > 5000)
        Recent.pop_front();
    }
    std::vector<uint32_t> Sorted(Queue.begin(), Queue.end());
    std::sort(Sorted.begin(), Sorted.end());
    for (auto [Key, Value] : Tree)
      Sum += Value + Table[Key % 20000].size();
    Sum += Sorted[Sorted.size() / 2] + Recent.front();
  }
  std::printf("%lu\n", Sum);
}
