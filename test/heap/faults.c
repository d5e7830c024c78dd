// Each kind of fault names the faulty line, the free and the allocation, for
// blocks from no bytes to gigabytes. Without its fault, each case is silent.
// RUN: %deadbyte_cc -O0 %s -o %t.0
// RUN: %deadbyte_cc -O2 %s -o %t.2
// RUN: %python %S/Inputs/each_case.py %s %run %t.0
// RUN: %python %S/Inputs/each_case.py %s %run %t.2
#include "Inputs/cases.h"
#include <stdlib.h>
#include <string.h>

#define UNCHECKED __attribute__((noinline, no_sanitize("address")))
UNCHECKED static void scribble(char *At) { *At = 1; }
static volatile int Sink;

// CASE: read_after_free 24 5000 2000000 3000000000
// read_after_free: deadbyte: use-after-free: read of 4 bytes, 16 bytes into a freed [[#SIZE]]-byte block
// read_after_free: read_after_free {{.*}}faults.c:[[@LINE+7]]
// read_after_free: freed by {{.*}}faults.c:[[@LINE+5]]
// read_after_free: allocated by {{.*}}faults.c:[[@LINE+2]]
CASE(read_after_free) {
  int *Block = malloc(Size);
  Block[4] = 1;
  if (Bug) free(Block);
  Sink = Block[4];
  if (!Bug) free(Block);
}

// The pages of a big block go to the next one, which shows nothing of it.
// CASE: read_after_pages_moved 2000000 9000000
// read_after_pages_moved: deadbyte: use-after-free: read of 1 byte, 1500000 bytes into a freed [[#SIZE]]-byte block
// read_after_pages_moved: read_after_pages_moved {{.*}}faults.c:[[@LINE+10]]
CASE(read_after_pages_moved) {
  char *volatile Old = memset(malloc(Size), 1, Size);
  free(Old);
  char *volatile Zeroed = calloc(Size, 1);
  if (memchr(Zeroed, 1, Size)) abort();
  memset(Zeroed, 2, Size);
  free(Zeroed);
  char *volatile Fresh = malloc(Size - 100000);
  if (memchr(Fresh, 2, Size - 100000)) abort();
  Sink = (Bug ? Old : Fresh)[1500000];
  free(Fresh);
}

// CASE: dead_store_past_end 0 1 15 16 448 449 16384 1308672 1308673 5000000 3000000000
// dead_store_past_end: deadbyte: overflow: write of 1 byte, 0 bytes after a [[#SIZE]]-byte block
// dead_store_past_end: faults.c:[[@LINE+3]]
CASE(dead_store_past_end) {
  char *Block = malloc(Size + !Bug);
  Block[Size] = 1;
  free(Block);
}

// CASE: read_before_start 1 100 70000 5000000
// read_before_start: deadbyte: underflow: read of 1 byte, 1 byte before a [[#SIZE]]-byte block
CASE(read_before_start) {
  char *Block = calloc(Size, 1);
  Sink = Block[-Bug];
  free(Block);
}

// CASE: jump_over_pad 16 100
// jump_over_pad: deadbyte: overflow: write of 1 byte, {{.*}} after a [[#SIZE]]-byte block
CASE(jump_over_pad) {
  char *Block = malloc(Size);
  char *Neighbour = malloc(Size);
  Block[Bug * (2 * Size + 16)] = 1;
  free(Neighbour);
  free(Block);
}

// CASE: free_twice 0 24 5000000
// free_twice: deadbyte: double-free: free of a [[#SIZE]]-byte block that is already freed
// free_twice: faults.c:[[@LINE+5]]
// free_twice: freed by {{.*}}faults.c:[[@LINE+3]]
CASE(free_twice) {
  char *Block = malloc(Size);
  free(Block);
  if (Bug) free(Block);
}

// CASE: free_inside 24 5000000
// free_inside: deadbyte: invalid-free: free of a pointer 8 bytes into a [[#SIZE]]-byte block
CASE(free_inside) { free((char *)malloc(Size) + 8 * Bug); }

// CASE: free_variable 0
// free_variable: deadbyte: invalid-free: free of 0x{{.*}}, which is not in the heap
CASE(free_variable) { free(Bug ? &Size : NULL); }

// The optimiser would make one call of these two, and give it no line.
// CASE: like_branches 8
// like_branches: deadbyte: double-free
// like_branches: like_branches {{.*}}faults.c:[[@LINE+9]]
// like_branches: freed by {{.*}}faults.c:[[@LINE+4]]
CASE(like_branches) {
  char *Block = malloc(Size);
  if (Bug && Size == 8)
    free(Block);
  else if (Bug)
    free(Block);
  if (Size == 8)
    free(Block);
  else
    free(Block);
}

// CASE: free_global_or_unmapped 0 4096 70368744177664
// free_global_or_unmapped: deadbyte: invalid-free: free of 0x{{.*}}, which is not in the heap
CASE(free_global_or_unmapped) { free(!Bug ? NULL : Size ? (void *)Size : Cases); }

