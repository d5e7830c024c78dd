// Template-heavy C++: Boost.Graph finds shortest paths and spanning trees.
// HELD-OUT
#include "Random.h"
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/dijkstra_shortest_paths.hpp>
#include <boost/graph/kruskal_min_spanning_tree.hpp>
#include <cstdio>

using Graph =
    boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS,
                          boost::no_property,
                          boost::property<boost::edge_weight_t, uint32_t>>;

int main() {
  constexpr uint32_t Size = 20000;
  uint64_t Seed = 1;
  uint64_t Sum = 0;
  for (int Round = 0; Round < 25; ++Round) {
    Graph Roads(Size);
    for (uint32_t I = 0; I < 4 * Size; ++I) {
      uint32_t To = nextRandom(&Seed) % Size;
      boost::add_edge(I % Size, To, 1 + (nextRandom(&Seed) % 1000), Roads);
    }
    std::vector<uint32_t> Distances(Size);
    for (int From = 0; From < 6; ++From) {
      boost::dijkstra_shortest_paths(Roads, From,
                                     boost::distance_map(Distances.data()));
      Sum += Distances.back();
    }
    std::vector<Graph::edge_descriptor> Tree;
    boost::kruskal_minimum_spanning_tree(Roads, std::back_inserter(Tree));
    Sum += Tree.size();
  }
  std::printf("%lu\n", Sum);
}
