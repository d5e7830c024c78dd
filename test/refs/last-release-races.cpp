// Whichever thread drops the last reference, the others' releases are not taken
// for uses of the freed object.
// RUN: %deadbyte_cxx -std=c++20 -O2 -pthread %s -o %t
// RUN: env DEADBYTE_OPTIONS=quarantine_mb=1 %run %t 2>&1 | count 0
// RUN: not %run %t bug 2>&1 | grep 'deadbyte: .*-after-free'
#include <cstring>
#include <memory>
#include <thread>
#include <vector>

using Batch = std::vector<std::shared_ptr<long>>;

int main(int Argc, char **) {
  for (int Round = 0; Round < 20; ++Round) {
    Batch All;
    for (long I = 0; I < 2000; ++I)
      All.push_back(std::make_shared<long>(I));
    std::vector<Batch> Copies(3, All);
    std::shared_ptr<long> Unretained;
    if (Argc > 1)
      memcpy(static_cast<void *>(&Unretained), &All[0], sizeof(Unretained));
    All.clear();
    std::vector<std::jthread> Threads;
    for (Batch &Own : Copies)
      Threads.emplace_back([&Own] { Own.clear(); });
  }
}