// CASE: stale_after_realloc 8 100000 8000000
// stale_after_realloc: deadbyte: use-after-free: write of 1 byte, 0 bytes into a freed [[#SIZE]]-byte block
CASE(stale_after_realloc) {
  char *Old = malloc(Size);
  char *New = realloc(Old, Size + 1);
  *(Bug ? Old : New) = 1;
  free(New);
}

// CASE: follow_fresh_pointer 64
// follow_fresh_pointer: deadbyte: uninitialized-pointer
// follow_fresh_pointer: faults.c:[[@LINE+4]]
CASE(follow_fresh_pointer) {
  volatile int **Block = malloc(Size);
  if (!Bug) Block[2] = &Sink;
  Sink = *Block[2];
  free(Block);
}

// CASE: unchecked_overflow 10 3000 5000000
// unchecked_overflow: deadbyte: overflow: {{.*}}after a [[#SIZE]]-byte block
// unchecked_overflow-DAG: at free
// unchecked_overflow-DAG: 01 fd fd
CASE(unchecked_overflow) {
  char *Block = malloc(Size);
  scribble(Block + Size - !Bug);
  free(Block);
}

// CASE: unchecked_write_after_free 10 3000 5000000
// unchecked_write_after_free: deadbyte: write-after-free: {{.*}}freed [[#SIZE]]-byte block
// unchecked_write_after_free-DAG: at exit
// unchecked_write_after_free-DAG: dd 01 dd
CASE(unchecked_write_after_free) {
  char *Block = malloc(Size);
  if (!Bug) scribble(Block + 3);
  free(Block);
  if (Bug) scribble(Block + 3);
}

static void freeMegabytes(long Count) {
  for (long I = 0; I < Count * 1024 * 1024 / 40000; ++I)
    free(calloc(40000 - 8, 1));
}

// CASE: write_found_at_eviction 40000
// write_found_at_eviction: deadbyte: write-after-free:
// write_found_at_eviction: at eviction
CASE(write_found_at_eviction) {
  char *Block = malloc(Size);
  free(Block);
  if (Bug) scribble(Block);
  freeMegabytes(300);
}

// CASE: read_long_after_free 40000
// read_long_after_free: deadbyte: use-after-free: read of 1 byte, 0 bytes into a freed [[#SIZE]]-byte block
CASE(read_long_after_free) {
  freeMegabytes(10);
  char *Block = calloc(Size, 1);
  if (Bug) free(Block);
  freeMegabytes(255);
  Sink = *Block;
  if (!Bug) free(Block);
}

// CASE: aligned_overflow 10 100000
// aligned_overflow: deadbyte: overflow: write of 1 byte, 0 bytes after a [[#SIZE]]-byte block
CASE(aligned_overflow) {
  char *Block = aligned_alloc(4096, Size);
  Block[Size - !Bug] = 1;
  free(Block);
}

struct Wide { long Words[8]; };
__attribute__((noinline)) long lastOf(struct Wide Copy) { return Copy.Words[7]; }

// CASE: pass_by_value 60
// pass_by_value: deadbyte: overflow: read of {{.*}}runs 4 bytes past its end
CASE(pass_by_value) {
  struct Wide *Block = calloc(Bug ? Size : 64, 1);
  Sink = lastOf(*Block);
  free(Block);
}

// CASE: freed_flag 1
// freed_flag: deadbyte: use-after-free: read of 1 byte
CASE(freed_flag) {
  _Bool *Flag = calloc(Size, 1);
  if (Bug) free(Flag);
  Sink = *Flag ? 3 : 5;
  if (!Bug) free(Flag);
}

// CASE: long_double 16
// long_double: deadbyte: use-after-free: read of {{10|16}} bytes
CASE(long_double) {
  long double *Block = calloc(Size, 1);
  if (Bug) free(Block);
  Sink = *Block;
  if (!Bug) free(Block);
}

// CASE: wild_loop 100
// wild_loop: deadbyte: underflow: write of
CASE(wild_loop) {
  int *Block = malloc(Size * sizeof *Block);
  for (long I = Size - 1; I >= Bug * -900000000L; --I)
    Block[I] = I;
  free(Block);
}

__attribute__((noinline)) static void dispose(void *Block) { free(Block); }
__attribute__((noinline)) static void finish(void *Block) { dispose(Block); }

// CASE: freed_through_tail_calls 8
// freed_through_tail_calls: freed by {{ *}}dispose {{.*}}< finish {{.*}}< freed_through_tail_calls
CASE(freed_through_tail_calls) {
  char *Block = calloc(Size, 1);
  finish(Block);
  if (Bug) Sink = *Block;
}

// CASE: allocated_in_libc 0
// allocated_in_libc: allocated by {{.*}}faults.c:[[@LINE+2]]
CASE(allocated_in_libc) {
  char *Block = strdup("text");
  Sink = Block[4 + Bug];
  free(Block);
}
