// The memory outside the heap in which the program can hold pointers: all of
// it, less the runtime's own and the dead parts of stacks.
#ifndef DEADBYTE_RUNTIME_LEAK_ROOTS_H
#define DEADBYTE_RUNTIME_LEAK_ROOTS_H

#include "runtime/leak/World.h"

namespace deadbyte::leak {

enum class RootKind : unsigned char {
  /// Every pointer in it counts as one to the start of its block.
  Anchor,
  /// Registers and stacks.
  Temporary,
  Data,
  Protected,
};

struct Root : Range {
  RootKind Kind;
};

/// To be called on the thread that has the process's first stack.
void noteMainThread();

class Roots {
public:
  Roots(const StoppedWorld &World, const ThreadView &Self, Range CheckStack,
        MemoryReader &Reader);
  ~Roots();
  Roots(const Roots &) = delete;
  Roots &operator=(const Roots &) = delete;

  /// False if the mappings could not be listed.
  bool areKnown() const { return !Mappings.empty(); }
  /// The cheapest come first.
  const Vector<Root> &all() const { return List; }
  /// Adds the pointers that the kernel holds, which are slow to list.
  Root addKernelPointers();

private:
  const Mapping *mappingAt(uintptr_t Address) const;
  Range stackOf(uintptr_t Descriptor) const;
  void addThread(const ThreadView &Thread);
  void addEndedThread(uintptr_t Descriptor);
  void addEndedThreads();
  void forEachRemainder(FunctionRef<void(Range, const Mapping &)> Visit);

  MemoryReader &Reader;
  Vector<Mapping> Mappings;
  Vector<Range> Excluded;
  Vector<Root> List;
  Vector<uintptr_t> KernelPointers;
  Map<bool> Running;
};

} // namespace deadbyte::leak

#endif
