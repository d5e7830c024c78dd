// Each form of operand reaches the right value, however the target passes it.
// Every object has a count of its own and every block a size of its own.
// RUN: %deadbyte_cxx -std=c++17 -O0 %s -o %t.0
// RUN: env DEADBYTE_OPTIONS=trace=refs %run %t.0 2>&1 | grep -E '^objtrace R|^deadbyte.*-byte' | FileCheck %s
// RUN: %deadbyte_cxx -std=c++17 -O2 %s -o %t.2
// RUN: env DEADBYTE_OPTIONS=trace=refs %run %t.2 2>&1 | grep -E '^objtrace R|^deadbyte.*-byte' | FileCheck %s
#include <deadbyte.h>
#include <stddef.h>
#include <stdint.h>

struct Obj {
  char Before;
  int rc;
};
struct Empty {};
struct Big {
  long Words[5];
  Obj *o;
};
struct Value {
  double Weight;
  union {
    long Number;
    Obj *o;
  } u;
};
struct Handle {
  Obj *Only;
};
struct Owner {
  ~Owner() {}
  Obj *o;
};
struct Virtual : virtual Handle {
  DEADBYTE_RETAIN(s, object=o, count=rc) Virtual(int, Obj *o) { ++o->rc; }
};
struct MostDerived : Virtual {
  MostDerived(Obj *o) : Virtual(0, o) {}
};
struct Left {
  virtual void other() {}
};
struct Interface {
  DEADBYTE_RETAIN(com, object=this, count=Uses) virtual void addRef() = 0;
};
struct Concrete : Left, Interface {
  void addRef() override { ++Uses; }
  long Uses = 200;
};
struct Logged : Concrete {
  void addRef() override { Concrete::addRef(); }
};
struct Bits {
  unsigned Kind : 11, Uses : 10, Flags : 11;
};
thread_local Obj *Current;

#define RETAIN(...) DEADBYTE_RETAIN(s, __VA_ARGS__) static
RETAIN(object=$2) Big afterOthers(Empty, __int128, Obj *o) { return ++o->rc, Big(); }
RETAIN(object=v.u.o) void inPieces(Empty, Value v) { ++v.u.o->rc; }
RETAIN(object=b.o) void inMemory(Big b) { ++b.o->rc; }
RETAIN(object=w.o) void byAddress(Owner w) { ++w.o->rc; }
RETAIN(object=h) void wrapped(Handle h) { ++h.Only->rc; }
RETAIN(object=o) void reference(Obj &o) { ++o.rc; }
RETAIN(object=*p) void indirect(Obj **p) { if (p) ++(*p)->rc; }
RETAIN(object=Current) void global() { ++Current->rc; }
RETAIN(object=result.o) Big returned(Obj *o) { return ++o->rc, Big{{}, o}; }
RETAIN(object=result->u.o) Value returnedInPieces(Obj *o) { Value v; return ++(v.u.o = o)->rc, v; }
RETAIN(object=o, if=n != -1) void unless(Obj *o, unsigned n) { o->rc += n != -1U; }
RETAIN(object=o, if=result < 0) int tries(Obj *o, int r) { return o->rc += r < 0, r; }
DEADBYTE_RETAIN(untyped, object=0, count=Obj.rc) void untyped(void *p) { ++static_cast<Obj *>(p)->rc; }
DEADBYTE_RETAIN(bits, object=b, count=Uses) void bits(Bits *b) { ++b->Uses; }
DEADBYTE_RETAIN(text, object=s, count={offset: -4, type: int16_t}, bias=1)
void text(int16_t *s) { ++s[-2]; }

