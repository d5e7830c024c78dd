// What the body of an allocator's function shows about it, before any hook has
// gone in and before it is optimised.
#ifndef DEADBYTE_PLUGIN_HOOKS_POOLBODY_H
#define DEADBYTE_PLUGIN_HOOKS_POOLBODY_H

#include "llvm/ADT/SmallVector.h"

namespace llvm {
class Argument;
class Function;
class Use;
} // namespace llvm

namespace deadbyte {

/// Whether a free does nothing but move marks in its pool, as a stack's does.
/// It then has no way to remember a block, and must hear of each in its turn.
bool onlyMovesMarks(llvm::Function &Free, const llvm::Argument *Pool);

/// The limit of a parameter, if its function aborts or throws beyond a
/// constant.
uint64_t largestAccepted(llvm::Argument &Size);

/// The branches by which an allocation gives up, never to return, before it has
/// changed anything. From there it can be tried again.
llvm::SmallVector<llvm::Use *> earlyFailuresOf(llvm::Function &Alloc);

} // namespace deadbyte

#endif
