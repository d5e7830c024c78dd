// A library that has its own thrd_create, with its own results, keeps it.
// RUN: %clang -shared -fPIC -DLIBRARY %s -o %t.so
// RUN: %deadbyte_cc %s %t.so -o %t
// RUN: %run %t
int thrd_create(long *Thread, int (*Routine)(void *), void *Argument);

#ifdef LIBRARY
int thrd_create(long *Thread, int (*Routine)(void *), void *Argument) { return 41 + Routine(Argument); }
#else
static int one(void *Unused) { return 1; }
int main(void) { return thrd_create(&(long){0}, one, 0) != 42; }
#endif
