// std::shared_ptr: a persistent search tree whose versions share their nodes,
// and a scene whose items are passed and sorted by value.
#include "Random.h"

#include <algorithm>
#include <cstdio>
#include <memory>
#include <vector>

namespace {

uint64_t Seed = 1;
unsigned draw() { return nextRandom(&Seed); }

struct Node;
using Tree = std::shared_ptr<const Node>;
struct Node {
  Tree Left;
  Tree Right;
  unsigned Key;
};

Tree insert(const Tree &Into, unsigned Key) {
  if (!Into)
    return std::make_shared<Node>(Node{nullptr, nullptr, Key});
  if (Key == Into->Key)
    return Into;
  return std::make_shared<Node>(
      Key < Into->Key ? Node{insert(Into->Left, Key), Into->Right, Into->Key}
                      : Node{Into->Left, insert(Into->Right, Key), Into->Key});
}

unsigned depthOf(Tree At, unsigned Key) {
  unsigned Depth = 0;
  for (; At && At->Key != Key; ++Depth)
    At = Key < At->Key ? At->Left : At->Right;
  return Depth;
}

unsigned long editVersions() {
  std::vector<Tree> Versions(16);
  unsigned long Sum = 0;
  for (unsigned Edit = 1; Edit < 450'000; ++Edit) {
    Versions[Edit % 16] = insert(Versions[(Edit - 1) % 16], draw() % 20'000);
    for (int Query = 0; Query < 4; ++Query)
      Sum += depthOf(Versions[draw() % 16], draw() % 20'000);
  }
  return Sum;
}

struct Material {
  unsigned Shade;
};
struct Item {
  std::shared_ptr<Material> Look;
  std::weak_ptr<Item> Anchor;
  unsigned Place;
};

unsigned long drawScenes() {
  std::vector<std::shared_ptr<Material>> Materials(64);
  for (auto &Each : Materials)
    Each = std::make_shared<Material>(Material{draw() % 256});
  std::vector<std::shared_ptr<Item>> Items(4000);
  unsigned long Sum = 0;
  for (unsigned Frame = 0; Frame < 3000; ++Frame) {
    for (auto &Each : Items)
      if (!Each || draw() % 8 == 0)
        Each = std::make_shared<Item>(Item{Materials[draw() % 64],
                                           Items[draw() % Items.size()],
                                           draw() % 1000});
    std::vector<std::shared_ptr<Item>> Visible;
    std::copy_if(Items.begin(), Items.end(), std::back_inserter(Visible),
                 [&](const auto &Each) { return (Each->Place + Frame) % 2; });
    std::sort(Visible.begin(), Visible.end(),
              [](const auto &A, const auto &B) { return A->Place < B->Place; });
    for (const auto &Each : Visible)
      if (std::shared_ptr<Item> Anchor = Each->Anchor.lock())
        Sum += Anchor->Look->Shade;
  }
  return Sum;
}

} // namespace

int main() {
  unsigned long Sum = editVersions();
  std::printf("%lu\n", Sum + drawScenes());
}
