// String handling: Boost's string algorithms, streams and std::regex.
#include "Random.h"
#include <boost/algorithm/string.hpp>
#include <cstdio>
#include <regex>
#include <set>
#include <sstream>

int main() {
  uint64_t Seed = 1;
  std::ostringstream Log;
  for (int I = 0; I < 20000; ++I)
    Log << "  host-" << nextRandom(&Seed) % 500 << ".example.org GET /items/"
        << nextRandom(&Seed) << "/details?page=" << I % 40 << " "
        << (nextRandom(&Seed) % 9 ? 200 : 404) << " \n";
  std::regex Item("/items/([0-9]+)/([a-z]+)");
  size_t Sum = 0;
  for (int Round = 0; Round < 45; ++Round) {
    std::istringstream Lines(Log.str());
    std::set<std::string> Hosts;
    std::string Joined;
    for (std::string Line; std::getline(Lines, Line);) {
      boost::trim(Line);
      std::vector<std::string> Fields;
      boost::split(Fields, Line, boost::is_any_of(" ?"));
      Hosts.insert(boost::to_upper_copy(Fields[0]));
      std::smatch Found;
      if (Fields.back() == "404" && std::regex_search(Fields[2], Found, Item))
        Sum += std::stoul(Found[1]);
      Joined += boost::replace_all_copy(Fields[2], "/", "::") + Fields[3];
    }
    Sum += Hosts.size() + Joined.size();
  }
  std::printf("%zu\n", Sum);
}
