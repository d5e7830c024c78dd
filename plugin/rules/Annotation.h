// Reads the annotations of deadbyte.h. Each is turned into the YAML that says
// the same, so that both spellings have one reader.
#ifndef DEADBYTE_PLUGIN_RULES_ANNOTATION_H
#define DEADBYTE_PLUGIN_RULES_ANNOTATION_H

#include "plugin/rules/Rules.h"

namespace deadbyte {

struct Annotated {
  enum TargetKind : uint8_t { Function, WatchedField, WeakLink };
  TargetKind Target = Function;
  /// Into Functions for a function, and into Schemes for a field.
  unsigned Index = 0;
};

/// Text is like "retain:obj, object=o, count=rc".
llvm::Expected<Annotated> readAnnotation(llvm::StringRef Text,
                                         uint64_t Location, Rules &Into);

} // namespace deadbyte

#endif
