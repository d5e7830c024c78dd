// No size of page is assumed, and a tag in a pointer's top byte changes nothing.
// REQUIRES: aarch64
// RUN: %deadbyte_cc -O2 %s -o %t
// RUN: %python %S/Inputs/each_case.py %s %run %t
//
// With these sizes qemu's mincore and list of mappings are wrong, and the leak
// check relies on them.
// DEFINE: %{with} = env DEADBYTE_OPTIONS=detect_leaks=0 QEMU_PAGESIZE
// RUN: %deadbyte_cc -O2 -w -static %S/../hosts/allocator-contract.c -o %t.contract
// RUN: %{with}=16384 %run %t.contract 2>&1 | count 0
// RUN: %{with}=65536 %run %t.contract 2>&1 | count 0
// RUN: %{with}=16384 %python %S/Inputs/each_case.py %s %run %t
// RUN: %{with}=65536 %python %S/Inputs/each_case.py %s %run %t
#include "Inputs/cases.h"
#include <stdint.h>
#include <string.h>

static char *volatile Global;
static char *tagged(void *Block) { return (char *)((uintptr_t)Block | 0x2AULL << 56); }

// CASE: past_end 8 20000 5000000
// past_end: deadbyte: overflow: write of 1 byte, 0 bytes after a [[#SIZE]]-byte block
CASE(past_end) { (Global = malloc(Size))[Size - !Bug] = 1; }

// CASE: stale 8 20000 5000000
// stale: deadbyte: use-after-free: write of 1 byte, 0 bytes into a freed [[#SIZE]]-byte block
CASE(stale) {
  Global = malloc(Size);
  if (Bug)
    free(Global);
  *Global = 1;
}

// CASE: tagged_past_end 8 5000000
// tagged_past_end: deadbyte: overflow: write of 1 byte, 0 bytes after a [[#SIZE]]-byte block
CASE(tagged_past_end) { (Global = tagged(malloc(Size)))[Size - !Bug] = 1; }

// CASE: tagged_stale 8 5000000
// tagged_stale: deadbyte: use-after-free: read of 1 byte, 0 bytes into a freed [[#SIZE]]-byte block
CASE(tagged_stale) {
  char *Block = malloc(Size);
  Global = tagged(Block);
  if (Bug)
    free(Block);
  exit(*Global == 1);
}

// CASE: tagged_range 8 20000
// tagged_range: deadbyte: overflow: write of [[#SIZE + 1]] bytes by memset
CASE(tagged_range) { memset(Global = tagged(malloc(Size)), 1, Size + Bug); }
