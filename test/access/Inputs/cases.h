#pragma once
#include <string.h>

struct Case {
  void (*Real)(char *, long);
  void (*Model)(char *, long);
  const char *Text;
};
extern const struct Case Cases[];

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long u64;
typedef void *ptr;
typedef unsigned __int128 u128 __attribute__((aligned(8)));
typedef u32 v16 __attribute__((vector_size(16), aligned(4)));
typedef u32 v32 __attribute__((vector_size(32), aligned(4)));

extern u8 Flags[4096], Scratch[4096];
extern u64 Sum;
long stop(long N) __attribute__((const));
void freeBlock(void);
void modelFree(void);
void touch(const volatile void *Address, long Size);
