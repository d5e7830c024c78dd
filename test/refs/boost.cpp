// REQUIRES: libboost-dev, native
// RUN: %deadbyte_cxx -O1 -fplugin-arg-deadbyte-rules=boost %s -o %t
// RUN: %t fine 2>&1 | count 0
// RUN: not %t adopt 2>&1 | FileCheck %s --check-prefix=ADOPT
// RUN: not %t cycle 2>&1 | FileCheck %s --check-prefix=CYCLE
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

struct Named {
  virtual ~Named() = default;
};
struct Node : Named, boost::intrusive_ref_counter<Node> {
  boost::intrusive_ptr<Node> Next;
};

// ADOPT: deadbyte: release-after-free:
// ADOPT: suspect: visit drops a reference that it never took, at boost.cpp:[[#@LINE+3]]
static void visit(Node *Plain, bool Retains) {
  boost::intrusive_ptr<Node> Guard(Plain, Retains);
}

// CYCLE: deadbyte: ref-cycle:
// CYCLE-DAG: holds Node {{.*}}, since link boost.cpp:[[#@LINE+4]]
// CYCLE-DAG: since link boost.cpp:[[#@LINE+5]]
__attribute__((noinline)) static void link(char Bug) {
  boost::intrusive_ptr<Node> First(new Node), Second(new Node);
  First->Next = Second;
  if (Bug == 'c')
    Second->Next = First;
  visit(First.get(), Bug != 'a');
}

int main(int, char **Arguments) { link(Arguments[1][0]); }
