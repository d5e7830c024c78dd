// Reads the parts that the directives of printf and scanf have in common.
#ifndef DEADBYTE_RUNTIME_LIBC_FORMATREADER_H
#define DEADBYTE_RUNTIME_LIBC_FORMATREADER_H

#include "runtime/base/Basics.h"

namespace deadbyte::libc {

/// A length modifier. On the supported systems, all that widen an integer make
/// it a long.
enum class Width : unsigned char { Char, Short, Plain, Long, LongDouble };

constexpr size_t sizeOfInteger(Width Modifier) {
  return min(size_t{1} << static_cast<unsigned>(Modifier), sizeof(long));
}

template <typename Char> struct FormatReader {
  const Char *At;

  bool take(char Wanted) {
    if (*At != static_cast<Char>(Wanted)) [[likely]]
      return false;
    ++At;
    return true;
  }
  bool atDigit() const { return *At >= '0' && *At <= '9'; }
  /// 0 if there are no digits.
  size_t number() {
    size_t Value = 0;
    while (atDigit())
      Value = (Value * 10) + (*At++ - '0');
    return Value;
  }
  /// The N of "N$", or 0.
  size_t position() {
    const Char *Start = At;
    size_t Value = number();
    if (Value && take('$'))
      return Value;
    At = Start;
    return 0;
  }
  /// 0 at the end of the format, and for what is not ASCII.
  int conversion() {
    Char Letter = *At++;
    return Letter & ~0x7F ? 0 : static_cast<unsigned char>(Letter);
  }
  Width modifier() {
    switch (*At++) {
    case 'h':
      return take('h') ? Width::Char : Width::Short;
    case 'l':
      return take('l') ? Width::LongDouble : Width::Long;
    case 'L':
    case 'q':
      return Width::LongDouble;
    case 'j':
    case 'z':
    case 'Z':
    case 't':
      return Width::Long;
    default:
      --At;
      return Width::Plain;
    }
  }
};

} // namespace deadbyte::libc

#endif
