// A parser: nlohmann/json builds, prints, parses and copies documents.
#include "Random.h"
#include <cstdio>
#include <nlohmann/json.hpp>

using nlohmann::json;

int main() {
  uint64_t Seed = 1;
  json Document = json::array();
  for (int I = 0; I < 20000; ++I)
    Document.push_back(
        {{"id", I},
         {"name", "a customer called " + std::to_string(nextRandom(&Seed))},
         {"score", nextRandom(&Seed) / 1024.0},
         {"tags", {"new", "paid", nextRandom(&Seed) % 100}},
         {"address", {{"street", "High Street"}, {"number", I % 300}}}});
  size_t Sum = 0;
  for (int Round = 0; Round < 12; ++Round) {
    std::string Text = Document.dump(Round % 2 ? 2 : -1);
    json Parsed = json::parse(Text);
    Sum += Text.size() + (Parsed == Document);
    Document = Parsed;
  }
  std::printf("%zu\n", Sum);
}
