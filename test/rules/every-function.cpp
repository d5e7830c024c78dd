// Rules on every function there is leave valid IR and the same behaviour.
// RUN: %deadbyte_cxx -std=c++20 -g -fverify-intermediate-code %s -o %t \
// RUN:   -fplugin-arg-deadbyte-rules=%S/Inputs/everything.yaml
// RUN: %run %t 2>&1 | FileCheck %s --match-full-lines --implicit-check-not=deadbyte
// RUN: llvm-nm %t | grep 'printf.deadbyte.call'
// CHECK: thrown 4 1 2.5 1 8
#include <coroutine>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

struct Root {
  virtual ~Root() {}
};
struct Left : virtual Root, std::runtime_error {
  Left(const char *Text) : runtime_error(Text) {}
};
struct Both : Left, virtual Root {
  Both() : Left("thrown") {}
};

struct Task {
  struct promise_type {
    Task get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};
Task add(int *Total, long Amount) {
  co_await std::suspend_never{};
  *Total += Amount;
}

int twice(int *Value, int) { return *Value * 2; }
int jumpOrNot(int *Value, int Limit) {
  if (*Value > Limit)
    return 0;
  [[clang::musttail]] return twice(Value, Limit);
}

int main() {
  static std::jmp_buf Back;
  if (!setjmp(Back))
    std::longjmp(Back, 1);
  int Total = 1;
  add(&Total, 3);
  int Numbers[] = {3, 1, 2};
  std::qsort(Numbers, 3, sizeof(int), [](const void *A, const void *B) {
    return *static_cast<const int *>(A) - *static_cast<const int *>(B);
  });
  try {
    throw Both();
  } catch (const std::exception &Caught) {
    std::printf("%s %d %d %g %ld %d\n", Caught.what(), Total, Numbers[0], 2.5,
                std::ldiv(7, 2).rem, jumpOrNot(&Total, 9));
  }
}
