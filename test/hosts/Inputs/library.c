// Blocks cross between this library and its host in both directions.
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *Kept;
static volatile char Sink;

// This runs before dlopen returns.
__attribute__((constructor)) static void start(void) {
  free(strdup("from the C library"));
  Kept = malloc(8);
}
__attribute__((destructor)) static void end(void) { free(Kept); }

char *make(size_t Size) {
  return memset(malloc(Size), 'x', Size); // made here
}
char *grow(char *Block, size_t Size) { return realloc(Block, Size); }
void drop(char *Block) {
  free(Block); // dropped here
}
char *makeAligned(void) { return aligned_alloc(64, 64); }
size_t sizeOf(char *Block) { return malloc_usable_size(Block); }

/// Touches every byte, after making them all look like poison.
void use(char *Block, size_t Size) {
  memset(Block, 0xFD, Size);
  for (size_t I = 0; I < Size; ++I)
    Sink = Block[I];
}

void peek(char *Block) {
  Sink = Block[3]; // peeked here
}
void print(char *Block) { printf("%s|\n", Block); }
