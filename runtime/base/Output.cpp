#include "runtime/base/Output.h"
#include "runtime/base/Bytes.h"

#include <stdarg.h>

namespace deadbyte {

static char digitOf(unsigned Value) {
  return static_cast<char>(Value + (Value < 10 ? '0' : 'a' - 10));
}

Output &Output::operator<<(char Character) {
  if (Size == Capacity && WhenFull)
    WhenFull(*this);
  if (Size < Capacity)
    Buffer[Size++] = Character;
  return *this;
}

Output &Output::operator<<(Text Characters) {
  for (char Character : Characters)
    *this << Character;
  return *this;
}

Output &Output::digits(uintptr_t Number, unsigned Base) {
  if (Number >= Base)
    digits(Number / Base, Base);
  return *this << digitOf(Number % Base);
}

Output &Output::operator<<(Hex Number) {
  return (*this << "0x").digits(Number.Value, 16);
}

Output &Output::operator<<(ByteCount Count) {
  *this << Count.Value << " byte";
  return Count.Value == 1 ? *this : *this << 's';
}

Output &Output::formatWords(const char *Pattern, ...) {
  va_list Words;
  va_start(Words, Pattern);
  for (; *Pattern; ++Pattern)
    if (*Pattern == '%')
      put(*++Pattern, va_arg(Words, uintptr_t));
    else
      *this << *Pattern;
  va_end(Words);
  return *this;
}

Output &Output::put(char Directive, uintptr_t Word) {
  switch (Directive) {
  case 's':
    return *this << Argument::textOf(Word);
  case 'x':
    return *this << Hex{Word};
  case 'b':
    return *this << ByteCount{Word};
  case 'c':
    return *this << static_cast<char>(Word);
  case 'd':
    return *this << static_cast<intptr_t>(Word);
  default:
    return *this << Word;
  }
}

Output &Output::hexByte(unsigned char Byte) {
  return digits(Byte >> 4, 16).digits(Byte & 15, 16);
}

#ifdef __linux__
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
#else
static size_t encodedLength(Text /*Rest*/) { return 0; }
#endif

Output &Output::operator<<(Quoted Characters) {
  *this << '"';
  for (Text Rest = Characters.Value; !Rest.empty();) {
    auto Byte = static_cast<unsigned char>(Rest[0]);
    size_t Length = encodedLength(Rest);
    const bool IsSpecial = Byte == '"' || Byte == '\\';
    if (Length)
      for (size_t I = 0; I < Length; ++I)
        *this << Rest[I];
    else if (IsHosted && IsSpecial)
      *this << '\\' << Rest[0];
    else if (IsSpecial || Byte < ' ' || (IsHosted && Byte > '~'))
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

} // namespace deadbyte
