// A tail call takes its caller out of every stack, and that caller is often the
// line that a report should name. So only those stay that could form a cycle,
// where a program may rely on them to run in bounded stack.
#ifndef DEADBYTE_PLUGIN_HEAP_TAILCALLS_H
#define DEADBYTE_PLUGIN_HEAP_TAILCALLS_H

namespace llvm {
class Module;
} // namespace llvm

namespace deadbyte {

/// Runs after the optimiser, which is what marks calls as tail calls.
void keepCallersInStacks(llvm::Module &M);

} // namespace deadbyte

#endif
