// Finds the declarations that rules and annotations name, and marks them with
// annotations that Clang carries into the IR. It must see each before the code
// generator does.
#ifndef DEADBYTE_PLUGIN_FRONTEND_MATCHER_H
#define DEADBYTE_PLUGIN_FRONTEND_MATCHER_H

#include "plugin/rules/Annotation.h"
#include "plugin/rules/NamePattern.h"
#include "clang/AST/Decl.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringMap.h"

namespace deadbyte {

struct FunctionMatch {
  /// Empty if only `stored_in` found it, too late for a mark.
  std::string Mark;
  /// For each index into Rules::Functions, the function that the rule names:
  /// this one, or a virtual one that it overrides.
  std::map<unsigned, const clang::FunctionDecl *> Rules;
};

/// A `struct.field` of the rules, or an annotated field.
struct FieldUse {
  enum PurposeKind : uint8_t { Watch, WeakLink, Table, Slot };
  PurposeKind Purpose = Watch;
  /// Into Rules::Functions for a table or a slot, or else into Rules::Schemes.
  unsigned Index = 0;
  Written<FieldPath> Path;

  bool namesFunctions() const { return Purpose == Table || Purpose == Slot; }
};

struct FieldMatch {
  /// An index into Matches::Uses.
  unsigned Use = 0;
  const clang::RecordDecl *Record = nullptr;
  /// Empty unless the field is there, and is the first to be watched.
  std::string Mark;
};

struct Matches {
  /// By canonical declaration.
  llvm::MapVector<const clang::FunctionDecl *, FunctionMatch> Functions;
  std::vector<FieldUse> Uses;
  std::vector<FieldMatch> Fields;
};

class Matcher {
public:
  /// Annotations are added to Written. MarkPrefix keeps our marks apart from
  /// those of an imported module; if it is empty, nothing is marked.
  Matcher(Rules &Written, std::string MarkPrefix);

  /// Looks at one declaration, and not into it. Returns whether it matters.
  bool see(clang::Decl &Seen);
  const Matches &matches() const { return Found; }

private:
  /// Finds patterns by the unqualified name that they want.
  class PatternIndex {
  public:
    void add(llvm::StringRef Pattern, unsigned Value);
    llvm::SmallVector<unsigned> find(const clang::NamedDecl &Named) const;

  private:
    using Row = std::pair<NamePattern, unsigned>;
    llvm::StringMap<std::vector<Row>> ByName;
    std::vector<Row> Wildcards;
  };

  bool seeFunction(clang::FunctionDecl &Function);
  void findRules(const clang::FunctionDecl &Named, FunctionMatch &Match);
  bool seeType(const clang::NamedDecl &Named, const clang::RecordDecl *Record);
  bool seeRecord(const clang::RecordDecl &Record);
  bool seeInitializer(const clang::Stmt *Initializer);
  void matchField(unsigned Use, const clang::RecordDecl &Record);
  void matchSlot(const clang::FieldDecl &Field, unsigned Rule);
  void addUse(FieldUse Use);
  llvm::SmallVector<Annotated> annotationsOn(const clang::Decl &Seen);
  std::string newMark();

  Rules &Written;
  std::string MarkPrefix;
  unsigned MarkCount = 0;
  PatternIndex FunctionNames;
  PatternIndex TypeNames;
  Matches Found;
  /// By text and location, since redeclarations and instances repeat them.
  std::map<std::pair<std::string, uint64_t>, std::optional<Annotated>>
      Annotations;
  /// The uses that wait for the definition of a struct that a typedef names.
  llvm::DenseMap<const clang::Decl *, llvm::SmallVector<unsigned, 1>> Waiting;
  llvm::DenseSet<std::pair<const clang::Decl *, unsigned>> MatchedRecords;
  llvm::DenseSet<std::pair<const clang::Decl *, unsigned>> WatchedFields;
  llvm::DenseMap<const clang::FieldDecl *, llvm::SmallVector<unsigned, 1>>
      Tables;
  /// A made-up declaration of what each slot points at.
  llvm::DenseMap<const clang::FieldDecl *, const clang::FunctionDecl *> Slots;
};

} // namespace deadbyte

#endif
