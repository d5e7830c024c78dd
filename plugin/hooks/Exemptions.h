// The functions that opted out of access checks, by an attribute or an ignore
// list. Their allocations and their rules still count.
#ifndef DEADBYTE_PLUGIN_HOOKS_EXEMPTIONS_H
#define DEADBYTE_PLUGIN_HOOKS_EXEMPTIONS_H

#include "plugin/hooks/Marks.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace deadbyte {

class Exemptions {
public:
  Exemptions(llvm::Module &M, const Bindings &Bound,
             const FunctionMarks &Marks);

  bool contains(const llvm::Function &F) const { return Exempt.contains(&F); }

private:
  llvm::SmallPtrSet<const llvm::Function *, 8> Exempt;
};

} // namespace deadbyte

#endif
