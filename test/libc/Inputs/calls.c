// Each case makes one call on a block that is just large enough. Run with no
// argument, the program makes every call that way. Run with one, it makes each
// again on a block that is a byte short and on a freed block, and prints which
// report it expects of each.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

static enum { Exact, Short, Freed } Mode;
static char Spare[256];
static wchar_t WideSpare[64];
static FILE *In, *Out;
static int Zero, Null, Pair[2];
static volatile long Sink;
// The optimiser must not see through these.
static const char *volatile Text = "abcdefg";
static const wchar_t *volatile WideText = L"abc";
static volatile size_t Eight = 8;

static void fill(char *Block, size_t Size, const void *Bytes) {
  for (size_t I = 0; I < Size; ++I)
    Block[I] = Bytes ? ((const char *)Bytes)[I] : 0;
  if (Mode == Freed)
    free(Block);
}

static int compare(const void *A, const void *B) { return A < B ? -1 : 1; }

#define WITH_LIST(Name, ...)                                                   \
  static int call_##Name(char *P, const char *Format, ...) {                   \
    va_list Rest;                                                              \
    va_start(Rest, Format);                                                    \
    int Result = Name(__VA_ARGS__, Rest);                                      \
    va_end(Rest);                                                              \
    return Result;                                                             \
  }
WITH_LIST(vsprintf, P, Format)
WITH_LIST(vsnprintf, P, 100, Format)
WITH_LIST(vfprintf, Out, Format)
WITH_LIST(vsscanf, P, Format)

static FILE *in(void) { return rewind(In), In; }
static int sent(void) { return send(Pair[0], "abcdefgh", 8, 0), Pair[1]; }
static int drained(long Result) { return recv(Pair[1], Spare, 99, 0) + Result; }
#define VECTORS (struct iovec[]){{Spare, 0}, {P, 8}}
#define MESSAGE &(struct msghdr){.msg_iov = VECTORS, .msg_iovlen = 2}
#define W ((wchar_t *)P)

