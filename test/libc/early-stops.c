// No check demands a byte that the C library leaves alone, or changes errno.
// RUN: %deadbyte_cc -w -O0 -fno-builtin %s -o %t && %run %t 2>&1 | count 0
// RUN: %deadbyte_cc -w -O2 %s -o %t && %run %t 2>&1 | count 0
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <printf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include <wchar.h>

static char Out[256];
static volatile size_t None = 0, Many = 100;
/// Three characters and no terminator; a freed block; a block of 4 bytes.
static char *Abc, *Freed, *Small;

static void searchesStopAtTheirMatch(void) {
  assert(strncmp(Abc, "abx", Many) < 0 && strcmp(Abc, "abd") < 0);
  assert(strncasecmp(Abc, "ABX", Many) < 0 && !strncmp(Abc, "abc", 3));
  assert(memchr(Abc, 'c', Many) && strchr(Abc, 'c') && strpbrk(Abc, "xc"));
  assert(strspn(Abc, "ab") == 2 && strcspn(Abc, "xc") == 2);
  assert(strnlen(Abc, 3) == 3 && strstr(Abc, "bc") == Abc + 1);
  assert(memccpy(Small, Abc, 'c', Many) && strtol(Abc, 0, 12) == 131);
  *Out = 0;
  assert(!strcmp(strncat(Out, Abc, 3), "abc"));
}

static void emptyRangesTakeAnyPointer(void) {
  char *Pointers[] = {Freed, Abc + 3, Abc - 1};
  for (int I = 0; I < 3; ++I) {
    char *P = Pointers[I];
    memmove(P, P, None);
    memset(P, 0, None);
    strncpy(P, P, None);
    assert(!memcmp(P, Abc, None) && !strncmp(P, Abc, None));
    assert(!memchr(P, 0, None) && !strnlen(P, None));
    assert(snprintf(P, None, "%.0s%.*s|", P, 0, P) == 1);
    assert(!fwrite(P, 1, None, stdout) && !write(1, P, None));
  }
}

static int printPair(FILE *To, const struct printf_info *Info,
                     const void *const *Arguments) {
  return 0;
}
static int takesTwo(const struct printf_info *Info, size_t Count, int *Types,
                    int *Sizes) {
  for (size_t I = 0; I < Count && I < 2; ++I)
    Types[I] = PA_POINTER;
  return 2;
}

static void formatsTouchOnlyWhatTheyUse(void) {
  errno = EDOM;
  assert(snprintf(Small, Many, "%.2s", Abc) == 2 && errno == EDOM);
  assert(sprintf(Small, "%.3s", Abc) == 3 && errno == EDOM);
  assert(snprintf(Out, 99, "%p %%s %m %s", Freed, (char *)0) > 0);
  assert(snprintf(Out, 99, "%2$.3s%1$p", Freed, Abc) > 0);
  assert(sscanf("1", "%d %d", Out, Freed) == 1);
  assert(sscanf("1", "%d,%n", Out, Freed) == 1);
  assert(sscanf("", "%s", Freed) == EOF && sscanf("x", "%d", Freed) == 0);
  assert(sscanf("abc def", "%99s %*s", Small, Freed) == 1);
  assert(sscanf("1 2", "%hd %hhd", Small + 2, Small + 3) == 2);
  assert(sscanf("1.5", "%f", Small) == 1);
  char **Slot = malloc(sizeof(char *));
  assert(sscanf("longer than a pointer", "%m[^\n]", Slot) == 1);
  free(*Slot);
  free(Slot);

  setlocale(LC_ALL, "C.UTF-8");
  wchar_t *Wide = wmemset(malloc(2 * sizeof(wchar_t)), 0x20AC, 2);
  snprintf(Out, 99, "%.6ls", Wide);
  free(Wide);

  register_printf_specifier('W', printPair, takesTwo);
  assert(snprintf(Out, 99, "%W%s", Freed, Freed, "a") == 1);
}

static void readsWriteOnlyWhatArrives(void) {
  int Pair[2];
  assert(socketpair(AF_UNIX, SOCK_DGRAM, 0, Pair) == 0);
  for (int I = 0; I < 3; ++I)
    assert(write(Pair[0], Abc, 3) == 3);
  assert(read(Pair[1], Small, Many) == 3);
  struct iovec Vectors[] = {{Small, 4}, {Freed, 4}};
  assert(readv(Pair[1], Vectors, 2) == 3);
  assert(recv(Pair[1], Small + 3, 1, MSG_TRUNC) == 3);
  socklen_t Length = 1;
  assert(getsockname(Pair[0], (void *)(Small + 3), &Length) == 0 && Length > 1);

  FILE *In = fmemopen("ab\ncd", 5, "r");
  assert(fgets(Small, Many, In) && fread(Small, 1, Many, In) == 2);
  assert(!fgets(Freed, Many, In));
  fclose(In);
}

static void badPointersStillFailInTheKernel(void) {
  void *volatile Nowhere = 0;
  assert(open(Nowhere, O_RDONLY) < 0 && errno == EFAULT);
  assert(stat("/", Nowhere) < 0 && errno == EFAULT);
  assert(writev(1, Nowhere, 1) < 0 && errno == EFAULT);
  assert(recvmsg(-1, Nowhere, 0) < 0 && sendmsg(-1, Nowhere, 0) < 0);
}

static void aGuardPageInABlockIsLeftAlone(void) {
  size_t Page = getpagesize();
  char *Block = strcpy(aligned_alloc(Page, 2 * Page), "abc");
  assert(mprotect(Block + Page, Page, PROT_NONE) == 0);
  assert(!strcmp(Block, "abc") && !strrchr(Block, 'x') && !strchr(Block, 'x'));
  assert(mprotect(Block + Page, Page, PROT_READ | PROT_WRITE) == 0);
  free(Block);
}

int main(void) {
  Abc = memcpy(malloc(3), "abc", 3);
  Small = malloc(4);
  free(Freed = malloc(8));
  searchesStopAtTheirMatch();
  emptyRangesTakeAnyPointer();
  formatsTouchOnlyWhatTheyUse();
  readsWriteOnlyWhatArrives();
  badPointersStillFailInTheKernel();
  aGuardPageInABlockIsLeftAlone();
}
