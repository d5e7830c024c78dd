// String handling: {fmt} formats numbers and text into strings.
// HELD-OUT
#define FMT_HEADER_ONLY
#include "Random.h"
#include <fmt/format.h>
#include <vector>

int main() {
  uint64_t Seed = 1;
  size_t Sum = 0;
  for (int Round = 0; Round < 330; ++Round) {
    std::vector<std::string> Rows;
    for (int I = 0; I < 10000; ++I) {
      uint32_t Number = nextRandom(&Seed);
      Rows.push_back(fmt::format("{:>8} {:#x} {:.3f} {} {:*^20}", I, Number,
                                 Number / 7.0, Number * 1e-5, "total"));
    }
    Sum += fmt::format("{}", fmt::join(Rows, "\n")).size();
  }
  fmt::print("{}\n", Sum);
}
