// Image codecs: stb writes and reads PNG (with its own deflate) and JPEG.
// FLAGS: -lm
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#include "Random.h"
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { Width = 1024, Height = 768, Channels = 3 };

struct File {
  unsigned char *Bytes;
  int Size;
};

static void append(void *Context, void *Data, int Size) {
  struct File *To = Context;
  memcpy(To->Bytes + To->Size, Data, Size);
  To->Size += Size;
}

static unsigned long decode(struct File *From) {
  int Columns = 0;
  int Rows = 0;
  unsigned char *Pixels = stbi_load_from_memory(
      From->Bytes, From->Size, &Columns, &Rows, NULL, Channels);
  unsigned long Sum = From->Size;
  for (int I = 0; I < Columns * Rows * Channels; I += 97)
    Sum += Pixels[I];
  free(Pixels);
  From->Size = 0;
  return Sum;
}

int main(void) {
  uint64_t Seed = 1;
  unsigned char *Pixels = malloc(Width * Height * Channels);
  for (int I = 0; I < Width * Height * Channels; ++I) {
    int X = I / Channels % Width;
    int Y = I / Channels / Width;
    Pixels[I] = (X * (I % Channels + 1) / 4) + (X / 64 * Y / 8) +
                (nextRandom(&Seed) % 4);
  }
  struct File Encoded = {malloc(2 * Width * Height * Channels), 0};
  unsigned long Sum = 0;
  for (int Round = 0; Round < 6; ++Round) {
    stbi_write_png_to_func(append, &Encoded, Width, Height, Channels, Pixels,
                           0);
    Sum += decode(&Encoded);
    for (int Quality = 60; Quality < 100; Quality += 8) {
      stbi_write_jpg_to_func(append, &Encoded, Width, Height, Channels, Pixels,
                             Quality);
      Sum += decode(&Encoded);
    }
  }
  printf("%lu\n", Sum);
  free(Encoded.Bytes);
  free(Pixels);
}
