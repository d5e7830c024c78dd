// One function for each thing that can go wrong with a block, whatever heap it
// is from. Each reports once and returns only under halt_on_error=0.
#ifndef DEADBYTE_RUNTIME_BLOCK_FAULTS_H
#define DEADBYTE_RUNTIME_BLOCK_FAULTS_H

#include "runtime/block/Block.h"
#include "runtime/record/Record.h"

namespace deadbyte {

/// Adds the "block" object.
void addBareBlock(Record &Into, const Block &Subject);
/// The same, and what the layer of reference counts knows of the block.
void addBlock(Record &Into, const Block &Subject);
/// Prints "a freed 24-byte block".
Output &nameBlock(Output &Out, const Block &Subject);
/// Prints "16 bytes into a freed 24-byte block", or before or after it.
void describePlace(Output &Out, uintptr_t Address, const Block &Near);
/// Reports a fault of the call that From made. Subject may be null.
void reportFault(Kind Which, const Output &Line, uintptr_t Address,
                 const Block *Subject, const Caller &From,
                 const char *Function = nullptr);

void reportBadAccess(const Access &Made, const Block &Blamed,
                     const Caller &From);

/// Names what in the process is known to have a heap of its own, if anything.
inline constinit const char *OtherHeap = nullptr;

/// Function was handed a pointer that is not the start of one of its own heap's
/// live blocks. This finds out what it is instead: a double, mismatched or
/// invalid free, or a pointer made of fill bytes.
void reportBadFree(uintptr_t Address, const char *Function, const Caller &From);
/// The same, for a pointer to a freed block or into the middle of any.
void reportNotLive(uintptr_t Address, const Block &Near, const char *Function,
                   const Caller &From);
/// IsOwnHeap says that only the pool is wrong.
void reportWrongAllocator(const Block &Subject, const char *Function,
                          const Caller &From, bool IsOwnHeap = false);
/// What names the quantity that does not match: "size" or "alignment".
void reportWrongMeasure(const Block &Subject, const char *Function,
                        const char *What, size_t Given, size_t Real,
                        const Caller &From);

/// A pointer that was read from fresh, freed or pad bytes.
struct FillPointer {
  unsigned char Byte;
  /// The fault of using it.
  Kind Which;
  const char *Origin;
};
/// Null unless Value is such a pointer, perhaps with an offset added.
const FillPointer *asFillPointer(uintptr_t Value);
/// Prints "a pointer that was never initialized".
Output &operator<<(Output &Out, const FillPointer &Fill);

/// Writes the note of deadbyte_describe.
void describeAddress(uintptr_t Address);

} // namespace deadbyte

#endif
