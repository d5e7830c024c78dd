// Works out what each rule means for the declarations that it matched, once the
// whole source file is known. A rule of the user's that fits none of them is a
// compile error; a preset's is left out, since libraries differ by version.
#ifndef DEADBYTE_PLUGIN_FRONTEND_BINDER_H
#define DEADBYTE_PLUGIN_FRONTEND_BINDER_H

#include "plugin/frontend/Matcher.h"
#include "plugin/rules/Bindings.h"

namespace clang {
class CompilerInstance;
} // namespace clang

namespace deadbyte {

void bindRules(const Rules &Written, const Matches &Found,
               clang::CompilerInstance &Compiler, Bindings &Into);

} // namespace deadbyte

#endif
