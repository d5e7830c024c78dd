// Writes the table of abi/RefTable.h: for each retain the holder that it fills,
// and for each release those that it empties. With it a report can pair the
// two, and name a release that the program has not reached yet.
#ifndef DEADBYTE_PLUGIN_HOOKS_REFTABLE_H
#define DEADBYTE_PLUGIN_HOOKS_REFTABLE_H

#include "plugin/hooks/RefUses.h"

namespace deadbyte {

/// Runs before the hooks are put in.
void writeRefTable(llvm::Module &M, const RefUses &Uses);

} // namespace deadbyte

#endif
