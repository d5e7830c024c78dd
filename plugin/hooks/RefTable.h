// Writes the table of abi/RefTable.h: for each retain the holder that it fills,
// and for each release those that it empties. With it a report can pair the
// two, and name a release that the program has not reached yet.
#ifndef DEADBYTE_PLUGIN_HOOKS_REFTABLE_H
#define DEADBYTE_PLUGIN_HOOKS_REFTABLE_H

#include "llvm/ADT/ArrayRef.h"

namespace llvm {
class Argument;
class Instruction;
class Module;
class Value;
} // namespace llvm

namespace deadbyte {

/// The object of a retain or release function.
struct CountedParameter {
  const llvm::Argument *Object;
  bool Takes;
};

/// A step in a watched count.
struct CountedWrite {
  const llvm::Instruction *Write;
  const llvm::Value *Object;
  bool Takes;
};

/// Runs before the hooks are put in.
void writeRefTable(llvm::Module &M, llvm::ArrayRef<CountedParameter> Parameters,
                   llvm::ArrayRef<CountedWrite> Writes);

} // namespace deadbyte

#endif
