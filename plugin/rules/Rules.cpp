#include "plugin/rules/Rules.h"

using namespace llvm;

namespace deadbyte {

Section sectionOf(Role Which) {
  static constexpr Section Sections[] = {
#define DEADBYTE_ROLE(Enumerator, In, Name, Required, Optional) Section::In,
#include "plugin/rules/Vocabulary.def"
  };
  return Sections[static_cast<unsigned>(Which)];
}

StringRef nameOf(Role Which) {
  static constexpr StringLiteral Names[] = {
#define DEADBYTE_ROLE(Enumerator, In, Name, Required, Optional) Name,
#include "plugin/rules/Vocabulary.def"
  };
  return Names[static_cast<unsigned>(Which)];
}

StringRef nameOf(Key Which) {
  static constexpr StringLiteral Names[] = {
#define DEADBYTE_KEY(Enumerator, Name) Name,
#include "plugin/rules/Vocabulary.def"
  };
  return Names[static_cast<unsigned>(Which)];
}

bool isQuantity(Key Which) {
  return Which == Key::Size || Which == Key::OldSize || Which == Key::Align;
}

} // namespace deadbyte
