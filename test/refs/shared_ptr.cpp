// std::shared_ptr needs no rules, in either C++ library. Reports name the
// user's lines and the type that was made.
// RUN: %deadbyte_cxx -O0 -std=c++17 %s -o %t0
// RUN: %deadbyte_cxx -O2 -std=c++17 %s -o %t2
// DEFINE: %{program} =
// DEFINE: %{check} = %run %{program} fine 2>&1 | count 0 && \
// DEFINE:   not %run %{program} cycle 2>&1 | FileCheck %s --check-prefix=CYCLE && \
// DEFINE:   not %run %{program} moved 2>&1 | FileCheck %s --check-prefix=MOVED && \
// DEFINE:   not %run %{program} self 2>&1 | FileCheck %s --check-prefix=SELF && \
// DEFINE:   not %run %{program} adopted 2>&1 | FileCheck %s --check-prefix=ADOPTED && \
// DEFINE:   not %run %{program} held 2>&1 | FileCheck %s --check-prefix=HELD && \
// DEFINE:   not %run %{program} stale 2>&1 | FileCheck %s --check-prefix=STALE
// REDEFINE: %{program} = %t0
// RUN: %{check}
// REDEFINE: %{program} = %t2
// RUN: %{check}
// REDEFINE: %{program} = %t.llvm
// RUN: %if native %{ %deadbyte_cxx -O1 -std=c++17 -stdlib=libc++ %s -o %t.llvm %}
// RUN: %if native %{ %{check} %}
#include <cstring>
#include <memory>

struct Child;
struct Parent : std::enable_shared_from_this<Parent> {
  std::shared_ptr<Child> Kid;
  int Age = 1;
};
struct Child {
  std::weak_ptr<Parent> Weak;
  std::shared_ptr<Parent> Strong;
};

static volatile int Sink;

// CYCLE: deadbyte: ref-cycle:
// CYCLE: cycle of 2 objects:
// CYCLE-DAG: holds Child 0x{{[0-9a-f]+}}, since family shared_ptr.cpp:[[#@LINE+5]]
// CYCLE-DAG: holds Parent 0x{{[0-9a-f]+}}, since family shared_ptr.cpp:[[#@LINE+6]]
__attribute__((noinline)) static void family(bool IsStrong) {
  auto Old = std::make_shared<Parent>();
  std::shared_ptr<Child> Young(new Child);
  Old->Kid = Young;
  if (IsStrong)
    Young->Strong = Old;
  Young->Weak = Old;
  Sink = Young->Weak.lock()->Age;
}

// MOVED: deadbyte: ref-cycle:
// MOVED: holds Child 0x{{[0-9a-f]+}}, since moved shared_ptr.cpp:[[#@LINE+3]]
__attribute__((noinline)) static void moved() {
  auto Old = std::make_shared<Parent>();
  Old->Kid = std::make_shared<Child>();
  Old->Kid->Strong = Old;
}

// The weak pointer of enable_shared_from_this is no edge, and hides none.
struct Link : std::enable_shared_from_this<Link> {
  std::shared_ptr<Link> Next;
};
// SELF: deadbyte: ref-cycle:
// SELF: holds Link 0x{{[0-9a-f]+}}, since self shared_ptr.cpp:[[#@LINE+4]]
__attribute__((noinline)) static void self(bool Closes) {
  auto Only = std::make_shared<Link>();
  if (Closes)
    Only->Next = Only->shared_from_this();
}
// ADOPTED: cycle of 2 objects:
// ADOPTED-DAG: since adopted shared_ptr.cpp:[[#@LINE+4]]
// ADOPTED-DAG: since adopted shared_ptr.cpp:[[#@LINE+5]]
__attribute__((noinline)) static void adopted(bool Closes) {
  std::shared_ptr<Link> First(new Link), Second(new Link);
  First->Next = Second;
  if (Closes)
    Second->Next = First->shared_from_this();
}

// A weak pointer back makes no cycle of what a leaked pointer holds.
// HELD: deadbyte: leak:
// HELD-NOT: ref-cycle
__attribute__((noinline)) static void held() {
  auto *Lost = new std::shared_ptr<Parent>(std::make_shared<Parent>());
  (*Lost)->Kid = std::make_shared<Child>();
  (*Lost)->Kid->Weak = *Lost;
}

// STALE: deadbyte: use-after-free:
// STALE: references ({{.*}}shared_ptr Parent): {{3 taken, 3|4 taken, 4}} dropped
// STALE: -1 {{.*}}reset shared_ptr.cpp:[[#@LINE+9]] in stale
static void stale() {
  auto Owner = std::make_shared<Parent>();
  Parent *Plain = Owner.get();
  for (int I = 0; I < 2; ++I) {
    std::weak_ptr<Parent> Weak = Owner;
    auto Copy = I ? Owner : Weak.lock();
    Sink = Copy->Age;
  }
  Owner.reset();
  Sink = Plain->Age;
}

int main(int, char **Arguments) {
  auto Is = [&](const char *Name) { return !std::strcmp(Arguments[1], Name); };
  family(Is("cycle"));
  self(Is("self"));
  adopted(Is("adopted"));
  if (Is("moved"))
    moved();
  if (Is("held"))
    held();
  if (Is("stale"))
    stale();
}
