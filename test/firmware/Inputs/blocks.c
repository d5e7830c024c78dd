// Measures what each live block takes beyond its own bytes.
#include <deadbyte_firmware.h>
#include <stdio.h>
#include <stdlib.h>

static _Alignas(8) char Records[32 * 1024];
static size_t Used, Latest, Held;

/// Each piece is preceded by its size.
void *deadbyte_get_memory(size_t Size) {
  size_t *Piece = (size_t *)(Records + Used);
  Used += 8 + ((Size + 7) & ~7);
  Held += *Piece = Size;
  return Piece + 2;
}
void deadbyte_put_memory(void *Memory) { Held -= ((size_t *)Memory)[-2]; }

void *__real_malloc(size_t Size);

int main(void) {
  enum { Count = 640, Size = 12 };
  char *First = __real_malloc(Size);
  size_t PlainStep = (char *)__real_malloc(Size) - First;
  size_t Step = 0;
  for (int I = 0; I < Count; ++I) {
    size_t Address = (size_t)malloc(Size);
    Step = Address - Latest;
    Latest = Address;
  }
  printf("%u bytes a block, %u of pads\n", Held / Count, Step - PlainStep);
}
