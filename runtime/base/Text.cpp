#include "runtime/base/Text.h"

namespace deadbyte {

DEADBYTE_INLINE_IF_BARE const char *nthText(const char *First, unsigned Index) {
  while (Index)
    Index -= !*First++;
  return First;
}

#ifdef __linux__
bool Text::startsWith(Text Prefix) const {
  if (Prefix.Size > Size)
    return false;
  for (size_t I = 0; I < Prefix.Size; ++I)
    if (Data[I] != Prefix[I])
      return false;
  return true;
}

bool Text::contains(Text Part) const {
  for (size_t I = 0; I + Part.Size <= Size; ++I)
    if (dropFront(I).startsWith(Part))
      return true;
  return false;
}

Text Text::takeUntil(char Separator) {
  size_t Length = 0;
  while (Length < Size && Data[Length] != Separator)
    ++Length;
  Text Taken(Data, Length);
  *this = dropFront(min(Length + 1, Size));
  return Taken;
}

static unsigned digitValue(char Digit) {
  if (Digit >= '0' && Digit <= '9')
    return Digit - '0';
  int Lower = Digit | 0x20;
  return Lower >= 'a' && Lower <= 'f' ? Lower - 'a' + 10 : 16;
}

bool Text::toNumber(uint64_t &Number) const {
  unsigned Base = startsWith("0x") ? 16 : 10;
  Text Digits = dropFront(Base == 16 ? 2 : 0);
  uint64_t Value = 0;
  for (char Digit : Digits)
    if (digitValue(Digit) >= Base ||
        __builtin_mul_overflow(Value, Base, &Value) ||
        __builtin_add_overflow(Value, digitValue(Digit), &Value))
      return false;
  Number = Value;
  return !Digits.empty();
}
#else
size_t Text::size() const { return Data ? __builtin_strlen(Data) : 0; }

DEADBYTE_INLINE_IF_BARE bool operator==(Text Left, Text Right) {
  return Left.Data && Right.Data && !__builtin_strcmp(Left.Data, Right.Data);
}
#endif

} // namespace deadbyte
