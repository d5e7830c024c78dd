// Every form of new and delete, paired rightly and wrongly.
// RUN: %deadbyte_cxx -std=c++20 -O0 -w %s -o %t.0
// RUN: %deadbyte_cxx -std=c++20 -O2 -w %s -o %t.2
// RUN: %python %S/Inputs/each_case.py %s %run %t.0
// RUN: %python %S/Inputs/each_case.py %s %run %t.2
#include "Inputs/cases.h"
#include <cassert>
#include <coroutine>
#include <new>
#include <string>
#include <vector>

static volatile int Sink;
constexpr std::align_val_t Wide{256};

// CLEAN: every_form 0 24 70000
CASE(every_form) {
  using std::nothrow;
  operator delete(operator new(Size));
  operator delete(operator new(Size), Size);
  operator delete(operator new(Size, nothrow), nothrow);
  operator delete(operator new(Size, Wide), Wide);
  operator delete(operator new(Size, Wide), Size, Wide);
  operator delete(operator new(Size, Wide, nothrow), Wide, nothrow);
  operator delete[](operator new[](Size));
  operator delete[](operator new[](Size), Size);
  operator delete[](operator new[](Size, nothrow), nothrow);
  operator delete[](operator new[](Size, Wide), Wide);
  operator delete[](operator new[](Size, Wide), Size, Wide);
  void *Block = operator new[](Size, Wide, nothrow);
  assert((size_t)Block % 256 == 0);
  operator delete[](Block, Wide, nothrow);
}

// CASE: delete_twice 4
// delete_twice: deadbyte: double-free: delete of a 4-byte block
CASE(delete_twice) {
  int *Block = new int;
  delete Block;
  if (Bug) delete Block;
}

// CASE: array_as_single 40
// array_as_single: deadbyte: mismatched-free: delete of a 40-byte block that came from new[]
CASE(array_as_single) {
  char *Block = new char[Size];
  Bug ? delete Block : delete[] Block;
}

struct Counted { ~Counted() { Sink = 1; } long Word; };

// CASE: array_with_cookie 3
// array_with_cookie: deadbyte: mismatched-free: delete of a 32-byte block that came from new[]
CASE(array_with_cookie) {
  Counted *Block = new Counted[Size];
  Bug ? delete Block : delete[] Block;
}

// CASE: new_and_free 4
// new_and_free: deadbyte: mismatched-free: free of a 4-byte block that came from new
CASE(new_and_free) {
  int *Block = new int;
  Bug ? free(Block) : delete Block;
}

struct Base { long Word; };
struct Derived : Base { long More; };

// CASE: delete_through_base 16
// delete_through_base: deadbyte: mismatched-free: delete with size 8, of a block whose size is 16
CASE(delete_through_base) {
  Derived *Block = new Derived;
  Bug ? delete (Base *)Block : delete Block;
}

// CASE: wrong_alignment 16
// wrong_alignment: deadbyte: mismatched-free: delete with alignment 16, of a block whose alignment is 256
CASE(wrong_alignment) {
  void *Block = operator new(Size, Wide);
  if (Bug) operator delete(Block);
  else operator delete(Block, Wide);
}

static int HandlerCalls;

// CLEAN: out_of_memory 4000000000000000
CASE(out_of_memory) {
  assert(!new (std::nothrow) char[Size]);
  std::set_new_handler([] {
    delete[] new char[5000000];
    if (++HandlerCalls == 3)
      std::set_new_handler(nullptr);
  });
  try {
    Sink = *new char[Size];
  } catch (const std::bad_alloc &) {
    ++HandlerCalls;
  }
  assert(HandlerCalls == 4);
}

// CASE: string_in_library 100
// string_in_library: deadbyte: use-after-free: read of 1 byte
// string_in_library: freed by {{.*}}operators.cpp:[[@LINE+5]]
// string_in_library: allocated by {{.*}}operators.cpp:[[@LINE+2]]
CASE(string_in_library) {
  std::string Text(Size, 'a');
  const char *Old = Text.data();
  Text.append(10 * Size, 'b');
  Sink = *(Bug ? Old : Text.data());
}

struct Task {
  struct promise_type {
    Task get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> Handle;
};

__attribute__((noinline)) static Task count(int *&Seen) {
  int Local = 0;
  Seen = &Local;
  for (;; ++Local)
    co_await std::suspend_always{};
}

// CASE: destroyed_coroutine 0
// destroyed_coroutine: deadbyte: use-after-free: read of 4 bytes
CASE(destroyed_coroutine) {
  int *Seen;
  Task Counter = count(Seen);
  Counter.Handle.resume();
  if (Bug) Counter.Handle.destroy();
  Sink = *Seen;
  if (!Bug) Counter.Handle.destroy();
}

/// Each hands over to the next, and the last back to the first, in one frame.
struct Chained {
  struct promise_type {
    std::coroutine_handle<> Next = std::noop_coroutine();
    Chained get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }
    auto final_suspend() noexcept {
      struct HandOver : std::suspend_always {
        auto await_suspend(std::coroutine_handle<promise_type> Self) noexcept {
          return Self.promise().Next;
        }
      };
      return HandOver{};
    }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> Handle;

  ~Chained() { Handle.destroy(); }
  bool await_ready() { return false; }
  auto await_suspend(std::coroutine_handle<> Caller) {
    Handle.promise().Next = Caller;
    return Handle;
  }
  void await_resume() {}
};

static Chained addOne(long &Total) {
  ++Total;
  co_return;
}
static Chained addAll(long &Total, long Count) {
  while (Count--)
    co_await addOne(Total);
}

// Without tail calls this would overflow the stack.
// CLEAN: symmetric_transfer 300000
CASE(symmetric_transfer) {
  long Total = 0;
  addAll(Total, Size).Handle.resume();
  assert(Total == Size);
}

// A reference promises that it can be read, so the optimiser would read it.
__attribute__((noinline)) int pick(bool Use, const int &Value) { return Use ? Value : 0; }

// CASE: load_is_not_invented 0
// load_is_not_invented: deadbyte: use-after-free: read of 4 bytes
CASE(load_is_not_invented) {
  int *Block = new int(1);
  const int &Value = *Block;
  delete Block;
  Sink = pick(Bug, Value);
}
