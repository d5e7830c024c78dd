// From declarations to the names that rules use, and back.
#ifndef DEADBYTE_PLUGIN_FRONTEND_LOOKUP_H
#define DEADBYTE_PLUGIN_FRONTEND_LOOKUP_H

#include "clang/AST/Decl.h"

namespace clang {
class Preprocessor;
} // namespace clang

namespace deadbyte {

/// Without template arguments, ABI tags, and inline or unnamed namespaces.
std::string unqualifiedName(const clang::NamedDecl &Named);
llvm::SmallVector<std::string> qualifiedName(const clang::NamedDecl &Named);
/// Whether `this` is the function's first parameter.
bool hasThis(const clang::FunctionDecl &Function);

// These search from a function or a struct outwards, and may find nothing.
/// A variable or an enumerator.
const clang::ValueDecl *findValue(const clang::Decl &From,
                                  llvm::StringRef Name);
clang::QualType findType(const clang::Decl &From, llvm::StringRef Name);
const clang::TemplateArgument *templateArgument(const clang::Decl &From,
                                                llvm::StringRef Name);
/// The value of a macro that is one integer, perhaps in parentheses.
std::optional<int64_t> macroValue(clang::Preprocessor &Macros,
                                  llvm::StringRef Name);

struct Member {
  const clang::FieldDecl *Field;
  /// The struct that was searched, or one of its bases.
  const clang::RecordDecl *DeclaredIn;
  uint64_t OffsetBits;
};

/// Null unless the type is a struct whose fields are known here.
const clang::RecordDecl *definitionOf(clang::QualType Type);
/// Every field that a name reaches in a struct, its own before its bases'. The
/// place of a virtual base is not fixed, so those are left out.
llvm::SmallVector<Member> membersOf(const clang::RecordDecl &Record);
std::optional<Member> findMember(const clang::RecordDecl &Record,
                                 llvm::StringRef Name);

} // namespace deadbyte

#endif
