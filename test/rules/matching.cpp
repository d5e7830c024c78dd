// Which functions and writes a rule reaches, as the remarks tell.
// RUN: %deadbyte_cxx -std=c++20 -c -o %t.o -fplugin-arg-deadbyte-rules=%S/Inputs/matching.yaml \
// RUN:   -fplugin-arg-deadbyte-checks=refs -Rpass=deadbyte -Xclang -verify %s
struct Obj {
  int Count;
};

namespace outer {
inline namespace v1 {
namespace {
template <typename T> struct Box {
  // expected-remark@+1 2 {{'outer::Box::grab' hooked as retain of 'obj'}}
  [[gnu::abi_tag("x")]] void grab() {}
  // expected-remark@+1 {{'outer::Box::Box' hooked as create of 'obj'}}
  Box(int) {}
  // expected-remark@+1 {{'outer::Box::operator*' hooked as release of 'obj'}}
  void operator*() {}
  Box() = default;
  void operator+() {}
};
} // namespace
} // namespace v1
} // namespace outer

struct Box {
  void grab() {}
};
// expected-remark@+1 {{'top' hooked as retain}}
void top(Obj *O) {}
namespace other {
void top(Obj *O) {}
} // namespace other

// A wildcard takes only the functions that deal in the counted struct.
struct Derived : Obj {};
Obj *newObj();
Derived *newDerived();
Box *newBox();
int newNumber();

typedef struct Tagged Cell;
struct Tagged {
  union {
    int Uses;
    unsigned Other;
  };
};
// expected-remark@+1 {{'inTable' hooked as teardown}}
void inTable() {}
void notInTable() {}
struct Method {
  void (*Other)();
  void *Run;
} Methods[] = {{notInTable, (void *)&inTable}};
// expected-remark@+1 {{'trial' hooked as ignore}}
void trial(Cell *C) { --C->Uses; }

void use(Cell *C, Obj *O) {
  outer::Box<int> First(1); // expected-remark {{call to 'outer::Box::Box'}}
  First.grab();             // expected-remark {{call to 'outer::Box::grab'}}
  auto Lambda = [] {};
  outer::Box<decltype(Lambda)>().grab(); // expected-remark {{call to 'outer::Box::grab'}}
  *First; // expected-remark {{call to 'outer::Box::operator*'}}
  +First;
  Box().grab();
  newObj();     // expected-remark {{call to 'newObj' hooked as returns}}
  newDerived(); // expected-remark {{call to 'newDerived' hooked as returns}}
  newBox();
  newNumber();
  ++C->Uses; // expected-remark {{write to the count of 'cell' hooked}}
  C->Other = C->Uses;
}
