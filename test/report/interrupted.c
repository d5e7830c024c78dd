// A report survives what happens while it is being made.
//
// REQUIRES: native
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %deadbyte_cc -pthread -rdynamic %s -o app
// RUN: ./app fault correct 2>&1 | count 0
//
// RUN: %status 23 ./app fault 2>&1 | FileCheck %s --check-prefix=FAULT
// FAULT:      deadbyte: use-after-free: read of 1 byte
// FAULT-NEXT: deadbyte: error: this report was cut short by another fault
//
// The main thread exits with 0 as soon as the tool has started.
// RUN: mkfifo started
// RUN: echo '#!/bin/sh' > announce && chmod +x announce
// RUN: echo ': > started; exec %deadbyte "$@"' >> announce
// RUN: env DEADBYTE_OPTIONS=report_tool=./announce %status 23 ./app exit 2>&1 \
// RUN:   | FileCheck %s --check-prefix=EXIT
// EXIT: deadbyte: use-after-free: read of 1 byte
// EXIT: To stop where this block is allocated
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>

static volatile char *Block;
static volatile int *volatile Nowhere;
static volatile int Armed;

/// The runtime calls this while it takes a report's stack.
int _dl_find_object(void *Address, struct dl_find_object *Found) {
  if (Armed)
    Armed = 0, *Nowhere = 1;
  return -1;
}

static void *readBlock(void *Unused) { return (void *)(long)*Block; }

int main(int Argc, char **Argv) {
  Block = malloc(1);
  if (Argc == 2)
    free((void *)Block);
  if (Argv[1][0] == 'f') {
    Armed = 1;
    readBlock(NULL);
    Armed = 0;
    return 0;
  }
  pthread_t Reader;
  pthread_create(&Reader, NULL, readBlock, NULL);
  open("started", O_RDONLY);
}
