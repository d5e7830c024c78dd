#include "common/Spelling.h"

using namespace llvm;

namespace deadbyte {

std::string didYouMean(StringRef Given, ArrayRef<StringRef> Choices) {
  constexpr size_t Longest = 128;
  Given = Given.take_front(Longest);
  // A part of a name is nearer to it than a short name that it is unlike.
  const auto Distance = [&](StringRef Known) {
    return Given.size() > 2 && Known.contains_insensitive(Given)
               ? 1
               : Given.edit_distance_insensitive(Known);
  };
  const auto *Nearest = min_element(Choices, [&](StringRef A, StringRef B) {
    return Distance(A) < Distance(B);
  });
  return Nearest == Choices.end() ? ""
                                  : "; did you mean '" + Nearest->str() + "'?";
}

} // namespace deadbyte
