// Watches the declarations go by, marks those that rules name, and at the end
// hands the code generator a variable that carries the bindings.
#ifndef DEADBYTE_PLUGIN_FRONTEND_CONSUMER_H
#define DEADBYTE_PLUGIN_FRONTEND_CONSUMER_H

#include "plugin/rules/Arguments.h"
#include "clang/AST/ASTConsumer.h"

namespace clang {
class CompilerInstance;
} // namespace clang

namespace deadbyte {

std::unique_ptr<clang::ASTConsumer>
createConsumer(clang::CompilerInstance &Compiler, Request Asked);

} // namespace deadbyte

#endif
