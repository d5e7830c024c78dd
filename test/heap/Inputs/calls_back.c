// Prebuilt code that keeps no frame pointer, and calls back.
#ifdef __x86_64__
#define SET(Value) asm volatile("mov %0, %%rbp" ::"r"(Value) : "rbp")
#else
#define SET(Value) asm volatile("mov x29, %0" ::"r"(Value) : "x29")
#endif

static volatile int Calls;

/// Leaves its caller's frame pointer in the register.
void callPlainly(void (*Back)(void)) {
  Back();
  ++Calls;
}

void callWithNumber(void (*Back)(void)) {
  SET(7L);
  Back();
  ++Calls;
}

/// Points the register at what looks like a frame, with a new caller each time.
void callWithData(void (*Back)(void)) {
  volatile long Data[2] = {0, ++Calls};
  SET(Data);
  Back();
  ++Calls;
}

static void (*Deepest)(void);
__attribute__((noinline)) static void descend(int Depth) {
  Depth ? descend(Depth - 1) : Deepest();
  ++Calls;
}

void callFromAfar(void (*Back)(void)) {
  Deepest = Back;
  descend(60);
  ++Calls;
}

/// A thread's routine, which no instrumented code has called.
void *callOften(void *Back) {
  for (int Round = 0; Round < 300000; ++Round)
    callWithData((void (*)(void))Back);
  return 0;
}
