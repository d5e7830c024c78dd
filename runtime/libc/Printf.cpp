// Walks a printf format beside its arguments. The walk ends at a conversion
// that it does not know, since the program may have registered its own.
#include "runtime/libc/FormatReader.h"
#include "runtime/libc/Next.h"
#include "runtime/libc/SystemCheck.h"

#include <errno.h>
#include <stdio.h>

namespace deadbyte::libc {
namespace {

/// How an argument is passed.
enum class Passed : unsigned char {
  Unknown,
  Nothing,
  Word,
  Double,
  LongDouble
};

/// An argument's position counts from 1; InTurn stands for the next one.
constexpr size_t InTurn = 0;
constexpr size_t NoArgument = SIZE_MAX;

struct Directive {
  size_t Position = InTurn;
  size_t WidthPosition = NoArgument;
  size_t PrecisionPosition = NoArgument;
  size_t Precision = Unlimited;
  Width Modifier = Width::Plain;
  Passed Value = Passed::Unknown;
  int Conversion = 0;
};

Passed passedFor(int Conversion, Width Modifier) {
  switch (Conversion) {
  case '%':
  case 'm':
    return Passed::Nothing;
    // clang-format off
  case 'd': case 'i': case 'u': case 'o': case 'x': case 'X': case 'b':
  case 'B': case 'c': case 'C': case 'p': case 's': case 'S': case 'n':
    return Passed::Word;
  case 'a': case 'A': case 'e': case 'E': case 'f': case 'F': case 'g':
  case 'G':
    // clang-format on
    return Modifier == Width::LongDouble ? Passed::LongDouble : Passed::Double;
  default:
    return Passed::Unknown;
  }
}

template <typename Char>
DEADBYTE_INLINE void readUpToModifier(FormatReader<Char> &In, Directive &Out) {
  Out.Position = In.position();
  while (In.take('-') || In.take('+') || In.take(' ') || In.take('#') ||
         In.take('0') || In.take('\'') || In.take('I'))
    ;
  if (In.take('*'))
    Out.WidthPosition = In.position();
  else
    In.number();
  if (!In.take('.'))
    return;
  if (In.take('*'))
    Out.PrecisionPosition = In.position();
  else
    Out.Precision = In.number();
}

template <typename Char>
DEADBYTE_INLINE bool readNext(FormatReader<Char> &In, Directive &Out) {
  while (*In.At && *In.At != '%')
    ++In.At;
  if (!In.take('%'))
    return false;
  Out = {};
  if (*In.At < 'a')
    readUpToModifier(In, Out);
  Out.Modifier = In.modifier();
  Out.Conversion = In.conversion();
  Out.Value = passedFor(Out.Conversion, Out.Modifier);
  return Out.Value != Passed::Unknown;
}

uintptr_t takeArgument(va_list &From, Passed How) {
  if (How == Passed::Double)
    va_arg(From, double);
  else if (How == Passed::LongDouble)
    va_arg(From, long double);
  return How == Passed::Word ? va_arg(From, uintptr_t) : 0;
}

template <typename Char> Passed passedAt(const Char *Format, size_t Position) {
  FormatReader<Char> In{Format};
  for (Directive Each; readNext(In, Each);) {
    if (Each.WidthPosition == Position || Each.PrecisionPosition == Position)
      return Passed::Word;
    if (Each.Position == Position && Each.Value != Passed::Nothing)
      return Each.Value;
  }
  return Passed::Unknown;
}

/// 0 if the format does not say how to step over the arguments before it.
template <typename Char>
uintptr_t argumentAt(const Char *Format, va_list Rest, size_t Position) {
  va_list From;
  va_copy(From, Rest);
  uintptr_t Value = 0;
  for (size_t I = 1; I <= Position; ++I) {
    Passed How = passedAt(Format, I);
    Value = takeArgument(From, How);
    if (How == Passed::Unknown)
      break;
  }
  va_end(From);
  return Value;
}

} // namespace

template <typename Char>
void SystemCheck::prints(const Char *Format, va_list Rest) const {
  string(Format);
  if (!Format || !reachOf(Format))
    return;
  va_list Remaining;
  va_copy(Remaining, Rest);
  auto Fetch = [&](size_t Position, Passed How) {
    return Position == InTurn ? takeArgument(Remaining, How)
                              : argumentAt(Format, Rest, Position);
  };
  FormatReader<Char> In{Format};
  for (Directive Each; readNext(In, Each);) {
    if (Each.WidthPosition != NoArgument)
      Fetch(Each.WidthPosition, Passed::Word);
    if (Each.PrecisionPosition != NoArgument) {
      int Given = Fetch(Each.PrecisionPosition, Passed::Word);
      Each.Precision = Given < 0 ? Unlimited : Given;
    }
    uintptr_t Value = Fetch(Each.Position, Each.Value);
    bool IsWide = Each.Conversion == 'S' || Each.Modifier >= Width::Long;
    if (Each.Conversion == 'n')
      writes(pointerTo(Value), sizeOfInteger(Each.Modifier));
    else if (Each.Conversion != 's' && Each.Conversion != 'S')
      continue;
    else if (!IsWide)
      string(pointerTo<char>(Value), Each.Precision);
    else if (sizeof(Char) == 1)
      encodes(pointerTo<wchar_t>(Value), Each.Precision);
    else
      string(pointerTo<wchar_t>(Value), Each.Precision);
  }
  va_end(Remaining);
}
template void SystemCheck::prints(const char *, va_list) const;
template void SystemCheck::prints(const wchar_t *, va_list) const;

/// Measures the output beforehand, because a fortified call that overflows does
/// not return.
void SystemCheck::printsTo(char *To, size_t Limit, const char *Format,
                           va_list Rest) const {
  prints(Format, Rest);
  if (room(To) >= Limit ||
      (Limit != Unlimited && isValidRange(addressOf(To), Limit)))
    return;
  va_list Copy;
  va_copy(Copy, Rest);
  int Saved = errno;
  // glibc is slow to count what does not fit.
  char Scratch[256];
  int Length = DEADBYTE_NEXT(vsnprintf)(Scratch, sizeof(Scratch), Format, Copy);
  errno = Saved;
  va_end(Copy);
  if (Length >= 0)
    writes(To, min(Length + size_t{1}, Limit));
}

} // namespace deadbyte::libc
