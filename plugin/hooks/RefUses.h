// Gathers what one module does with references, before any hook is put in.
#ifndef DEADBYTE_PLUGIN_HOOKS_REFUSES_H
#define DEADBYTE_PLUGIN_HOOKS_REFUSES_H

#include "plugin/hooks/HookSite.h"
#include "plugin/hooks/WatchedWrites.h"

namespace deadbyte {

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

RefUses usesOf(const Bindings &Bound, llvm::ArrayRef<HookSite> Sites,
               llvm::ArrayRef<WatchedWrite> Writes);

/// Whether a scheme's reports gain from what the source says. A shared_ptr
/// names its holder as it runs, and lacks no retain.
bool needsEvidence(const BoundScheme &Scheme);

/// Whether a stolen reference leaves our sight. An instrumented library's later
/// release of it will be seen, but CPython's inline setters store into prebuilt
/// containers.
bool isHandOver(const HookSite &Site, const BoundScheme &Scheme);

} // namespace deadbyte

#endif
