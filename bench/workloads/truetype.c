// Graphics: stb_truetype rasterises a font at many sizes.
// HELD-OUT
// FLAGS: -lm
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb/stb_truetype.h>
#include <stdio.h>

int main(void) {
  enum { Room = 1 << 20 };
  FILE *File = fopen("/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf", "rb");
  if (!File)
    return 1;
  unsigned char *Bytes = malloc(Room);
  unsigned long Sum = fread(Bytes, 1, Room, File);
  fclose(File);
  stbtt_fontinfo Font;
  stbtt_InitFont(&Font, Bytes, 0);
  for (int Size = 8; Size < 120; ++Size) {
    float Scale = stbtt_ScaleForPixelHeight(&Font, (float)Size);
    for (int Glyph = 0; Glyph < 2000; ++Glyph) {
      int Width = 0;
      int Height = 0;
      unsigned char *Bitmap = stbtt_GetGlyphBitmap(&Font, Scale, Scale, Glyph,
                                                   &Width, &Height, NULL, NULL);
      for (int I = 0; I < Width * Height; I += 7)
        Sum += Bitmap[I];
      stbtt_FreeBitmap(Bitmap, NULL);
    }
  }
  printf("%lu\n", Sum);
  free(Bytes);
}
