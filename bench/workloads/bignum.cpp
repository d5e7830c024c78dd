// Numeric loops: Boost.Multiprecision computes digits of pi with a spigot.
// HELD-OUT
#include <boost/multiprecision/cpp_int.hpp>
#include <cstdio>

using boost::multiprecision::cpp_int;

int main() {
  cpp_int Numerator = 1;
  cpp_int Accumulator = 0;
  cpp_int Denominator = 1;
  auto DigitAt = [&](unsigned Place) {
    cpp_int Quotient = (Numerator * Place + Accumulator) / Denominator;
    return Quotient.convert_to<unsigned>();
  };
  uint64_t Sum = 0;
  for (unsigned Term = 1, Digits = 0; Digits < 10000; ++Term) {
    Accumulator = (Accumulator + Numerator * 2) * (2 * Term + 1);
    Denominator *= 2 * Term + 1;
    Numerator *= Term;
    if (Numerator > Accumulator)
      continue;
    unsigned Digit = DigitAt(3);
    if (Digit != DigitAt(4))
      continue;
    Sum = (Sum * 31) + Digit;
    ++Digits;
    Accumulator = (Accumulator - Denominator * Digit) * 10;
    Numerator *= 10;
  }
  std::printf("%lu\n", Sum);
}
