// Reads rules from YAML. An entry whose name is already known adds to that one.
#ifndef DEADBYTE_PLUGIN_RULES_READER_H
#define DEADBYTE_PLUGIN_RULES_READER_H

#include "plugin/rules/Rules.h"

namespace deadbyte {

/// From.Place is the file's name. An error reads "file:line:column: cause".
llvm::Error readRules(llvm::StringRef Text, const Origin &From, Rules &Into);

/// Whether a key belongs to a scheme or a heap, and to no single function.
bool isSetting(Section In, llvm::StringRef Name);

} // namespace deadbyte

#endif
