// Threads: one packs messages with msgpack, and another unpacks and frees them.
// FLAGS: -pthread -DMSGPACK_NO_BOOST
#include "Random.h"
#include <condition_variable>
#include <cstdio>
#include <map>
#include <msgpack.hpp>
#include <mutex>
#include <queue>
#include <thread>

using Message = std::map<std::string, std::vector<uint32_t>>;
using Batch = std::vector<msgpack::sbuffer>;

static std::mutex Lock;
static std::condition_variable Changed;
static std::queue<Batch> Queue;
static constexpr int Batches = 3200;

static void produce() {
  uint64_t Seed = 1;
  for (int Round = 0; Round < Batches; ++Round) {
    Batch Packed;
    for (int I = 0; I < 200; ++I) {
      Message Fields;
      for (int Field = 0; Field < 8; ++Field)
        Fields["a field numbered " + std::to_string(Field)].assign(
            1 + (nextRandom(&Seed) % 12), Round * I);
      msgpack::pack(Packed.emplace_back(512), Fields);
    }
    std::unique_lock Hold(Lock);
    Changed.wait(Hold, [] { return Queue.size() < 16; });
    Queue.push(std::move(Packed));
    Changed.notify_all();
  }
}

int main() {
  std::thread Producer(produce);
  uint64_t Sum = 0;
  for (int Round = 0; Round < Batches; ++Round) {
    std::unique_lock Hold(Lock);
    Changed.wait(Hold, [] { return !Queue.empty(); });
    Batch Packed = std::move(Queue.front());
    Queue.pop();
    Changed.notify_all();
    Hold.unlock();
    for (const msgpack::sbuffer &Each : Packed)
      for (const auto &[Name, Values] :
           msgpack::unpack(Each.data(), Each.size())->as<Message>())
        Sum += Name.size() + Values.size() + Values.back();
  }
  Producer.join();
  std::printf("%lu\n", Sum);
}
