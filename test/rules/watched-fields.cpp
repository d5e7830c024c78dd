// A write to a watched field is one event, however it is spelt, and a read or a
// neighbour's write is none.
// RUN: %deadbyte_cxx -O0 -fplugin-arg-deadbyte-rules=%S/Inputs/watched.yaml %s -o %t.0
// RUN: env DEADBYTE_OPTIONS=trace=refs %run %t.0 2>&1 | FileCheck %s --implicit-check-not='objtrace {{[Rr]}}'
// RUN: %deadbyte_cxx -O2 -fplugin-arg-deadbyte-rules=%S/Inputs/watched.yaml %s -o %t.2
// RUN: env DEADBYTE_OPTIONS=trace=refs %run %t.2 2>&1 | FileCheck %s --implicit-check-not='objtrace {{[Rr]}}'
// RUN: %deadbyte_cxx -O0 -S -emit-llvm %s -o - | FileCheck %s --check-prefix=IR
#include <atomic>
#include <deadbyte.h>

struct Header {
  int Flags, Uses;
};
typedef struct {
  long Before;
  Header Head;
} Nested;
template <typename T> struct Shared {
  T Payload;
  std::atomic<short> Uses;
};
struct Plain {
  union {
    DEADBYTE_WATCH(plain) long Uses;
    void *Next;
  };
};

static void increment(long *Count) { __atomic_fetch_add(Count, 1, __ATOMIC_RELAXED); }
DEADBYTE_RETAIN(plain, object=P) void hold(Plain *P) { ++P->Uses; }
DEADBYTE_IGNORE(plain) void trial(Plain *P) { --P->Uses, ++P->Uses; }

struct Marked {
  DEADBYTE_WATCH(marked) long Uses;
  long Other;
};
// IR-LABEL: define {{.*}}void @fromTemporary(
// IR-NOT:     @__deadbyte_ref_store
// IR-LABEL: define {{.*}}void @inPlace(
// IR:         call void @__deadbyte_ref_store
extern "C" void fromTemporary(Marked *To, long Other) { *To = Marked{1, Other}; }
extern "C" void inPlace(Marked *To) { To->Uses = 1; }

Plain First = {{10}};
Nested Second = {0, {0, 20}};
Header Alone = {0, 90};
Shared<double> Third = {0, {30}};

int main() {
  First.Uses++;                 // CHECK: objtrace R {{.*}} 11 plain
  First.Uses = First.Uses - 1;  // CHECK: objtrace r {{.*}} 10 plain
  increment(&First.Uses);       // CHECK: objtrace R {{.*}} 11 plain
  long *Local = &First.Uses;
  --*Local;                     // CHECK: objtrace r {{.*}} 10 plain
  trial(&First);
  hold(&First);                 // CHECK: objtrace R {{.*}} 11 plain

  ++Second.Head.Flags;
  ++Alone.Uses;
  Second.Head.Uses += 1;        // CHECK: objtrace R {{.*}} 21 nested

  ++Third.Uses;                 // CHECK: objtrace R {{.*}} 31 shared
  Third.Uses.fetch_sub(1, std::memory_order_acq_rel); // CHECK: objtrace r {{.*}} 30 shared
  short Expected = 0;
  while (!Third.Uses.compare_exchange_strong(Expected, Expected + 1))
    ;                           // CHECK: objtrace R {{.*}} 31 shared
  return Third.Uses != 31;
}
