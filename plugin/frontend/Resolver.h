// Gives the names in a rule their meaning: parameters, fields, globals and
// constants become numbers, offsets and loads.
#ifndef DEADBYTE_PLUGIN_FRONTEND_RESOLVER_H
#define DEADBYTE_PLUGIN_FRONTEND_RESOLVER_H

#include "plugin/frontend/Lookup.h"
#include "plugin/rules/Bindings.h"

namespace deadbyte {

/// Why a rule does not fit a declaration.
struct Misfit {
  std::string Cause;
  /// The file that defines the function may know more: a parameter's name, a
  /// struct's fields, a macro.
  bool MayFitElsewhere = false;
};

/// A value on its way from a root, through fields and pointers.
struct Cursor {
  BoundTerm Term;
  clang::QualType Type;
  /// Whether Term gives the address of the value, and not yet the value.
  bool InMemory = false;
  uint8_t BitOffset = 0;
  uint8_t BitWidth = 0;
};

/// A call that returns nothing has left the reason for takeMisfit().
class Resolver {
public:
  /// Names are looked up from Scope outwards. For a function, Named is the one
  /// whose parameter names count too, such as the method that it overrides.
  Resolver(const clang::Decl &Scope, const clang::FunctionDecl *Named,
           clang::Preprocessor &Macros);

  /// With no key, it is the left side of a condition. Pointee gets the type of
  /// what the operand points at.
  std::optional<BoundOperand> operand(const Operand &Terms,
                                      std::optional<Key> For,
                                      clang::QualType *Pointee = nullptr);
  /// For `struct.field`, Object becomes that struct if it said less.
  std::optional<CountField> count(const CountRule &Rule,
                                  clang::QualType &Object);
  /// Whether Object is the struct that Count names, or begins with one.
  bool isKindOf(clang::QualType Object, const FieldPath &Count);
  std::optional<int64_t> offsetOf(llvm::ArrayRef<std::string> Path,
                                  clang::QualType Object);
  std::optional<std::vector<Step>> typeName(const FieldPath &Path,
                                            clang::QualType Object);

  Misfit takeMisfit() { return std::exchange(Problem, {}); }

private:
  bool fail(const llvm::Twine &Cause, bool MayFitElsewhere = false);
  std::string quoted(clang::QualType Type) const;

  bool term(const Term &Written, Cursor &At);
  bool root(const Term &Written, Cursor &At);
  bool position(int64_t Index, Cursor &At);
  bool name(const Term &Written, Cursor &At);
  bool constantOrGlobal(llvm::StringRef Name, Cursor &At);
  bool unknownName(const Term &Written, Cursor &At);
  bool settle(std::optional<Key> For, Cursor &At);

  bool start(llvm::ArrayRef<std::string> Path, clang::QualType &Object,
             Cursor &At);
  bool field(llvm::StringRef Name, Cursor &At);
  bool dereference(Cursor &At);
  bool unwrap(Cursor &At);
  void load(Cursor &At) const;

  clang::ASTContext &Context;
  const clang::Decl &Scope;
  const clang::FunctionDecl *Function;
  const clang::FunctionDecl *Named;
  clang::Preprocessor &Macros;
  Misfit Problem;
};

} // namespace deadbyte

#endif
