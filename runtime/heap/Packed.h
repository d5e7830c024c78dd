// The metadata of a span whose slots are all dead, in about an eighth of the
// room. Most of the quarantine is such spans, and neighbours in one mostly
// differ only in their serial numbers.
#ifndef DEADBYTE_RUNTIME_HEAP_PACKED_H
#define DEADBYTE_RUNTIME_HEAP_PACKED_H

#include "runtime/heap/Span.h"

namespace deadbyte {

class Packer {
public:
  Packer();
  Packer(const Packer &) = delete;
  ~Packer();
  /// Afterwards Metas shows only unused slots, unless packing did not pay.
  void pack(Span &Owner);

private:
  struct Scratch *Work;
};

/// Fails when there is no memory. Does nothing to a span that is not packed.
bool unpackMetas(Span &Owner);
/// Frees the metadata, in whichever form it is.
void freeMetas(Span &Owner);

/// What a slot holds or held, packed or not. False if it was never used.
bool blockIn(Slot Where, Block &Found);

} // namespace deadbyte

#endif
