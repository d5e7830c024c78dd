// Finds the writes that no check saw, from the poison and pads that they
// spoiled. Damage is reported once and then repaired.
#ifndef DEADBYTE_RUNTIME_BLOCK_VERIFY_H
#define DEADBYTE_RUNTIME_BLOCK_VERIFY_H

#include "runtime/block/Block.h"

namespace deadbyte {

struct Occasion {
  /// "at free", "at eviction", "at exit" or "on request".
  const char *Name;
  /// The call that led to the discovery, if it tells the reader something.
  const Caller *From = nullptr;
};

/// [Begin, End) is a part of a freed block that should hold dead bytes, or else
/// a pad that is one block's alone.
void verifyFill(uintptr_t Begin, uintptr_t End, const Block &Owner,
                const Occasion &When);

/// [Begin, End) should hold pad bytes. Damage is blamed on the nearer of the
/// blocks around it, one of which may be null.
void verifyPad(uintptr_t Begin, uintptr_t End, const Block *Before,
               const Block *After, const Occasion &When);

} // namespace deadbyte

#endif
