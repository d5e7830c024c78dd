// Walks a scanf format after the call, as far as its result shows that it got.
#include "runtime/libc/FormatReader.h"
#include "runtime/libc/SystemCheck.h"

namespace deadbyte::libc {
namespace {

struct Directive {
  size_t Position = 0;
  bool Assigns = true;
  bool Allocates = false;
  /// Whether text that must match stands before it.
  bool AfterText = false;
  size_t MaxCharacters = 0;
  Width Modifier = Width::Plain;
  int Conversion = 0;
};

template <typename Char> bool readNext(FormatReader<Char> &In, Directive &Out) {
  Out = {};
  for (; *In.At && (*In.At != '%' || In.At[1] == '%'); ++In.At) {
    Out.AfterText |= *In.At != ' ' && (*In.At < '\t' || *In.At > '\r');
    In.take('%');
  }
  if (!In.take('%'))
    return false;
  Out.Position = In.position();
  for (; *In.At == '*' || *In.At == '\'' || *In.At == 'I'; ++In.At)
    Out.Assigns &= *In.At != '*';
  Out.MaxCharacters = In.number();
  Out.Allocates = In.take('m');
  Out.Modifier = In.modifier();
  Out.Conversion = In.conversion();
  if (Out.Conversion == '[') {
    In.take('^');
    In.take(']');
    while (*In.At && *In.At != ']')
      ++In.At;
    return In.take(']');
  }
  // Before C99, %as allocated a string.
  return Out.Conversion && (Out.Conversion != 'a' ||
                            (*In.At != 's' && *In.At != 'S' && *In.At != '['));
}

/// False if the conversion is unknown.
bool checkTarget(const SystemCheck &Call, const Directive &Made, void *Target) {
  bool IsWide = Made.Modifier >= Width::Long || Made.Conversion == 'S' ||
                Made.Conversion == 'C';
  size_t Size = 0;
  switch (Made.Allocates ? 'p' : Made.Conversion) {
  case 's':
  case 'S':
  case '[':
    if (IsWide)
      Call.wroteString(static_cast<wchar_t *>(Target), Unlimited);
    else
      Call.wroteString(static_cast<char *>(Target), Unlimited);
    return true;
  case 'c':
  case 'C':
    Size = max<size_t>(Made.MaxCharacters, 1) * (IsWide ? sizeof(wchar_t) : 1);
    break;
  case 'p':
    Size = sizeof(void *);
    break;
    // clang-format off
  case 'd': case 'i': case 'u': case 'o': case 'x': case 'X': case 'b':
  case 'n':
    Size = sizeOfInteger(Made.Modifier);
    break;
  case 'a': case 'A': case 'e': case 'E': case 'f': case 'F': case 'g':
  case 'G':
    // clang-format on
    Size = Made.Modifier == Width::LongDouble ? sizeof(long double)
                                              : sizeOfInteger(Made.Modifier);
    break;
  default:
    return false;
  }
  Call.writes(Target, Size);
  return true;
}

} // namespace

template <typename Char>
void SystemCheck::assigned(int Result, const Char *Format, va_list Rest) const {
  FormatReader<Char> In{Format};
  size_t Turn = 0;
  for (Directive Each; Result >= 0 && readNext(In, Each);) {
    // %n is not counted, but nothing can fail between it and what was.
    if (!Result && (Each.Conversion != 'n' || Each.AfterText))
      return;
    if (!Each.Assigns)
      continue;
    Result -= Each.Conversion != 'n';
    va_list From;
    va_copy(From, Rest);
    void *Target = nullptr;
    for (size_t I = Each.Position ? Each.Position : ++Turn; I; --I)
      Target = va_arg(From, void *);
    va_end(From);
    if (!checkTarget(*this, Each, Target))
      return;
  }
}
template void SystemCheck::assigned(int, const char *, va_list) const;
template void SystemCheck::assigned(int, const wchar_t *, va_list) const;

} // namespace deadbyte::libc
