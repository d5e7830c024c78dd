// Lost blocks are sorted into roots and what those hold, and grouped by stack.
// RUN: %deadbyte_cxx -O0 %s -o %t.0
// RUN: %deadbyte_cxx -O2 %s -o %t.2
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t.0
// RUN: %python %S/../heap/Inputs/each_case.py %s %run %t.2
//
// Interior pointers are silent, unless asked about. Those of C++ are ordinary.
// RUN: env DEADBYTE_OPTIONS=show_possible_leaks=1 %run %t.2 interior 40 control 2>&1 \
// RUN:   | FileCheck %s --check-prefix=POSSIBLE
// RUN: env DEADBYTE_OPTIONS=show_possible_leaks=1 %run %t.2 ordinary 3 control 2>&1 | count 0
// RUN: env DEADBYTE_OPTIONS=detect_leaks=0 %run %t.2 largest_first 8 bug 2>&1 | count 0
#include "../heap/Inputs/cases.h"
#include <clocale>
#include <cstdio>
#include <dlfcn.h>
#include <iostream>
#include <map>
#include <pwd.h>
#include <string>
#include <thread>
#include <vector>

static void *volatile Kept[16];
static int KeptCount;
template <typename T> static T *keepUnless(int Lose, T *Block) {
  Kept[KeptCount++] = Lose ? nullptr : Block;
  return Block;
}
static volatile int Three = 3;

// CASE: largest_first 8
// largest_first: deadbyte: leak: 100 bytes in 1 block definitely lost{{$}}
// largest_first: reports.cpp:[[@LINE+10]]
// largest_first: deadbyte: leak: 24 bytes in 3 blocks definitely lost{{$}}
// largest_first: reports.cpp:[[@LINE+7]]
// largest_first: deadbyte: leak: 4 bytes in 1 block definitely lost{{$}}
// largest_first: reports.cpp:[[@LINE+3]]
// largest_first: in all, 128 bytes in 5 blocks definitely lost, 0 bytes in 0 blocks lost through those
CASE(largest_first) {
  keepUnless(Bug, new int);
  for (int I = 0; I < Three; ++I)
    keepUnless(Bug, malloc(Size));
  keepUnless(Bug, new char[100]);
}

struct Link {
  Link *Next;
  void *Payload;
};

// The holder is younger than what it holds, and comes later in memory.
// CASE: root_and_what_it_holds 1000
// root_and_what_it_holds: leak: 16 bytes in 1 block definitely lost, and 16084 bytes in 1001 blocks lost through it
// root_and_what_it_holds: allocated by {{.*}}reports.cpp:[[@LINE+8]]
// root_and_what_it_holds-NEXT: holds {{.*}}reports.cpp:[[@LINE+6]] {{.*}}16000 bytes in 1000 blocks
// root_and_what_it_holds-NEXT: holds {{.*}}reports.cpp:[[@LINE+6]] {{.*}}84 bytes in 1 block
// root_and_what_it_holds-NOT: leak:
CASE(root_and_what_it_holds) {
  Link *Head = nullptr;
  for (long I = 0; I < Size; ++I)
    Head = new Link{Head};
  keepUnless(Bug, new Link{Head, malloc(84)});
}

// Following these by recursion would overflow any stack.
// CASE: long_list 2000000
// long_list: leak: 16 bytes in 1 block definitely lost, and 31999984 bytes in 1999999 blocks lost through it
CASE(long_list) {
  Link *Head = nullptr;
  for (long I = 0; I < Size; ++I)
    Head = new Link{Head};
  keepUnless(Bug, Head);
}

// CASE: points_to_itself 0
// points_to_itself: leak: 16 bytes in 1 block definitely lost{{$}}
CASE(points_to_itself) {
  Link *Self = keepUnless(Bug, new Link{});
  Self->Next = Self;
}

// CASE: ring 0
// ring: leak: 16 bytes in 1 block definitely lost in a ring, and 32 bytes in 2 blocks lost through it
// ring: reports.cpp:[[@LINE+3]]
// ring-NOT: leak:
CASE(ring) {
  Link *First = keepUnless(Bug, new Link{});
  First->Next = new Link{new Link{First}};
}

// CASE: ring_with_a_holder 0
// ring_with_a_holder: leak: 8 bytes in 1 block definitely lost, and 32 bytes in 2 blocks lost through it
// ring_with_a_holder-NOT: leak:
CASE(ring_with_a_holder) {
  Link *First = new Link{};
  First->Next = new Link{First};
  keepUnless(Bug, new Link *(First->Next));
}

// CASE: container 50
// container: leak: 48 bytes in 1 block definitely lost in a ring, and {{[0-9]+}} bytes in 100 blocks lost through it
// container: reports.cpp:[[@LINE+3]]
// container-NOT: leak:
CASE(container) {
  auto &Names = *keepUnless(Bug, new std::map<long, std::string>);
  for (long I = 0; I < Size; ++I)
    Names[I].assign(40, 'x');
}

// CLEAN: interior 40
// POSSIBLE: deadbyte: note: 40 bytes in 1 block possibly lost
// POSSIBLE: reports.cpp:[[@LINE+4]]
// POSSIBLE: deadbyte: note: 7 bytes in 1 block possibly lost
// POSSIBLE: 0 bytes in 0 blocks definitely lost, {{.*}} 47 bytes in 2 blocks possibly lost
CASE(interior) {
  void **Block = static_cast<void **>(calloc(1, Size));
  *Block = malloc(7);
  Kept[0] = Block + 2;
}

struct Left { virtual ~Left() {} };
struct Right { virtual ~Right() {} };
struct Plain { int Field; };
struct Both : Left, Right, Plain {};
struct alignas(64) Wide { ~Wide() { Three = 3; } };
struct FromMalloc : Left, Right {
  static void *operator new(size_t Size) { return malloc(Size); }
  static void operator delete(void *Block) { free(Block); }
};

CASE(ordinary) {
  keepUnless<Right>(Bug, new Both);
  keepUnless<Plain>(Bug, new Both);
  keepUnless<Right>(Bug, new FromMalloc);
  keepUnless(Bug, new Left[Size]);
  keepUnless(Bug, new Left[Size - 3]);
  keepUnless(Bug, new Wide[Size]);
  std::thread([] {}).join();
}

// CLEAN: library_state 20
CASE(library_state) {
  setlocale(LC_ALL, "C.UTF-8");
  std::cout << std::to_string(1.5) << '\n';
  dlopen("no such library", RTLD_NOW);
  dlclose(dlopen("libresolv.so.2", RTLD_NOW));
  getpwnam("root");
  setenv("NAME", "first", 1);
  setenv("NAME", "second", 1);
  fopen("/dev/null", "r");
  const time_t Epoch = 0;
  localtime(&Epoch);
  std::vector<std::thread> Threads;
  for (long I = 0; I < Size; ++I)
    Threads.emplace_back([] {
      thread_local std::string Name(100, 'x');
      dlopen("no such library", RTLD_NOW);
      strerror(12345);
      try {
        throw Name;
      } catch (...) {
      }
    });
  for (std::thread &Each : Threads)
    Each.join();
}
