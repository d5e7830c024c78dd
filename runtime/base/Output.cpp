#include "runtime/base/Output.h"
#include "runtime/base/Bytes.h"

#include <stdarg.h>

namespace deadbyte {

void Output::append(Text Characters) {
  for (char Character : Characters)
    append(Character);
}

void Output::digits(uintptr_t Number, unsigned Base) {
  if (Number >= Base)
    digits(Number / Base, Base);
  append(HexDigits[Number % Base]);
}

void Output::formatWords(const char *Pattern, ...) {
  va_list Words;
  va_start(Words, Pattern);
  for (; *Pattern; ++Pattern)
    if (*Pattern == '%')
      put(*++Pattern, va_arg(Words, uintptr_t));
    else
      append(*Pattern);
  va_end(Words);
}

void Output::put(char Directive, uintptr_t Word) {
  if (Directive == 's')
    return append(Argument::textOf(Word));
  if (Directive == 'c')
    return append(static_cast<char>(Word));
  if (Directive == 'x') {
    append("0x");
    return digits(Word, 16);
  }
  if (Directive == 'd' && static_cast<intptr_t>(Word) < 0) {
    append('-');
    Word = -Word;
  }
  digits(Word, 10);
  if (Directive != 'b')
    return;
  append(" byte");
  if (Word != 1)
    append('s');
}

Output &Output::hexByte(unsigned char Byte) {
  return *this << HexDigits[Byte / 16] << HexDigits[Byte % 16];
}

#ifdef __linux__
void Output::append(char Character) {
  if (Size == Capacity && WhenFull)
    WhenFull(*this);
  if (Size < Capacity)
    Buffer[Size++] = Character;
}

/// The length of the multi-byte UTF-8 character that Rest starts with, or 0.
static size_t encodedLength(Text Rest) {
  auto Lead = static_cast<unsigned char>(Rest[0]);
  size_t Length = 2 + (Lead >= 0xE0) + (Lead >= 0xF0);
  if (Lead < 0xC2 || Lead > 0xF4 || Length > Rest.size())
    return 0;
  uint32_t Code = Lead & (0x7F >> Length);
  for (size_t I = 1; I < Length; ++I) {
    if ((Rest[I] & 0xC0) != 0x80)
      return 0;
    Code = (Code << 6) | (Rest[I] & 0x3F);
  }
  bool Overlong = Length > 2 && Code < (Length == 3 ? 0x800U : 0x10000U);
  bool Surrogate = Code >> 11 == 0xD800 >> 11;
  return Overlong || Surrogate || Code > 0x10FFFF ? 0 : Length;
}

Output &Output::operator<<(Quoted Characters) {
  *this << '"';
  for (Text Rest = Characters.Value; !Rest.empty();) {
    auto Byte = static_cast<unsigned char>(Rest[0]);
    size_t Length = encodedLength(Rest);
    if (Length)
      for (size_t I = 0; I < Length; ++I)
        *this << Rest[I];
    else if (Byte == '"' || Byte == '\\')
      *this << '\\' << Rest[0];
    else if (Byte < ' ' || Byte > '~')
      (*this << (Byte < 0x80 ? "\\u00" : "\\uf7")).hexByte(Byte);
    else
      *this << Rest[0];
    Rest = Rest.dropFront(max<size_t>(Length, 1));
  }
  return *this << '"';
}

const char *Output::terminated() {
  *this << '\0';
  Buffer[--Size] = '\0';
  return Buffer;
}

void Output::moveTo(char *NewBuffer, size_t NewCapacity) {
  copyBytes(NewBuffer, Buffer, Size);
  Buffer = NewBuffer;
  Capacity = NewCapacity;
}
#else
DEADBYTE_OUTLINE_IF_BARE void Output::append(char Character) {
  if (Size < Capacity) {
    char *Last = Buffer + Size++;
    Last[0] = Character;
    Last[1] = '\0';
  }
}
#endif

} // namespace deadbyte
