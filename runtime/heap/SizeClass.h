// The sizes of slots. A slot holds a block and the pad after it, which is also
// the pad before the next block. No pad is narrower than AddressSanitizer's
// redzone for a block of that size.
#ifndef DEADBYTE_RUNTIME_HEAP_SIZECLASS_H
#define DEADBYTE_RUNTIME_HEAP_SIZECLASS_H

#include "abi/Abi.h"
#include "runtime/base/Basics.h"

namespace deadbyte {

constexpr size_t BlockAlignment = 16;
constexpr size_t WidestPad = 2 * KiB;

/// The largest slot for each width of pad but the widest.
constexpr size_t PadSteps[] = {64,       128,      512,     4 * KiB,
                               16 * KiB, 32 * KiB, 64 * KiB};

constexpr size_t padFor(size_t Size) {
  size_t Pad = MinPadBytes;
  for (size_t Slot : PadSteps)
    Pad <<= Size + Pad > Slot;
  return Pad;
}

/// No block reaches further into a slot of this size.
constexpr size_t capacityOf(size_t Slot) {
  size_t Pad = MinPadBytes;
  for (size_t Step : PadSteps)
    Pad <<= Slot > Step;
  return Slot - Pad;
}

/// Blocks up to this size take the fastest paths.
constexpr size_t LargestTinySlot = 2 * KiB;
constexpr size_t LargestTiny = capacityOf(LargestTinySlot);

/// Slots grow by 16 bytes up to here, then in four steps to each doubling.
constexpr size_t LargestEvenSlot = 256;
constexpr unsigned EvenClasses = (LargestEvenSlot / BlockAlignment) - 1;
constexpr unsigned FirstStep = stepOfSize(LargestEvenSlot + 1);

constexpr unsigned classOfSlot(size_t Slot) {
  return Slot <= LargestEvenSlot
             ? ((max<size_t>(Slot, 32) - 1) / BlockAlignment) - 1
             : EvenClasses + stepOfSize(Slot) - FirstStep;
}
constexpr unsigned LastTinyClass = classOfSlot(LargestTinySlot);

/// Beyond the tiny ones, the steps are those of the block without its pad. So a
/// buffer of a round size leaves no slack to be filled and verified.
constexpr unsigned classOfSize(size_t Size) {
  return Size <= LargestTiny ? classOfSlot(Size + padFor(Size))
                             : classOfSlot(Size) + 1;
}
constexpr size_t slotOfClass(unsigned Class) {
  if (Class < EvenClasses)
    return (Class + 2) * BlockAlignment;
  if (Class <= LastTinyClass)
    return sizeOfStep(Class - EvenClasses + FirstStep);
  size_t Capacity = sizeOfStep(Class - 1 - EvenClasses + FirstStep);
  return Capacity + padFor(Capacity);
}

/// Anything larger gets a mapping of its own.
constexpr size_t LargestSlotted = 1280 * KiB;
constexpr unsigned ClassCount = classOfSize(LargestSlotted) + 1;

} // namespace deadbyte

#endif
