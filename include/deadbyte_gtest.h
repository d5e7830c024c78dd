// A GoogleTest listener that fails each test which loses memory. Install it
// after InitGoogleTest:
//
//   deadbyte::LeakListener::install();
//
// In a build without deadbyte it does nothing.
#ifndef DEADBYTE_GTEST_H
#define DEADBYTE_GTEST_H

#include "deadbyte.h"

#include <gtest/gtest.h>

namespace deadbyte {

class LeakListener : public testing::EmptyTestEventListener {
public:
  static void install() {
    testing::UnitTest::GetInstance()->listeners().Append(new LeakListener);
  }

  /// What a suite's set-up has lost is reported, but is no test's fault.
  void OnTestStart(const testing::TestInfo & /*Test*/) override {
    if (!FollowsTest)
      (void)deadbyte_check_leaks();
  }

  /// The fixture has been destroyed by now.
  void OnTestEnd(const testing::TestInfo &Test) override {
    FollowsTest = true;
    deadbyte_count("tests", 1);
    if (const unsigned long Lost = deadbyte_check_leaks())
      ADD_FAILURE_AT(Test.file(), Test.line())
          << "deadbyte: this test lost " << Lost
          << (Lost == 1 ? " block" : " blocks");
  }

  void OnTestSuiteStart(const testing::TestSuite & /*Suite*/) override {
    FollowsTest = false;
  }

private:
  bool FollowsTest = false;
};

} // namespace deadbyte

#endif
