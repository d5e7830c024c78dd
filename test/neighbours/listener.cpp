// The GoogleTest listener fails the test that leaks, and no other.
// REQUIRES: native, libgtest-dev
// RUN: %deadbyte_cxx %s -lgtest -o %t
// RUN: not %t 2>&1 | FileCheck %s
// RUN: %t --gtest_filter=-*Loses* 2>&1 | FileCheck %s --check-prefix=CLEAN --implicit-check-not=deadbyte:
#include <deadbyte_gtest.h>

struct Suite : testing::Test {
  std::vector<int> Member = std::vector<int>(10);
};

// CHECK: [       OK ] Suite.FillsACache
TEST_F(Suite, FillsACache) {
  static auto *Cache = new std::string(100, 'x');
  EXPECT_EQ(Cache->size(), 100U);
}

// CHECK: deadbyte: leak: 40 bytes in 1 block
// CHECK: listener.cpp:[[@LINE+3]]
// CHECK: deadbyte: this test lost 1 block
// CHECK: [  FAILED  ] Suite.LosesABlock
TEST_F(Suite, LosesABlock) { new int[10]; }

// CHECK: [       OK ] Suite.Dies
TEST_F(Suite, Dies) { EXPECT_DEATH(abort(), ""); }

// CHECK: 1 FAILED TEST
// CLEAN: [  PASSED  ] 2 tests
int main(int Argc, char **Argv) {
  testing::InitGoogleTest(&Argc, Argv);
  deadbyte::LeakListener::install();
  return RUN_ALL_TESTS();
}
