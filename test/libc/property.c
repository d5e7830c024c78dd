// Random calls on random blocks are reported exactly when a byte-by-byte model
// says that they leave their block.
// REQUIRES: native
// RUN: %deadbyte_cc -w -O0 -fno-builtin %s -o %t
// RUN: env DEADBYTE_OPTIONS=symbolize=0 %t
#define _GNU_SOURCE
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
  char *Block;
  char *At;
  size_t Room;
} Range;

enum { Copy, Set, Length, Compare, Folded, Find, CopyString, Print, Calls };
static char Spare[8192];

/// Mostly one letter, so that comparisons go far, with bytes that pass for
/// poison.
static Range randomRange(void) {
  size_t Size = rand() % (rand() % 4 ? 48 : 600);
  char *Block = malloc(Size);
  for (size_t I = 0; I < Size; ++I)
    Block[I] = rand() % (Size / 2 + 8) ? 'a' : "\0\0Ab\xDD\xFD"[rand() % 6];
  size_t Offset = rand() % 2 ? 0 : rand() % (Size + 1);
  return (Range){Block, Block + Offset, Size - Offset};
}

/// How many bytes a scan reads that stops at A or B; more than Room if it runs
/// out.
static size_t scan(Range In, size_t Limit, char A, char B) {
  size_t Count = 0;
  while (Count < Limit && Count++ < In.Room && In.At[Count - 1] != A &&
         In.At[Count - 1] != B)
    ;
  return Count;
}

static int isBad(int Call, Range A, Range B, size_t Size) {
  size_t Both = A.Room < B.Room ? A.Room : B.Room;
  size_t Same = 0;
  switch (Call) {
  case Copy:
    return Size > Both;
  case Set:
    return Size > A.Room;
  case Length:
  case Print:
    return scan(A, Size, 0, 0) > A.Room;
  case Find:
    return scan(A, -1, 0, 'b') > A.Room;
  case CopyString:
    return scan(B, -1, 0, 0) > Both;
  default:
    while (Same < Both && A.At[Same] &&
           (A.At[Same] == B.At[Same] ||
            (Call == Folded && tolower(A.At[Same]) == tolower(B.At[Same]))))
      ++Same;
    return Same == Both && Size > Both;
  }
}

/// Puts the string among directives that take a pointer and do not follow it.
static void print(Range A, size_t Size, unsigned Seed) {
  static const char *Others[] = {"%p", "%-+5lx", "%%%zu", "%m%#.3llo", "%hhd"};
  char Format[128] = "";
  long Arguments[8];
  int Place = rand_r(&Seed) % 7;
  for (int I = 0; I < 8; ++I) {
    Arguments[I] = I == Place ? Size : (long)(A.At + (I != Place + 1) * A.Room);
    if (I != Place + 1)
      strcat(Format, I == Place ? "%3.*s" : Others[rand_r(&Seed) % 5]);
  }
  snprintf(Spare, sizeof(Spare), Format, Arguments[0], Arguments[1],
           Arguments[2], Arguments[3], Arguments[4], Arguments[5], Arguments[6],
           Arguments[7]);
}

static void call(int Call, Range A, Range B, size_t Size, unsigned Seed) {
  switch (Call) {
  case Copy:
    return (void)memcpy(A.At, B.At, Size);
  case Set:
    return (void)memset(A.At, 0, Size);
  case Length:
    return (void)strnlen(A.At, Size);
  case Compare:
    return (void)strncmp(A.At, B.At, Size);
  case Folded:
    return (void)strncasecmp(A.At, B.At, Size);
  case Find:
    return (void)strchr(A.At, 'b');
  case CopyString:
    return (void)strcpy(A.At, B.At);
  case Print:
    return print(A, Size, Seed);
  }
}

int main(void) {
  srand(1);
  int Tried[Calls] = {0};
  for (int Round = 0; Round < 50000; ++Round) {
    Range A = randomRange();
    Range B = randomRange();
    int Call = Round % Calls;
    size_t Size = rand() % (A.Room + 40);
    int Status = 0;
    if (!isBad(Call, A, B, Size)) {
      call(Call, A, B, Size, Round);
    } else if (Tried[Call]++ < 80) {
      if (!fork()) {
        close(2);
        call(Call, A, B, Size, Round);
        // Ending in this way leaves out the search for damaged pads.
        execl("/bin/true", "true", (char *)0);
      }
      if (wait(&Status) < 0 || WEXITSTATUS(Status) != 23) {
        printf("round %d: call %d was not reported\n", Round, Call);
        return 1;
      }
    }
    free(A.Block);
    free(B.Block);
  }
  for (int Call = 0; Call < Calls; ++Call)
    if (Tried[Call] < 80)
      return 1;
}
