// A parser: toml++ reads and writes a configuration.
// HELD-OUT
#include "Random.h"
#include <cstdio>
#include <sstream>
#include <toml++/toml.h>

int main() {
  uint64_t Seed = 1;
  std::ostringstream Source;
  for (int I = 0; I < 3000; ++I)
    Source << "[servers.group" << I % 50 << ".node" << I << "]\nname = \"node "
           << nextRandom(&Seed) << "\"\nports = [80, 443, " << I
           << "]\nload = 0." << I << "\nlimits = {files = 1024, open = true}\n";
  std::string Text = Source.str();
  size_t Sum = 0;
  for (int Round = 0; Round < 90; ++Round) {
    toml::table Table = toml::parse(Text);
    std::ostringstream Written;
    Written << Table;
    Sum += Written.str().size() + Table["servers"].as_table()->size();
  }
  std::printf("%zu\n", Sum);
}
