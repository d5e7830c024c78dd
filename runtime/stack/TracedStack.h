// The stack whose quick hash is not known. That hash follows frame pointers,
// which prebuilt code may not keep, so this walk asks the unwind tables about
// each frame, and judges whether the hash may stand for the stack from now on.
#ifndef DEADBYTE_RUNTIME_STACK_TRACEDSTACK_H
#define DEADBYTE_RUNTIME_STACK_TRACEDSTACK_H

#include "runtime/stack/HashCache.h"
#include "runtime/stack/Stack.h"

namespace deadbyte {

class Walker;

/// The runtime's frame that starts this thread, which in a static link would
/// pass for the program's.
inline constinit thread_local uintptr_t StartingFrame = 0;

/// Prebuilt code that breaks the chain of frame pointers ends the stack, unless
/// instrumented code has called it. Then only its first and last frames are
/// kept, since a library's recursion would make every stack a new one.
class TracedStack {
public:
  /// Those two frames do not count towards Wanted, up to Settings.StackDepth.
  /// Quick is the quick hash, or 0.
  TracedStack(const Caller &From, unsigned Wanted, uint64_t Quick = 0);

  /// Wanted, and the frames that do not count.
  unsigned depth() const { return Depth; }
  uint64_t hash() const { return Hash; }
  /// Spends the stack.
  Site intern();

  /// The number that Make gives this stack. Exact is made from hash(). Puts it
  /// in Known under the quick hash, if that is safe.
  template <typename Maker>
  uint32_t number(uint64_t Exact, HashCache &Known, Maker Make) const {
    const bool NeedsExact = !Quick || Links != Chain::Whole;
    uint32_t Number = NeedsExact ? ByExactHash.find(Exact) : 0;
    if (!Number) {
      Number = Make();
      if (NeedsExact)
        ByExactHash.add(Exact, Number);
    }
    if (Quick && (Links == Chain::Whole ||
                  (Links == Chain::RunsOn && admitQuickHash(Exact))))
      Known.add(Quick, Number);
    return Number;
  }

private:
  /// How the chain of frame pointers compares with the stack.
  enum class Chain : unsigned char {
    Whole,
    /// It goes on past the end, through whatever prebuilt code had in the
    /// register, so the stack may have any number of quick hashes.
    RunsOn,
    /// It misses frames, so other stacks may have the same quick hash.
    Broken,
  };

  DEADBYTE_INLINE void keep(uintptr_t Pc);
  bool followLinks(Walker &Shared);
  static bool admitQuickHash(uint64_t Exact);

  static constinit HashCache ByExactHash;

  /// Return addresses, as bare addresses.
  Frame Storage[MaxStackDepth];
  uint64_t Quick;
  uint64_t Hash = 1;
  unsigned Size = 0;
  unsigned Depth;
  Chain Links = Chain::Whole;
};

} // namespace deadbyte

#endif
