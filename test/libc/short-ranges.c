// Short copies, fills and comparisons, which the runtime makes itself, give what
// a loop over bytes gives, also at the very end of a mapping.
// RUN: %deadbyte_cc -O1 -fno-builtin %s -o %t
// RUN: %run %t 2>&1 | count 0
// RUN: %deadbyte_cc -O1 %s -o %t
// RUN: %run %t 2>&1 | count 0
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { Page = 1 << 16, Window = 96 };

static unsigned char *lastBytesOfMapping(void) {
  unsigned char *Pages = mmap(0, 2 * Page, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(Pages + Page, Page);
  return Pages + Page - Window;
}

static int sign(int Number) { return (Number > 0) - (Number < 0); }

static int compare(const unsigned char *A, const unsigned char *B, size_t Size,
                   int StopsAtZero) {
  for (size_t I = 0; I < Size; ++I)
    if (A[I] != B[I] || (StopsAtZero && !A[I]))
      return sign(A[I] - B[I]);
  return 0;
}

static void scatter(unsigned char *Bytes) {
  for (int I = 0; I < Window; ++I)
    Bytes[I] = rand() % 32 ? 'a' : "\0b\x80\xFF\xDD\xFD"[rand() % 6];
  Bytes[Window - 1] = 0;
}

int main(void) {
  unsigned char *Left = lastBytesOfMapping(), *Right = lastBytesOfMapping();
  for (int Round = 0; Round < 40000; ++Round) {
    scatter(Left);
    scatter(Right);
    size_t Size = rand() % 40;
    size_t From = rand() % (Window - Size), To = rand() % (Window - Size);
    unsigned char *A = Left + From, *B = Right + To;
    assert(sign(memcmp(A, B, Size)) == compare(A, B, Size, 0));
    assert(sign(strcmp((char *)A, (char *)B)) == compare(A, B, Window, 1));
    assert(sign(strcoll((char *)A, (char *)B)) == compare(A, B, Window, 1));
    assert(sign(strncasecmp((char *)A, (char *)B, Size)) ==
           compare(A, B, Size, 1));
    assert(sign(strncmp((char *)A, (char *)B, Size)) == compare(A, B, Size, 1));

    unsigned char Expected[Window];
    for (size_t I = 0; I < Window; ++I)
      Expected[I] = Left[I - To < Size ? From + I - To : I];
    assert(memmove(Left + To, A, Size) == Left + To);
    assert(!compare(Left, Expected, Window, 0));

    for (size_t I = 0; I < Window; ++I)
      Expected[I] = I - To < Size ? A[I - To] : Right[I];
    assert(memcpy(B, A, Size) == B);
    assert(!compare(Right, Expected, Window, 0));

    for (size_t I = 0; I < Size; ++I)
      Expected[To + I] = Round;
    assert(memset(B, Round, Size) == B);
    assert(!compare(Right, Expected, Window, 0));
  }
}