alignas(16) static char Memory[4096];
static char *Next = Memory;
static void *take() { return (Next += 256) - 256; }
#define SLOT (24U)
enum { Slots = 3 };
size_t Chosen = 33;
struct Pool {
  unsigned short Size = 44;
  DEADBYTE_ALLOC(h, size=Size, mode=observe) void *member() { return take(); }
};
template <typename T, int N> struct Typed {
  DEADBYTE_ALLOC(h, size=N * sizeof(T)) void *get() { return take(); }
};
#define ALLOC(...) DEADBYTE_ALLOC(h, __VA_ARGS__) static
ALLOC(size=a * b) void *product(char a, long b) { return take(); }
DEADBYTE_ALLOC(h, size=SLOT * Slots) void *constants() { return take(); }
ALLOC(size=Chosen) void *variable() { return take(); }
ALLOC(size=sizeof(*result)) Big *typed() { return static_cast<Big *>(take()); }
ALLOC(size=1) void *position(int, int) { return take(); }
ALLOC(size=19, result=*out, if=result == 0) int out(void **out) { return *out = take(), 0; }

static Obj Objects[20];
static Obj *with(int Count) { return &(Objects[Count / 10] = {0, Count}); }

int main() {
  afterOthers({}, 0, with(10)); // CHECK: R 0x{{[0-9a-f]+}} 11 s
  Value V;
  V.u.o = with(20);
  inPieces({}, V);           // CHECK-NEXT: R 0x{{[0-9a-f]+}} 21 s
  inMemory({{}, with(30)});  // CHECK-NEXT: R 0x{{[0-9a-f]+}} 31 s
  byAddress({with(40)});     // CHECK-NEXT: R 0x{{[0-9a-f]+}} 41 s
  wrapped({with(50)});       // CHECK-NEXT: R 0x{{[0-9a-f]+}} 51 s
  reference(*with(60));      // CHECK-NEXT: R 0x{{[0-9a-f]+}} 61 s
  Current = with(70);
  indirect(nullptr);
  indirect(&Current);          // CHECK-NEXT: R 0x{{[0-9a-f]+}} 71 s
  global();                    // CHECK-NEXT: R 0x{{[0-9a-f]+}} 72 s
  returned(with(80));          // CHECK-NEXT: R 0x{{[0-9a-f]+}} 81 s
  returnedInPieces(with(90));  // CHECK-NEXT: R 0x{{[0-9a-f]+}} 91 s
  unless(with(100), -1);
  unless(with(110), 1);        // CHECK-NEXT: R 0x{{[0-9a-f]+}} 111 s
  tries(with(120), 0);
  tries(with(130), -1);        // CHECK-NEXT: R 0x{{[0-9a-f]+}} 131 s
  untyped(with(140));          // CHECK-NEXT: R 0x{{[0-9a-f]+}} 141 untyped
  Virtual(0, with(150));       // CHECK-NEXT: R 0x{{[0-9a-f]+}} 151 s
  MostDerived{with(160)};      // CHECK-NEXT: R 0x{{[0-9a-f]+}} 161 s
  static Logged Object;
  Interface *volatile Base = &Object;
  Base->addRef();              // CHECK-NEXT: R 0x{{[0-9a-f]+}} 201 com
  static Bits Packed = {2047, 300, 2047};
  bits(&Packed);               // CHECK-NEXT: R 0x{{[0-9a-f]+}} 301 bits
  static int16_t Text[] = {400, -1, 'a'};
  text(Text + 2);              // CHECK-NEXT: R 0x{{[0-9a-f]+}} 402 text

  deadbyte_describe(product(5, 7));             // CHECK-NEXT: {{ 35-byte}}
  deadbyte_describe(constants());               // CHECK-NEXT: {{ 72-byte}}
  deadbyte_describe(variable());                // CHECK-NEXT: {{ 33-byte}}
  deadbyte_describe(Pool().member());           // CHECK-NEXT: {{ 44-byte}}
  deadbyte_describe((Typed<short, 9>().get())); // CHECK-NEXT: {{ 18-byte}}
  deadbyte_describe(typed());                   // CHECK-NEXT: {{ 48-byte}}
  deadbyte_describe(position(3, 27));           // CHECK-NEXT: {{ 27-byte}}
  void *Block;
  out(&Block);
  deadbyte_describe(Block); // CHECK-NEXT: {{ 19-byte}}
}
