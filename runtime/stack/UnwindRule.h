// Reads .eh_frame, to step through code that keeps no frame pointer.
#ifndef DEADBYTE_RUNTIME_STACK_UNWINDRULE_H
#define DEADBYTE_RUNTIME_STACK_UNWINDRULE_H

#include "runtime/base/Basics.h"

namespace deadbyte {

/// How to find the caller's registers from one instruction. Offsets are in
/// bytes from the CFA, which is the caller's stack pointer.
struct UnwindRule {
  enum Base : unsigned char {
    /// There is no table, or one too intricate: try the frame pointer.
    Unknown,
    /// This is the outermost frame.
    Outermost,
    /// The kernel's frame under a signal handler.
    SignalFrame,
    StackPointer,
    FramePointer,
  };

  Base CfaBase = Unknown;
  int32_t CfaOffset = 0;
  /// 0 when the register has not been saved, and so still holds the value.
  int32_t ReturnAddressOffset = 0;
  int32_t FramePointerOffset = 0;
  /// Bit N says that some register is saved N words under the CFA, and the top
  /// bit that one is saved elsewhere.
  uint64_t SavedWords = 0;
};

/// Takes no lock and allocates nothing.
UnwindRule findUnwindRule(uintptr_t Instruction);

} // namespace deadbyte

#endif
