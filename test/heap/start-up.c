// The heap, its checks and its options work before any constructor has run, and
// the last checks wait for the last library's destructor.
// RUN: %clang -shared -fPIC -DLIBRARY %s -o %t.so
// RUN: %deadbyte_cc -O2 %s -o %t %t.so
// RUN: %deadbyte_cc -O2 -DSTATIC -static %s -o %t.static
// RUN: %python %S/Inputs/each_case.py %s %run %t
// RUN: %python %S/Inputs/each_case.py %s %run %t.static
//
// RUN: env DEADBYTE_OPTIONS=halt_on_error=0 not %run %t before_constructors 8 bug 2>&1 | grep 'main has run'
// RUN: env DEADBYTE_OPTIONS=halt_on_error=0 not %run %t.static before_constructors 8 bug 2>&1 | grep 'main has run'
//
// RUN: %run %t handler_of_earlier_library 0 bug 2>&1 | FileCheck %s --check-prefix=HANDLED --implicit-check-not=deadbyte:
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#if defined(LIBRARY) || defined(STATIC)
static unsigned long Disguised;
void freeAtUnload(void *Block) { Disguised = Block ? ~(unsigned long)Block : 0; }
__attribute__((destructor)) static void unload(void) {
  if (Disguised)
    free((void *)~Disguised);
}

static void leave(int Signal) { write(2, "handled\n", 8), _exit(0); }
__attribute__((constructor)) static void load(void) { signal(SIGSEGV, leave); }
#endif

#ifndef LIBRARY
#include "../leak/Inputs/leaks.h"
void freeAtUnload(void *Block);

static void early(int Argc, char **Argv, char **Environment) {
  if (strcmp(Argv[1], "before_constructors"))
    return;
  volatile char *Block = malloc(atol(Argv[2]));
  Block[atol(Argv[2]) - !!strcmp(Argv[3], "bug")] = 1;
  free((void *)Block);
}
__attribute__((section(".preinit_array"), used)) static void *Early = early;

// CASE: before_constructors 8 5000000
// before_constructors: deadbyte: overflow: write of 1 byte, 0 bytes after a [[#SIZE]]-byte block
// before_constructors: early {{.*}}start-up.c:[[@LINE-7]]
CASE(before_constructors) {
  if (Bug)
    fputs("main has run\n", stderr);
}

// A resolver runs before the calls to the runtime have been bound. These bytes
// look like poison, so a check of them would make such a call.
static unsigned char Features[] = {0xDD, 0xFD};
static unsigned char *volatile FeaturesAt = Features;
__attribute__((noinline)) static int hasFeature(unsigned char *At) { return *At == 0xDD; }
static int one(void) { return 1; }
static void *resolve(void) { return hasFeature(FeaturesAt) ? one : NULL; }
int chosen(void) __attribute__((ifunc("resolve")));
__attribute__((naked)) static void frameless(void) { __asm__("ret"); }

// CLEAN: resolver_and_naked_function 0
CASE(resolver_and_naked_function) {
  frameless();
  if (chosen() != 1)
    abort();
}

// CASE: freed_by_last_library 24
// freed_by_last_library: leak: 24 bytes
CASE(freed_by_last_library) {
  freeAtUnload(fresh(Size, Bug));
  scrub();
}

// HANDLED: handled
CASE(handler_of_earlier_library) { *(volatile long *)Size = 1; }
#endif
