// What the plugin tells the runtime about a custom allocator and its calls.
#ifndef DEADBYTE_ABI_POOLHOOKS_H
#define DEADBYTE_ABI_POOLHOOKS_H

#include <stdint.h>

namespace deadbyte {

enum class HeapMode : uint8_t { Wrap, Replace, Observe };
enum class HeapPads : uint8_t { Tail, Both, None };

struct HeapTraits {
  static constexpr uint32_t Unlimited = UINT32_MAX;

  HeapMode Mode = HeapMode::Wrap;
  HeapPads Pads = HeapPads::Tail;
  /// Whether a block that is never freed is a leak.
  bool NeedsFrees = false;
  /// Whether a block can own others, which its free takes with it.
  bool BlocksArePools = false;
  /// The bytes of a block that are never filled and stay valid after its free.
  uint32_t KeepBegin = 0;
  uint32_t KeepEnd = 0;
  /// The most that one pool's quarantine holds.
  uint32_t BudgetBytes = Unlimited;
  uint32_t BudgetBlocks = Unlimited;
};

} // namespace deadbyte

#endif
