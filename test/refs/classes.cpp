// C++ that counts for itself: the suspect is not a smart pointer or a thunk.
// RUN: %deadbyte_cxx -O0 %s -o %t0
// RUN: %deadbyte_cxx -O2 %s -o %t2
// DEFINE: %{name} =
// DEFINE: %{check} = %run %t0 %{name} 2>&1 | count 0 && \
// DEFINE:   %run %t2 %{name} 2>&1 | count 0 && \
// DEFINE:   not %run %t0 %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name} && \
// DEFINE:   not %run %t2 %{name} bug 2>&1 | FileCheck %s --check-prefix=%{name}
#include "Inputs/cases.h"
#include <deadbyte.h>
#include <memory>

static volatile int sink;

struct Unknown {
  DEADBYTE_RETAIN(com, object=this) virtual int AddRef() = 0;
  DEADBYTE_RELEASE(com, object=this) virtual int Release() = 0;
};
struct Reader : Unknown {};
struct Writer : Unknown {};
struct File final : Reader, Writer {
  int AddRef() override { return ++count; }
  int Release() override { return --count ? count : (delete this, 0); }
  int count = 1;
};

// REDEFINE: %{name} = VIRTUAL
// RUN: %{check}
// VIRTUAL: suspect: finish drops a reference that it never took, at classes.cpp:[[#@LINE+4]]
APART void finish(Writer *to) {
  if (!bug)
    to->AddRef();
  to->Release();
}

static void interfaces() {
  File *file = new File;
  finish(file);
  sink = file->count;
  file->Release();
}

template <class T> struct Counts {
  DEADBYTE_RETAIN(own, object=this, count=count, initial=0) void take() { ++count; }
  DEADBYTE_RELEASE(own, object=this, count=count) void drop() {
    if (--count == 0)
      delete static_cast<T *>(this);
  }
  int count = 0;
};

template <class T> struct Keeper {
  Keeper(T *given = nullptr) : kept(given) { if (kept) kept->take(); }
  Keeper(const Keeper &other) : Keeper(other.kept) {}
  ~Keeper() { if (kept) kept->drop(); }
  void operator=(Keeper other) { std::swap(kept, other.kept); }
  T *kept;
};

struct Node : Counts<Node> { Keeper<Node> next; };

// REDEFINE: %{name} = SMART
// RUN: %{check}
// SMART: suspect: smart takes 2 references but drops only 1, at classes.cpp:[[#@LINE+3]]
APART void smart() {
  Keeper<Node> first(new Node);
  Keeper<Node> second = first;
  if (bug)
    second.kept = nullptr;
}

// REDEFINE: %{name} = RING
// RUN: %{check}
// RING-DAG: since ring classes.cpp:[[#@LINE+4]]
// RING-DAG: since ring classes.cpp:[[#@LINE+5]]
APART void ring() {
  Keeper<Node> a(new Node), b(new Node);
  a.kept->next = b;
  if (bug)
    b.kept->next = a;
}

// A ring is drawn through the shared_ptr, though a weak_ptr lies before it.
// REDEFINE: %{name} = WEAK
// RUN: %{check}
// WEAK-DAG: since weak classes.cpp:[[#@LINE+10]]
// WEAK-DAG: since weak classes.cpp:[[#@LINE+10]]
struct Member {
  std::weak_ptr<Member> parent;
  std::unique_ptr<std::shared_ptr<Member>> other;
};

APART void weak() {
  auto a = std::make_shared<Member>(), b = std::make_shared<Member>();
  b->parent = a;
  a->other.reset(new std::shared_ptr<Member>(b));
  if (bug) b->other.reset(new std::shared_ptr<Member>(a));
}

int main(int argc, char **argv) {
  CASE(VIRTUAL) interfaces();
  CASE(SMART) smart();
  CASE(RING) ring();
  CASE(WEAK) weak();
}