#define RW(Kind, Size, Bytes, ...)                                             \
  if (++Case, Mode == Exact || Case == Chosen) {                               \
    size_t Given = Mode == Short ? Size - 1 : Size;                            \
    char *P = Mode == Short ? malloc(Size - 1) : malloc(Size);                 \
    fill(P, Given, Bytes);                                                     \
    if (Mode != Exact)                                                         \
      dprintf(2, "expect %s %s\n", Kind, #__VA_ARGS__);                        \
    Sink = (long)(__VA_ARGS__);                                                \
    if (Mode != Exact)                                                         \
      _exit(0);                                                                \
    free(P);                                                                   \
  }
#define READS(Size, Bytes, ...) RW("read", Size, Bytes, __VA_ARGS__)
#define WRITES(Size, ...) RW("write", Size, 0, __VA_ARGS__)
#define STRING(...) READS(8, "abcdefg", __VA_ARGS__)
#define UNTERMINATED(...) READS(8, "abcdefgh", __VA_ARGS__)
#define WIDE(...) READS(16, L"abc", __VA_ARGS__)

static int run(int Chosen) {
  int Case = 0;
  char *End;
  size_t Capacity = 8;
  WRITES(8, memcpy(P, Text, Eight))
  WRITES(8, memmove(P, Text, Eight))
  WRITES(8, mempcpy(P, Text, Eight))
  WRITES(8, memset(P, 1, Eight))
  WRITES(8, (explicit_bzero(P, Eight), 0))
  WRITES(8, memccpy(P, Text, 0, 100))
  WRITES(8, (qsort(P, Eight, 1, compare), 0))
  UNTERMINATED(memcpy(Spare, P, Eight))
  UNTERMINATED(memcmp(P, "zzzzzzzz", Eight))
  UNTERMINATED(memcmp("zzzzzzzz", P, Eight) == 0)
  UNTERMINATED(memchr(P, 'z', Eight))
  UNTERMINATED(memrchr(P, 'z', Eight))
  UNTERMINATED(memmem(P, Eight, "zz", 2))

  STRING(strlen(P))
  STRING(strcmp(P, Text))
  STRING(strcmp(Text, P))
  STRING(strcasecmp(P, "ABCDEFG"))
  STRING(strcasecmp("ABCDEFG", P))
  STRING(strcoll(P, Text))
  STRING(strverscmp(Text, P))
  STRING(strchr(P, 'z'))
  STRING(strrchr(P, 'a'))
  STRING(strchrnul(P, 'z'))
  STRING(strstr(P, "zz"))
  STRING(strstr(Text, P))
  STRING(strcasestr(P, "zz"))
  STRING(strspn(P, Text))
  STRING(strcspn(P, "yz"))
  STRING(strpbrk(P, "yz"))
  STRING(strtok(P, ","))
  STRING(strtok_r(P, ",", &End))
  STRING(End = P, strsep(&End, ","))
  STRING(strcpy(Spare, P))
  STRING(strcat(P, Text + 7))
  STRING(free(strdup(P)), 0)
  READS(40, "abcdefghijklmnopqrstuvwxyz0123456789ABC",
        strcmp(P, "abcdefghijklmnopqrstuvwxyz0123456789ABC"))
  UNTERMINATED(strnlen(P, Eight))
  UNTERMINATED(strncmp(P, "abcdefghi", Eight))
  UNTERMINATED(strncmp(P, "abcdefgzz", 3 * Eight))
  UNTERMINATED(strncasecmp(P, "ABCDEFGHI", Eight))
  UNTERMINATED(strncpy(Spare, P, Eight))
  UNTERMINATED(free(strndup(P, Eight)), 0)
  WRITES(8, strcpy(P, Text))
  WRITES(8, stpcpy(P, Text))
  WRITES(8, strncpy(P, Text + 6, Eight))
  WRITES(8, strxfrm(P, Text, 100))
  RW("any", 8, 0, strcat(P, Text))
  RW("any", 8, 0, strncat(P, "abcdefghijk", Eight - 1))

  READS(4, "123", strtol(P, 0, 10))
  READS(4, "123,", strtoull(P, &End, 10))
  READS(4, "   ", strtoimax(P, 0, 10))
  WRITES(8, strtol(Text, (char **)P, 10))
  READS(4, "1.5", strtod(P, 0))
  READS(4, "123,", atoi(P))
  READS(4, "1e2,", atof(P))

  WIDE(wcslen(W))
  WIDE(wcscmp(W, WideText))
  WIDE(wcschr(W, 'z'))
  WIDE(free(wcsdup(W)), 0)
  WIDE(wcstombs(Spare, W, 100))
  WRITES(16, wcscpy(W, WideText))
  WRITES(16, wcsncpy(W, WideText, Eight / 2))
  WRITES(16, wmemcpy(W, WideText, Eight / 2))
  WRITES(16, wmemset(W, 1, Eight / 2))
  WRITES(16, mbstowcs(W, Text + 4, Eight / 2))
  WRITES(16, swprintf(W, Eight / 2, L"%ls", WideText))
  RW("any", 16, 0, wcscat(W, WideText))

  STRING(fprintf(Out, P, 0))
  STRING(fprintf(Out, "%d %f %Lf %% %-*s|", 1, 2.0, 3.0L, 4, P))
  STRING(fprintf(Out, "%3$s %2$Lf %1$d", 1, 2.0L, P))
  STRING(fprintf(Out, "%.*s|", -1, P))
  STRING(fprintf(Out, "%d%d%d%d%d%d%d%f%f%f%f%f%f%f%f%f%hhd%s", 1, 2, 3, 4, 5, 6,
                 7, 1., 2., 3., 4., 5., 6., 7., 8., 9., 'c', P))
  STRING(dprintf(Null, "%s|", P))
  STRING(call_vfprintf(0, "%zu %s", Eight, P))
  STRING(snprintf(Spare, 3, "<%s>", P))
  STRING(swprintf(WideSpare, 64, L"%s", P))
  UNTERMINATED(fprintf(Out, "%.8s|", P))
  UNTERMINATED(fprintf(Out, "%.*s|", 8, P))
  UNTERMINATED(fprintf(Out, "%2$.*1$s|", 8, P))
  WIDE(fprintf(Out, "%ls|", W))
  READS(12, L"abc", fprintf(Out, "%.3ls|", W))
  WRITES(4, fprintf(Out, "a%n", (int *)P))
  WRITES(2, fprintf(Out, "a%hn", (short *)P))
  WRITES(8, sprintf(P, "%s%d", Text + 1, 1))
  WRITES(8, snprintf(P, Eight, "%s%s", Text, Text))
  WRITES(8, call_vsprintf(P, "%s", Text))
  WRITES(8, call_vsnprintf(P, "%s", Text))

  STRING(sscanf(P, "%3s", Spare))
  WRITES(8, sscanf(Text, "%s", P))
  WRITES(8, sscanf("1 abcdefg]", "%*d %[^]]", P))
  WRITES(8, sscanf("abcdefghij", "%8c", P))
  WRITES(4, sscanf("5% 6", "%d%% %d", (int *)Spare, (int *)P))
  WRITES(4, sscanf("5", "%d%n", (int *)Spare, (int *)P))
  WRITES(8, sscanf("5 6", "%2$lf %1$d", (int *)Spare, (double *)P))
  WRITES(16, sscanf("abc", "%ls", W))
  WRITES(7, fscanf(in(), "%s", P))
  WRITES(8, call_vsscanf("5", "%lld", P))

  STRING(fputs(P, Out))
  UNTERMINATED(fwrite(P, 2, Eight / 2, Out))
  WRITES(8, fread(P, 2, Eight / 2, in()))
  WRITES(8, fgets(P, Eight, in()))
  WRITES(8, (End = P, Capacity = 100, getline(&End, &Capacity, in())))
  READS(10, "/dev/null", fclose(fopen(P, "r")))
  READS(10, "/dev/null", close(open(P, O_RDONLY)))

  WRITES(8, read(Zero, P, Eight))
  WRITES(8, pread(Zero, P, Eight, 0))
  WRITES(8, readv(Zero, VECTORS, 2))
  WRITES(8, recv(sent(), P, Eight, 0))
  WRITES(8, recvfrom(sent(), P, Eight, 0, 0, 0))
  WRITES(8, recvmsg(sent(), MESSAGE, 0))
  UNTERMINATED(write(Null, P, Eight))
  UNTERMINATED(pwrite(Null, P, Eight, 0))
  UNTERMINATED(writev(Null, VECTORS, 2))
  UNTERMINATED(drained(send(Pair[0], P, Eight, 0)))
  UNTERMINATED(drained(sendto(Pair[0], P, Eight, 0, 0, 0)))
  UNTERMINATED(drained(sendmsg(Pair[0], MESSAGE, 0)))
  READS(16, 0, writev(Null, (struct iovec *)P, Eight / 8))
  WRITES(4, getsockopt(Pair[0], SOL_SOCKET, SO_TYPE, P, &(socklen_t){100}))
  WRITES(8, poll((struct pollfd *)P, Eight / 8, 0))
  WRITES(8, inet_ntop(AF_INET, "\1\2\3\4", P, Eight))
  WRITES(sizeof(struct stat), fstat(Null, (struct stat *)P))
  WRITES(5, strftime(P, 100, "%Y", &(struct tm){0}))
  WRITES(sizeof(struct tm), gmtime_r(&(time_t){0}, (struct tm *)P))
  WRITES(sizeof(pthread_mutex_t), pthread_mutex_init((void *)P, 0))
  return Case;
}

int main(int Argc, char **Argv) {
  Zero = open("/dev/zero", O_RDONLY);
  Null = open("/dev/null", O_WRONLY);
  Out = fdopen(Null, "w");
  In = fmemopen("abcdef\nghijkl", 13, "r");
  socketpair(AF_UNIX, SOCK_DGRAM, 0, Pair);
  int Cases = run(0);
  for (int Case = 1; Argc > 1 && Case <= Cases; ++Case) {
    for (Mode = Short; Mode <= Freed; ++Mode) {
      dprintf(2, "case %s\n", Mode == Short ? "overflow" : "use-after-free");
      if (!fork())
        run(Case);
      wait(0);
    }
  }
  fclose(In);
  fclose(Out);
}
