// The calls of one frame share a walk of the stack. Each still has its own line,
// and the callers of this very call of the function, or resumption of it.
// RUN: %deadbyte_cxx -std=c++20 -O0 %s -o %t0
// RUN: %deadbyte_cxx -std=c++20 -O2 %s -o %t2
// RUN: %deadbyte_cxx -std=c++20 -O2 -flto=thin -fuse-ld=lld %s -o %tl
// DEFINE: %{program} =
// DEFINE: %{check} = %run %{program} 2>&1 | count 0 && \
// DEFINE:   not %run %{program} f 2>&1 | FileCheck %s --check-prefix=FRAME && \
// DEFINE:   not %run %{program} c 2>&1 | FileCheck %s --check-prefix=RESUMED
// REDEFINE: %{program} = %t0
// RUN: %{check}
// REDEFINE: %{program} = %t2
// RUN: %{check}
// REDEFINE: %{program} = %tl
// RUN: %{check}
#include <coroutine>
#include <cstdlib>

#define APART __attribute__((noinline, disable_tail_calls))

static char *volatile Freed;

// FRAME: freed by {{.*}}shared-walk.cpp:[[#@LINE+5]] < late
// FRAME: allocated by {{.*}}shared-walk.cpp:[[#@LINE+3]] < late
APART static void churn() {
  std::free(Freed = static_cast<char *>(std::malloc(8)));
  Freed = static_cast<char *>(std::malloc(8));
  std::free(Freed);
}

struct Endless {
  struct promise_type {
    Endless get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void unhandled_exception() {}
  };
  std::coroutine_handle<> Handle;
};

// RESUMED: freed by {{(.|[[:space:]])*}}< late {{(.|[[:space:]])*}}allocated by
APART static Endless churnWhenResumed() {
  for (;;) {
    std::free(Freed = static_cast<char *>(std::malloc(8)));
    co_await std::suspend_always{};
  }
}

APART static void early(std::coroutine_handle<> Task) {
  Task ? Task.resume() : churn();
}
APART static void late(std::coroutine_handle<> Task) {
  Freed = nullptr;
  Task ? Task.resume() : churn();
}

int main(int Count, char **Words) {
  char Fault = Count > 1 ? Words[1][0] : 0;
  std::coroutine_handle<> Task = churnWhenResumed().Handle;
  for (int Round = 0; Round < 3; ++Round) {
    early({});
    late({});
    if (Fault == 'f' && Round == 2)
      *Freed = 0;
    early(Task);
    late(Task);
    if (Fault == 'c' && Round == 2)
      *Freed = 0;
  }
  Task.destroy();
}
