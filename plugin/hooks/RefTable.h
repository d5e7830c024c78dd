// Writes the table of abi/RefTable.h: for each retain the holder that it fills,
// and for each release those that it empties. With it a report can pair the
// two, and name a release that the program has not reached yet.
#ifndef DEADBYTE_PLUGIN_HOOKS_REFTABLE_H
#define DEADBYTE_PLUGIN_HOOKS_REFTABLE_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class Argument;
class Function;
class Instruction;
class Module;
class Value;
} // namespace llvm

namespace deadbyte {

/// What one module does with references.
struct RefUses {
  struct Operation {
    llvm::StringRef Scheme;
    bool Takes;
    /// It is given the address of the pointer to its object.
    bool IsByAddress = false;
  };
  /// A step in a watched count.
  struct Write {
    const llvm::Instruction *At;
    const llvm::Value *Object;
    Operation Does;
  };

  /// The objects of the retain and release functions.
  llvm::SmallVector<std::pair<const llvm::Argument *, Operation>> Parameters;
  llvm::SmallVector<Write> Writes;
  /// The instrumented functions that steal a reference, and by which parameter.
  llvm::DenseMap<const llvm::Function *, unsigned> Stealers;
  llvm::SmallPtrSet<const llvm::Function *, 16> Lenders;
};

/// Runs before the hooks are put in.
void writeRefTable(llvm::Module &M, const RefUses &Uses);

} // namespace deadbyte

#endif
